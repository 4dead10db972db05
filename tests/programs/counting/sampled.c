#include "tests/programs/counting/scenario.h"

ALLOCATOR(small)
ALLOCATOR(huge)
ALLOCATOR(beat)
ALLOCATOR(offbeat)

SITE static void copier(void)
{
    static char bytes[200];

    KEEP(memcpy(bytes, bytes + 100, 100));
}

SITE static void *grower(void *block)
{
    block = realloc(block, 300);
    CHECK(block);
    return block;
}

/* A beat and an offbeat make 4 KiB, so a sampler with a fixed step would see only one of them. */
SCENARIO(patterns)
{
    REPEAT(20000)
    {
        void *block = small(24);

        if (turn % 2)
            free(grower(block));
        copier();
    }
    REPEAT(20000)
    {
        free(beat(4000));
        free(offbeat(96));
    }
    REPEAT(5)
    free(huge(10000000));
}
