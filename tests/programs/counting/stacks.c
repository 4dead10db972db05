#include "tests/programs/counting/scenario.h"

ALLOCATOR(leaf)
ALLOCATOR(xmalloc)
ALLOCATOR(grab)

SITE static void realigned(size_t size)
{
    _Alignas(256) char aligned[256];

    KEEP(aligned);
    KEEP(__builtin_alloca(size));
    free(leaf(size));
    KEEP(aligned);
}

SITE static void variable(size_t room, size_t size)
{
    KEEP(__builtin_alloca(room));
    realigned(size);
    KEEP(size);
}

SITE static void left(size_t room)
{
    variable(room, 40);
    KEEP(room);
}

SITE static void right(size_t room)
{
    variable(room, 41);
    KEEP(room);
}

/* The two stacks differ only far from the leaf, and often end at the same stack pointer. */
SCENARIO(twins)
{
    REPEAT(6000)
    (turn % 3 ? left : right)(16 + turn % 7 * 64);
    KEEP(0);
}

SITE static void recurse(size_t levels)
{
    if (levels > 1)
        recurse(levels - 1);
    else
        free(leaf(40));
    KEEP(levels);
}

SCENARIO(deep)
{
    REPEAT(1000)
    recurse(numbers[0]);
    KEEP(0);
}

SCENARIO(wrapped)
{
    KEEP(xmalloc(1));
    KEEP(grab(20));
    KEEP(strdup("four"));
}
