/*
 * The memo: one thread's recent stacks, by the return address and stack pointer at which they end.
 * An entry holds a walk's checks. If they all pass, the walk would repeat itself, so its answer
 * stands. Unlike a walk's loads, the checks do not wait for one another, which is what makes
 * recording cheap: about a cycle for each frame.
 */
#ifndef MT_STACK_MEMO_H
#define MT_STACK_MEMO_H

#include "libmtrack/stack/walk.h"

enum {
    MT_MEMO_WAYS = 4,
    MT_MEMO_GROUP = 4,
    MT_MEMO_UNIT = 16,               /* entries start at multiples of this */
    MT_MEMO_FIRST_BYTES = 16 * 1024, /* of sets and entries together */
};

/* Checks, innermost first. The last group is filled up with repeats. */
struct mt_memo_group {
    int32_t offsets[MT_MEMO_GROUP]; /* from the caller record */
    uintptr_t values[MT_MEMO_GROUP];
};

struct mt_memo_entry {
    uintptr_t pc;
    const struct mt_caller *caller;
    uint64_t context;
    void *answer;
    uint32_t answer_id;
    uint32_t group_count;
    _Alignas(MT_MEMO_UNIT) struct mt_memo_group groups[];
};

/* A way is 16 bits of the key's hash above the entry's place in units; 0 is empty. */
struct mt_memo_set {
    uint32_t ways[MT_MEMO_WAYS];
};

struct mt_memo {
    struct mt_vector storage; /* the sets, then the entries; emptied when full */
    uint32_t set_mask;
    uint32_t used;
};

void mt_memo_start(struct mt_memo *memo, void *first_storage);

void mt_memo_add(struct mt_memo *memo, const struct mt_caller *caller, uint64_t context,
                 const struct mt_stack *stack, void *answer, uint32_t answer_id);

MT_INLINE uint64_t mt_memo_hash(const struct mt_caller *caller, uint64_t context)
{
    return mt_hash(caller->pc + context + ((uintptr_t)caller << 20));
}

MT_INLINE struct mt_memo_set *mt_memo_set(const struct mt_memo *memo, uint64_t hash)
{
    return (struct mt_memo_set *)memo->storage.items + ((hash >> 48) & memo->set_mask);
}

MT_INLINE uint32_t mt_memo_tag(uint64_t hash)
{
    return (uint32_t)(hash >> 32) << 16 | 0x10000;
}

MT_INLINE bool mt_memo_holds(const struct mt_memo_entry *entry, const struct mt_caller *caller)
{
    const struct mt_memo_group *group = entry->groups;
    const struct mt_memo_group *end = group + entry->group_count;

    do {
#pragma GCC unroll 4
        for (uint32_t i = 0; i < MT_MEMO_GROUP; i++) {
            const volatile uintptr_t *slot =
                (const void *)((const char *)caller + group->offsets[i]);

            if (mt_unlikely(*slot != group->values[i]))
                return false;
        }
    } while (++group < end);
    return true;
}

/* `context` is whatever else the answer depends on. NULL on a miss. */
MT_INLINE const struct mt_memo_entry *mt_memo_find(const struct mt_memo *memo,
                                                   const struct mt_caller *caller, uint64_t context)
{
    const uint64_t hash = mt_memo_hash(caller, context);
    const struct mt_memo_set *set = mt_memo_set(memo, hash);

    for (uint32_t way = 0; way < MT_MEMO_WAYS; way++) {
        const uint32_t place = set->ways[way] ^ mt_memo_tag(hash);
        const struct mt_memo_entry *entry =
            (const void *)((const char *)memo->storage.items + (size_t)place * MT_MEMO_UNIT);

        if (mt_likely(place <= UINT16_MAX && entry->pc == caller->pc && entry->caller == caller &&
                      entry->context == context && mt_memo_holds(entry, caller)))
            return entry;
    }
    return NULL;
}

#endif
