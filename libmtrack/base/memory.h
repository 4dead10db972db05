/*
 * mtrack's own memory: from mmap, zeroed, and counted by part. The parts that grow with the number
 * of stacks share the cap MTRACK_MAX_MEMORY. Functions named _locked need the lock.
 */
#ifndef MT_BASE_MEMORY_H
#define MT_BASE_MEMORY_H

#include "libmtrack/base/compiler.h"

/* X(id, name, whether the cap applies) */
#define MT_PARTS(X)                                                                                \
    X(STACKS, "stacks", true)                                                                      \
    X(COUNTERS, "counters", true)                                                                  \
    X(UNWIND, "unwind_rules", true)                                                                \
    X(MEMO, "stack_memo", true)                                                                    \
    X(EXTRAS, "counter_extras", false)                                                             \
    X(BLOCKS, "block_table", false)                                                                \
    X(MAPPINGS, "mapping_table", false)                                                            \
    X(MODULES, "modules", false)                                                                   \
    X(CATEGORIES, "categories_and_rules", false)                                                   \
    X(THREADS, "threads", false)                                                                   \
    X(DUMP, "dump_buffers", false)

enum mt_part {
#define X(id, name, capped) MT_PART_##id,
    MT_PARTS(X)
#undef X
    MT_PART_COUNT
};

struct mt_usage {
    const char *name;
    bool capped;
    uint64_t live;
    uint64_t max;
};

extern struct mt_usage mt_usage[MT_PART_COUNT]; /* under the lock */

/* Memory that is never returned, aligned to a cache line from 64 bytes up. NULL on failure. */
void *mt_memory_take_locked(enum mt_part part, size_t bytes);

/* A few KiB that will seldom be touched. The caller accounts for them when they are. */
void *mt_memory_set_aside_locked(size_t bytes);

/* Takes the lock to fill `*slot`, a pointer that readers load with MT_ACQUIRE, if it is NULL. */
void *mt_memory_fill(void *slot, enum mt_part part, size_t bytes);

/* A copy that ends in a NUL, or NULL. */
char *mt_memory_copy_locked(enum mt_part part, const char *bytes, size_t length);

/* Pages that the caller accounts for itself, as most will stay untouched. NULL on failure. */
void *mt_memory_reserve(size_t bytes);
void mt_memory_unreserve(void *pages, size_t bytes);
void mt_memory_account_locked(enum mt_part part, int64_t bytes);

/* For memory that is about to be used: a fresh page that is read first would fault twice. */
void mt_memory_populate(void *start, size_t bytes);

/* Whether the cap has been met, after which asking for capped memory is pointless. */
bool mt_memory_is_full(void);

/* An array that moves when it grows. It may start out in storage that is not its own. */
struct mt_vector {
    void *items;
    size_t bytes;
    bool owned;
};

/* Makes room for at least `bytes`, or returns false and leaves the vector as it was. */
bool mt_vector_fit_locked(struct mt_vector *vector, enum mt_part part, size_t bytes);
void mt_vector_free_locked(struct mt_vector *vector, enum mt_part part);

/*
 * The same, for the vector's one user outside the lock. Others touch it only under the lock. Were
 * it MT_SLOW, gcc 12 would take its callers to be cold as well.
 */
MT_APART bool mt_vector_grow(struct mt_vector *vector, enum mt_part part, size_t bytes);

MT_INLINE bool mt_vector_fit(struct mt_vector *vector, enum mt_part part, size_t bytes)
{
    return mt_likely(bytes <= vector->bytes) || mt_vector_grow(vector, part, bytes);
}

/* In a forked child: the parent's pages are still shared, and no longer this process's cost. */
void mt_memory_disown_locked(enum mt_part part);

#endif
