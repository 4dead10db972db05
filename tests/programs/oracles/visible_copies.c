/* visible_copies ROUNDS: four copies a round, of sizes that nobody worked out beforehand. */
#include <strings.h>

#include "tests/programs/hosts/host.h"

int main(int argc, char **argv)
{
    static char from[8192], to[8192];

    CHECK(argc == 2);
    for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
        KEEP(memcpy(to, from, 1 + (size_t)lrand48() % 8000));
        KEEP(memmove(to + 9, to, 1 + (size_t)lrand48() % 300));
        KEEP(mempcpy(from, to, 1 + (size_t)lrand48() % 40));
        bcopy(from, to, 1 + (size_t)lrand48() % 2000);
    }
    return 0;
}
