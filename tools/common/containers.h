/*
 * A growing array and a table that numbers keys. The tools run once and exit, so running out of
 * memory is fatal, and what lives until then is not freed.
 */
#ifndef MT_TOOLS_CONTAINERS_H
#define MT_TOOLS_CONTAINERS_H

#include <stddef.h>
#include <stdint.h>

#define MT_COUNT(array) (sizeof(array) / sizeof *(array))

/* Zero-initialised, it is empty. Appending moves the items. */
#define MT_LIST(type)                                                                              \
    struct {                                                                                       \
        type *at;                                                                                  \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* The value must not itself append to the list. */
#define MT_APPEND(list, ...)                                                                       \
    do {                                                                                           \
        if ((list).count == (list).capacity)                                                       \
            (list).at = mt_grow((list).at, &(list).capacity, sizeof *(list).at);                   \
        (list).at[(list).count] = (__VA_ARGS__);                                                   \
        (list).count++;                                                                            \
    } while (0)

#define MT_SORT(list, compare, context)                                                            \
    mt_sort((list).at, (list).count, sizeof *(list).at, compare, context)

/* Numbers distinct keys 0, 1, 2... as they first appear. Zero-initialised, it is empty. */
struct mt_index {
    uint64_t *slots; /* the key's hash above its number plus one */
    size_t mask;
    size_t count;
    MT_LIST(uint64_t) keys;
};

/* All keys of one index have the same number of words. */
#define MT_NUMBER(index, ...)                                                                      \
    mt_index_number(index, (const uint64_t[]){ __VA_ARGS__ },                                      \
                    sizeof((const uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t))

uint32_t mt_index_number(struct mt_index *index, const uint64_t *key, size_t words);
void mt_index_free(struct mt_index *index);

/*
 * Numbers the edges of a tree in the same way. Most parents have one or two, which are kept beside
 * them: in a large tree that is several times faster than an index.
 */
struct mt_edge {
    uint32_t label;
    uint32_t number; /* plus one; 0 if there is none */
};

struct mt_first_edges {
    struct mt_edge at[2];
};

struct mt_edges {
    MT_LIST(struct mt_first_edges) first; /* by parent */
    struct mt_index further;
    MT_LIST(uint32_t) further_numbers;
    uint32_t count;
};

uint32_t mt_edges_number(struct mt_edges *edges, uint32_t parent, uint32_t label);
void mt_edges_free(struct mt_edges *edges);

/* Returns `memory`, or exits with status 2 if it is NULL. */
__attribute__((returns_nonnull)) void *mt_must(void *memory);
__attribute__((returns_nonnull)) void *mt_zeroed(size_t count, size_t size);
__attribute__((returns_nonnull)) void *mt_grow(void *items, size_t *capacity, size_t size);

void mt_sort(void *items, size_t count, size_t size,
             int (*compare)(const void *, const void *, void *), void *context);

/* For comparison functions: negative if a < b. */
static inline int mt_order(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static inline uint64_t mt_larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t mt_smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* Figures stop at INT64_MAX, which every format can carry and whose differences fit. */
static inline uint64_t mt_sum(uint64_t a, uint64_t b)
{
    return mt_smaller(mt_smaller(a, INT64_MAX) + mt_smaller(b, INT64_MAX), INT64_MAX);
}

/* a - b, or 0. */
static inline uint64_t mt_excess(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

#endif
