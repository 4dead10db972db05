/* Under a 256 MiB address-space limit: uses it all up, then allocates from new stacks. */
#include <sys/resource.h>

#include "tests/programs/hosts/host.h"

enum {
    LIMIT_MIB = 256,
    PATHS = 4096
};

static struct {
    void *start;
    size_t bytes;
} plugs[256];

SITE static size_t take_megabytes(void **blocks)
{
    size_t taken = 0;

    while (taken < LIMIT_MIB && (blocks[taken] = malloc(MIB)))
        taken++;
    return taken;
}

static size_t plug_the_rest(void)
{
    size_t used = 0;

    for (size_t bytes = MIB; bytes >= 4096; bytes /= 2) {
        void *start;

        while (used < COUNT_OF(plugs) &&
               (start = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) !=
                   MAP_FAILED) {
            plugs[used].start = start;
            plugs[used++].bytes = bytes;
        }
    }
    return used;
}

int main(int argc, char **argv)
{
    static void *large[LIMIT_MIB], *small[PATHS];

    if (argc == 1) {
        const struct rlimit limit = { (rlim_t)LIMIT_MIB * MIB, (rlim_t)LIMIT_MIB * MIB };

        CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
        return execl(argv[0], argv[0], "limited", NULL);
    }
    free(allocate_along(PATHS));
    size_t taken = take_megabytes(large);
    CHECK(taken >= LIMIT_MIB / 2 && taken < LIMIT_MIB);
    size_t plugged = plug_the_rest();
    for (uint32_t i = 0; i < PATHS; i++) {
        small[i] = allocate_along(PATHS + i);
        CHECK(small[i] || errno == ENOMEM);
    }
    for (uint32_t i = 0; i < PATHS; i++)
        free(small[i]);
    while (plugged--)
        munmap(plugs[plugged].start, plugs[plugged].bytes);
    while (taken--)
        free(large[taken]);
    landmark();
    return say_ok();
}
