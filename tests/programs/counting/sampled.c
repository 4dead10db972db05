#include <sys/resource.h>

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

/* Fails 1,001 small mallocs and 1,000 small reallocs, with the heap used up. */
SCENARIO(exhaustion)
{
    struct rlimit limit;
    void *block = small(24);

    CHECK(getrlimit(RLIMIT_AS, &limit) == 0);
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){ 0, limit.rlim_max }) == 0);
    for (void *more = block; more; more = malloc(1000))
        KEEP(more);
    REPEAT(1000)
    CHECK(!malloc(1000) && !realloc(block, 1500));
    CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
}
