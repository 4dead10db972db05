/* Recurses through three kinds of frame, to depths that wander across the limits of a walk. */
#include <stdint.h>
#include <stdlib.h>

#include "tests/programs/check.h"

enum {
    CALLS = 100000,
};

static uint32_t calls;
static uint32_t target;

static uint32_t chance(uint32_t bound)
{
    static uint32_t state = 1;

    state = state * 1664525U + 1013904223U;
    return (state >> 16) % bound;
}

static void call_one(uint32_t depth);

__attribute__((always_inline)) static inline void wander(uint32_t depth)
{
    while (calls < CALLS && chance(10) < (depth < target ? 9 : 3)) {
        if (++calls % 3000 == 0)
            target = chance(800);
        call_one(depth + 1);
    }
    free(malloc(8));
    KEEP(depth);
}

SITE static void plain(uint32_t depth)
{
    wander(depth);
}

SITE static void of_varying_size(uint32_t depth)
{
    KEEP(__builtin_alloca(16 + 16UL * chance(2)));
    wander(depth);
}

SITE static void roomy(uint32_t depth)
{
    char room[100];

    KEEP(room);
    wander(depth);
}

static void call_one(uint32_t depth)
{
    static void (*const FRAMES[])(uint32_t) = { plain, of_varying_size, roomy };

    FRAMES[chance(3)](depth);
}

int main(void)
{
    while (calls < CALLS)
        call_one(0);
    return 0;
}
