/*
 * One thread's hash index over things that have an id and keep their own keys. A slot holds an id
 * under some bits of its hash, so a probe seldom reads a key in vain.
 */
#ifndef MT_STACK_INDEX_H
#define MT_STACK_INDEX_H

#include "libmtrack/base/memory.h"

enum {
    MT_INDEX_ID_BITS = 22,
    MT_INDEX_ID_MASK = (1 << MT_INDEX_ID_BITS) - 1,
};

struct mt_index {
    struct mt_vector slots; /* uint32_t; 0 is empty */
    uint32_t count;
};

/* The hash of an id's key. */
typedef uint64_t mt_index_hash(const void *owner, uint32_t id);

MT_INLINE uint64_t mt_index_size(const struct mt_index *index)
{
    return index->slots.bytes / sizeof(uint32_t);
}

MT_INLINE uint32_t *mt_index_home(const struct mt_index *index, uint64_t hash)
{
    return (uint32_t *)index->slots.items + ((hash >> 32) * mt_index_size(index) >> 32);
}

MT_INLINE uint32_t *mt_index_next(const struct mt_index *index, uint32_t *slot)
{
    uint32_t *first = index->slots.items;

    return slot + 1 < first + mt_index_size(index) ? slot + 1 : first;
}

MT_INLINE uint32_t mt_index_tag(uint64_t hash)
{
    return (uint32_t)hash & ~(uint32_t)MT_INDEX_ID_MASK;
}

/* The id that `has_key` accepts, or 0. It moves to its home slot, where the next search starts. */
MT_INLINE uint32_t mt_index_find(const struct mt_index *index, uint64_t hash,
                                 bool (*has_key)(const void *owner, uint32_t id, const void *key),
                                 const void *owner, const void *key)
{
    uint32_t *home = mt_index_home(index, hash);

    for (uint32_t *slot = home, word; (word = *slot); slot = mt_index_next(index, slot)) {
        const uint32_t id = word ^ mt_index_tag(hash);

        if (mt_likely(id <= MT_INDEX_ID_MASK && has_key(owner, id, key))) {
            if (mt_unlikely(slot != home)) {
                *slot = *home;
                *home = word;
            }
            return id;
        }
    }
    return 0;
}

/* Makes room for one more, or returns false. */
bool mt_index_make_room(struct mt_index *index, mt_index_hash *hash_of, const void *owner);

/* Needs room. */
void mt_index_add(struct mt_index *index, uint64_t hash, uint32_t id);

#endif
