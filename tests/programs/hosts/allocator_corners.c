/* Sizes of zero, overflow, failed resizes, every alignment, and the slack after a block. */
#include <malloc.h>

#include "tests/programs/hosts/host.h"

#define REFUSED(call) (errno = 0, CHECK((call) == NULL && errno == ENOMEM))

static volatile size_t too_much = SIZE_MAX - 20, overflows_doubled = SIZE_MAX / 2 + 5;

SITE static void empty_blocks(void)
{
    void *first = HOLD(0), *second = HOLD(0);

    CHECK(first != second);
    free(first);
    CHECK(realloc(second, 0) == NULL);
}

SITE static void refusals(void)
{
    char *volatile survivor = must_exist(realloc(NULL, 48));
    void *result = survivor;

    strcpy(survivor, "intact");
    REFUSED(malloc(too_much));
    REFUSED(calloc(2, overflows_doubled));
    REFUSED(reallocarray(survivor, 2, overflows_doubled));
    CHECK(realloc(survivor, too_much) == NULL);
    CHECK(posix_memalign(&result, 40, 8) == EINVAL && result == survivor);
    CHECK(posix_memalign(&result, 32, too_much) == ENOMEM);
    CHECK(strcmp(survivor, "intact") == 0);
}

SITE static void fill_and_resize(void *block, size_t alignment, size_t size)
{
    CHECK(block && (uintptr_t)block % alignment == 0 && malloc_usable_size(block) >= size);
    memset(block, 'z', malloc_usable_size(block));
    char *resized = must_exist(reallocarray(block, 50, 50));
    CHECK(resized[0] == 'z');
    free(resized);
}

SITE static void alignments(void)
{
    for (size_t alignment = 16; alignment <= MIB; alignment *= 2) {
        void *block = NULL;

        CHECK(posix_memalign(&block, alignment, 90) == 0);
        fill_and_resize(block, alignment, 90);
        fill_and_resize(memalign(alignment, 90), alignment, 90);
        fill_and_resize(aligned_alloc(alignment, alignment), alignment, alignment);
        fill_and_resize(malloc(alignment + 1), 16, alignment + 1);
    }
    fill_and_resize(valloc(5), (size_t)getpagesize(), 5);
    KEEP(0);
}

int main(void)
{
    empty_blocks();
    refusals();
    alignments();
    return say_ok();
}
