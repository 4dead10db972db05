/* Frames of variable size and realigned ones: the caller is right or missing, never wrong. */
#include <alloca.h>

#include "tests/programs/hosts/host.h"

SITE static void variable(size_t bytes)
{
    KEEP(memset(alloca(bytes), 0x11, bytes));
    HOLD(11);
}

SITE static void realigned(size_t bytes)
{
    _Alignas(256) char wide[256];

    KEEP(memset(alloca(bytes), 0x22, bytes));
    KEEP(wide);
    HOLD(22);
    variable(bytes);
    KEEP(wide);
}

int main(void)
{
    for (size_t bytes = 16; bytes <= 1600; bytes += 16) {
        variable(bytes);
        realigned(1616 - bytes);
    }
    return say_ok();
}
