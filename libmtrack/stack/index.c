#include "libmtrack/stack/index.h"

#include "libmtrack/base/lock.h"

enum {
    SMALL_BELOW = 8192, /* a small index grows in long steps, as each costs system calls */
};

struct growth {
    struct mt_index *index;
    mt_index_hash *hash_of;
    const void *owner;
};

void mt_index_add(struct mt_index *index, uint64_t hash, uint32_t id)
{
    uint32_t *slot = mt_index_home(index, hash);

    while (*slot)
        slot = mt_index_next(index, slot);
    index->count++;
    *slot = mt_index_tag(hash) | id;
}

static void grow_locked(void *argument)
{
    const struct growth *growth = argument;
    struct mt_index *old = growth->index;
    const size_t slots = (size_t)old->count * (old->count < SMALL_BELOW ? 8 : 2);
    struct mt_index grown = { 0 };

    if (!mt_vector_fit_locked(&grown.slots, MT_PART_STACKS, slots * sizeof(uint32_t)))
        return;
    mt_memory_populate(grown.slots.items, grown.slots.bytes);
    for (uint64_t at = 0; at < mt_index_size(old); at++) {
        const uint32_t id = ((const uint32_t *)old->slots.items)[at] & MT_INDEX_ID_MASK;

        if (id)
            mt_index_add(&grown, growth->hash_of(growth->owner, id), id);
    }
    mt_vector_free_locked(&old->slots, MT_PART_STACKS);
    *old = grown;
}

static bool has_room(const struct mt_index *index)
{
    return index->count < mt_index_size(index) / 4 * 3;
}

bool mt_index_make_room(struct mt_index *index, mt_index_hash *hash_of, const void *owner)
{
    if (!has_room(index) && !mt_memory_is_full())
        mt_locked(grow_locked, &(struct growth){ index, hash_of, owner });
    return has_room(index);
}
