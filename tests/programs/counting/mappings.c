#include "tests/programs/counting/scenario.h"

#include <sys/mman.h>

#define PAGE ((size_t)4096)
#define WRITABLE (PROT_READ | PROT_WRITE)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

SCENARIO(parts)
{
    char *start = mmap(NULL, 10 * PAGE - 100, WRITABLE, ANONYMOUS, -1, 0);

    CHECK(munmap(start + 2 * PAGE, 3 * PAGE) == 0);
    CHECK(munmap(start + 1, PAGE) != 0);
    CHECK(munmap(start + 4 * PAGE, 2 * PAGE) == 0);
}

SCENARIO(reservation)
{
    char *start = mmap64(NULL, (size_t)10 << 30, PROT_NONE, ANONYMOUS | MAP_NORESERVE, -1, 0);

    CHECK(mprotect(start, 16 * PAGE, WRITABLE) == 0);
    CHECK(mprotect(start, 20 * PAGE, WRITABLE) == 0);
    CHECK(mprotect(start, PAGE, PROT_NONE) == 0);
}

SCENARIO(remapped)
{
    char *start = mmap(NULL, 4 * PAGE, WRITABLE, ANONYMOUS, -1, 0);

    start = mremap(start, 4 * PAGE, 100 * PAGE, MREMAP_MAYMOVE);
    CHECK(mremap(start, 100 * PAGE, (size_t)1 << 46, 0) == MAP_FAILED);
    CHECK(mremap(start, 100 * PAGE, 7 * PAGE, 0) == start);
}

SCENARIO(replaced)
{
    const int file = memfd_create("file", 0);
    char *start = mmap(NULL, 8 * PAGE, WRITABLE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    CHECK(mmap(start, 2 * PAGE, WRITABLE, ANONYMOUS | MAP_FIXED, -1, 0) == start);
    CHECK(mmap(start, 3 * PAGE, WRITABLE, MAP_PRIVATE | MAP_FIXED, file, 0) == start);
    CHECK(mprotect(start, 8 * PAGE, WRITABLE) == 0);
}

/* The allocator maps these, and copies to move the block. */
SCENARIO(allocators_own)
{
    void *block = malloc(1 << 20);

    KEEP(malloc(1 << 20));
    free(realloc(block, 32 << 20));
}

SCENARIO(outside_the_heap)
{
    KEEP(memset(mmap(NULL, 48 << 20, WRITABLE, ANONYMOUS, -1, 0), 1, 48 << 20));
}
