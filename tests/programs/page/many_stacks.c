/* Keeps 16 bytes from each of N distinct stacks: the base-4 digits of a number choose the path. */
#include "tests/programs/check.h"

#include <stdlib.h>

enum {
    DIGITS = 10
};

static void step(unsigned path, int left);

#define TURN(name)                                                                                 \
    SITE static void name(unsigned path, int left)                                                 \
    {                                                                                              \
        step(path, left);                                                                          \
        KEEP(#name);                                                                               \
    }

TURN(north)
TURN(east)
TURN(south)
TURN(west)

static void (*const turns[])(unsigned, int) = { north, east, south, west };

SITE static void step(unsigned path, int left)
{
    if (left)
        turns[path % 4](path / 4, left - 1);
    else
        KEEP(malloc(16));
    KEEP(0);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    for (unsigned path = (unsigned)atoi(argv[1]); path-- > 0;)
        step(path, DIGITS);
    return 0;
}
