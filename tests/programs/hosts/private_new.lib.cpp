/* A plugin with an operator new of its own, which serves no other module. */
#include <new>

#include "tests/programs/hosts/host.h"

static int served;

__attribute__((noinline)) void *operator new(size_t size)
{
    served++;
    return HOLD(size);
}

__attribute__((noinline)) void operator delete(void *block) noexcept
{
    free(block);
}

/* Allocates once, and returns how many calls the operator has served. */
extern "C" int use_private_new()
{
    operator delete(must_exist(operator new(10)));
    return served;
}
