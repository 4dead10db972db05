/* Calls every allocation and copy function: numbers[0] times, with a size of numbers[1]. */
#include "tests/programs/counting/scenario.h"

#include <malloc.h>
#include <wchar.h>

#define WEAK __attribute__((weak))
WEAK void *mallocx(size_t size, int flags);
WEAK void dallocx(void *block, int flags);
WEAK void sdallocx(void *block, size_t size, int flags);
WEAK void free_sized(void *block, size_t size);
WEAK void free_aligned_sized(void *block, size_t alignment, size_t size);

void *__memcpy_chk(void *, const void *, size_t, size_t);
void *__memmove_chk(void *, const void *, size_t, size_t);
void *__mempcpy_chk(void *, const void *, size_t, size_t);
wchar_t *__wmemcpy_chk(wchar_t *, const wchar_t *, size_t, size_t);
wchar_t *__wmemmove_chk(wchar_t *, const wchar_t *, size_t, size_t);
char *__strcpy_chk(char *, const char *, size_t);
char *__stpcpy_chk(char *, const char *, size_t);
char *__strncpy_chk(char *, const char *, size_t, size_t);
char *__strcat_chk(char *, const char *, size_t);
char *__strncat_chk(char *, const char *, size_t, size_t);

#define SIZE numbers[1]

/* Frees every block but the last. */
#define ALLOCATIONS(X)                                                                             \
    X(malloc, block = malloc(SIZE), free(block))                                                   \
    X(calloc, block = calloc(4, SIZE / 4), free(block))                                            \
    X(realloc, block = realloc(NULL, SIZE), CHECK(!realloc(block, 0)))                             \
    X(reallocarray, block = reallocarray(NULL, 4, SIZE / 4), free(block))                          \
    X(posix_memalign, CHECK(!posix_memalign(&block, 64, SIZE)), free(block))                       \
    X(aligned_alloc, block = aligned_alloc(8, SIZE), free(block))                                  \
    X(memalign, block = memalign(256, SIZE), free(block))                                          \
    X(valloc, block = valloc(SIZE), free(block))                                                   \
    X(free_sized, block = malloc(SIZE), free_sized(block, SIZE))                                   \
    X(free_aligned_sized, block = aligned_alloc(8, SIZE), free_aligned_sized(block, 8, SIZE))      \
    X(dallocx, block = mallocx(SIZE, 0), dallocx(block, 0))                                        \
    X(sdallocx, block = mallocx(SIZE, 6), sdallocx(block, SIZE, 6))

#define X(name, allocate, release)                                                                 \
    SITE static void by_##name(void)                                                               \
    {                                                                                              \
        static void *block;                                                                        \
                                                                                                   \
        if (block)                                                                                 \
            release;                                                                               \
        allocate;                                                                                  \
        CHECK(block);                                                                              \
    }
/* NOLINTBEGIN(clang-analyzer-optin.portability.UnixAPI,clang-analyzer-unix.Malloc) */
ALLOCATIONS(X)
/* NOLINTEND(clang-analyzer-optin.portability.UnixAPI,clang-analyzer-unix.Malloc) */
#undef X

/* jemalloc has no pvalloc, so its free cannot take the block. */
SITE static void by_pvalloc(void)
{
    CHECK(pvalloc(SIZE));
}

SCENARIO(allocations)
{
#define X(name, allocate, release) by_##name();
    REPEAT(numbers[0])
    {
        ALLOCATIONS(X)
        free(NULL);
    }
#undef X
    by_pvalloc();
    KEEP(0);
}

enum {
    ROOM = 8192,
};

static _Alignas(wchar_t) char to[ROOM];
static _Alignas(wchar_t) char text[ROOM]; /* SIZE bytes with its NUL */
static char longer[ROOM];

#define WIDE(bytes) ((wchar_t *)(bytes))

static int frees(char *copy)
{
    const int same = strcmp(copy, text) == 0;

    free(copy);
    return same;
}

/* Each writes SIZE bytes. `to` starts with two characters. */
#define COPIES(X)                                                                                  \
    X(memcpy, memcpy(to, text, SIZE) == to)                                                        \
    X(memmove, memmove(to, text, SIZE) == to)                                                      \
    X(mempcpy, mempcpy(to, text, SIZE) == to + SIZE)                                               \
    X(bcopy, (bcopy(text, to, SIZE), strcmp(to, text) == 0))                                       \
    X(wmemcpy, wmemcpy(WIDE(to), WIDE(text), SIZE / 4) == WIDE(to))                                \
    X(wmemmove, wmemmove(WIDE(to), WIDE(text), SIZE / 4) == WIDE(to))                              \
    X(strcpy, strcpy(to, text) == to)                                                              \
    X(stpcpy, stpcpy(to, text) == to + SIZE - 1)                                                   \
    X(strncpy, strncpy(to, "pad", SIZE) == to)                                                     \
    X(strcat, strcat(to, text) == to)                                                              \
    X(strncat, strncat(to, longer, SIZE - 1) == to)                                                \
    X(strdup, frees(strdup(text)))                                                                 \
    X(strndup, frees(strndup(longer, SIZE - 1)))                                                   \
    X(memcpy_chk, __memcpy_chk(to, text, SIZE, ROOM) == to)                                        \
    X(memmove_chk, __memmove_chk(to, text, SIZE, ROOM) == to)                                      \
    X(mempcpy_chk, __mempcpy_chk(to, text, SIZE, ROOM) == to + SIZE)                               \
    X(wmemcpy_chk, __wmemcpy_chk(WIDE(to), WIDE(text), SIZE / 4, ROOM / 4) == WIDE(to))            \
    X(wmemmove_chk, __wmemmove_chk(WIDE(to), WIDE(text), SIZE / 4, ROOM / 4) == WIDE(to))          \
    X(strcpy_chk, __strcpy_chk(to, text, ROOM) == to)                                              \
    X(stpcpy_chk, __stpcpy_chk(to, text, ROOM) == to + SIZE - 1)                                   \
    X(strncpy_chk, __strncpy_chk(to, "pad", SIZE, ROOM) == to)                                     \
    X(strcat_chk, __strcat_chk(to, text, ROOM) == to)                                              \
    X(strncat_chk, __strncat_chk(to, text, ROOM / 8 * 7, ROOM) == to)

#define X(name, call)                                                                              \
    SITE static void by_##name(void)                                                               \
    {                                                                                              \
        to[2] = '\0';                                                                              \
        CHECK(call);                                                                               \
    }
COPIES(X)
#undef X

SCENARIO(copies)
{
    memset(to, 'a', 2);
    memset(text, 'x', SIZE - 1);
    memset(longer, 'x', ROOM - 1);
#define X(name, call) by_##name();
    REPEAT(numbers[0])
    {
        COPIES(X)
    }
#undef X
}
