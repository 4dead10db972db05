/* Reallocs, failures, peaks, temporaries and sizes, on one thread. */
#include "tests/programs/counting/scenario.h"

#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <sys/wait.h>

__attribute__((weak)) void *mallocx(size_t size, int flags);
__attribute__((weak)) void *rallocx(void *block, size_t size, int flags);
__attribute__((weak)) size_t xallocx(void *block, size_t size, size_t extra, int flags);

ALLOCATOR(first)
ALLOCATOR(second)
ALLOCATOR(third)

SITE static void *resize(void *block, size_t size)
{
    block = realloc(block, size);
    KEEP(block);
    return block;
}

/* Prints how often the address changed on growing, and the bytes that moved in all. */
SCENARIO(reallocs)
{
    static const size_t SIZES[] = { 100, 101, 300, 5000, 400000, 60, 59 };
    void *block = first(SIZES[0]);
    size_t moves = 0;
    size_t moved = 0;

    for (size_t i = 1; i < sizeof SIZES / sizeof *SIZES; i++) {
        const uintptr_t before = (uintptr_t)block;
        const int grows = SIZES[i] > SIZES[i - 1];

        KEEP(second(0));
        block = resize(block, SIZES[i]);
        moves += grows && (uintptr_t)block != before;
        moved += (uintptr_t)block != before ? SIZES[i - grows] : 0;
    }
    mtrack_pause();
    printf("%zu %zu\n", moves, moved);
}

SCENARIO(extended_reallocs)
{
    void *block = rallocx(mallocx(100, 0), 3000, 0);

    CHECK(xallocx(block, 2990, 0, 0) >= 2990);
    CHECK(xallocx(block, 1 << 20, 0, 0) < 1 << 20);
}

SCENARIO(failures)
{
    const volatile size_t largest = SIZE_MAX;
    void *block = first(100);
    void *none = NULL;

    CHECK(!resize(block, largest / 16));
    CHECK(!malloc(largest / 16));
    CHECK(!malloc(largest));
    CHECK(!calloc(largest, 2));
    CHECK(!reallocarray(NULL, largest, 2));
    CHECK(posix_memalign(&none, 3, 10) == EINVAL);
    CHECK(posix_memalign(&none, 64, largest / 16) == ENOMEM);
}

/* In blocks of numbers[0] bytes: first holds 3000, then 1000 beside second's 2500; third later. */
SCENARIO(peaks)
{
    static void *firsts[3000];
    static void *others[2500];

    REPEAT(3000)
    firsts[turn] = first(numbers[0]);
    REPEAT(2000)
    free(firsts[turn]);
    REPEAT(2500)
    others[turn] = second(numbers[0]);
    REPEAT(2500)
    free(others[turn]);
    REPEAT(2499)
    others[turn] = third(numbers[0]);
    REPEAT(2499)
    free(others[turn]);
    REPEAT(990)
    free(firsts[2000 + turn]);
}

SCENARIO(temporaries)
{
    REPEAT(5000)
    {
        void *outer = first(numbers[0]);

        free(second(numbers[0]));
        free(outer);
    }
}

SCENARIO(sizes)
{
    static const size_t SIZES[] = { 0, 1, 2, 3, 4, 255, 256, 511, 512, 1 << 20 };
    static char bytes[1 << 20];

    REPEAT(1000 * sizeof SIZES / sizeof *SIZES)
    {
        const size_t size = SIZES[turn / 1000];

        free(first(size));
        memmove(bytes, bytes, size);
    }
}

SCENARIO(churn)
{
    REPEAT(numbers[0])
    free(first(40));
}

SCENARIO(many_blocks)
{
    REPEAT(numbers[0])
    KEEP(first(40));
}

/* Leaves 32 MiB resident in the heap, and numbers[0] MiB freed. */
SCENARIO(resident)
{
    static void *blocks[1 << 14];

    REPEAT(128 * (32 + numbers[0]))
    blocks[turn] = memset(first(8192), 1, 8192);
    REPEAT(128 * numbers[0])
    free(blocks[turn]);
}

SCENARIO(forks)
{
    void *inherited = first(1000);
    const pid_t child = fork();

    if (child == 0) {
        free(inherited);
        KEEP(second(70));
    } else {
        CHECK(wait(NULL) == child);
    }
}
