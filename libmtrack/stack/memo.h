/*
 * The memo: one thread's frequent stacks, by the return address and stack pointer at which they
 * end. An entry holds a walk's checks. If they all pass, the walk would repeat itself, so its
 * answer stands. Unlike a walk's loads, the checks do not wait for one another, which is what makes
 * recording cheap: about a cycle for each frame.
 */
#ifndef MT_STACK_MEMO_H
#define MT_STACK_MEMO_H

#include "libmtrack/stack/walk.h"

enum {
    MT_MEMO_FIRST_BYTES = 16 * 1024, /* of buckets and entries together */
    MT_MEMO_RECENT = 256,
};

/* The value of an entry's last check, which always fails. No stack word that matters holds it. */
#define MT_MEMO_END UINTPTR_MAX

struct mt_memo_entry {
    uintptr_t pc;
    const struct mt_caller *caller;
    uint64_t key; /* the generation above a context: all else that the answer depends on */
    struct mt_memo_entry *after; /* what followed it last time; never NULL */
    struct mt_memo_entry *next;  /* in its bucket */
    void *answer;
    uint32_t answer_id;
    struct mt_check checks[]; /* innermost first */
};

struct mt_memo {
    struct mt_memo_entry *last; /* the last hit, or a blank */
    uint64_t mask;
    struct mt_vector storage; /* the buckets, a blank entry, then the entries; emptied when full */
    size_t used;
    int64_t merit;                   /* of the calls that came the slow way while it was filling */
    uint32_t rest;                   /* how long the last one was */
    uint32_t resting;                /* walks for which it takes no entries */
    uint32_t recent[MT_MEMO_RECENT]; /* answers that a walk had to find */
};

void mt_memo_start(struct mt_memo *memo, void *first_storage);

/* Like a glance and a search, but also keeps the buckets in order and the score. */
const struct mt_memo_entry *mt_memo_find_slow(struct mt_memo *memo, const struct mt_caller *caller,
                                              uint32_t context);

void mt_memo_add(struct mt_memo *memo, const struct mt_caller *caller, uint32_t context,
                 struct mt_proof proof, void *answer, uint32_t answer_id);

/* Recursive programs have many stacks that seldom return, and would only crowd the others out. */
MT_INLINE bool mt_memo_wants(struct mt_memo *memo, uint32_t answer_id)
{
    uint32_t *recent = &memo->recent[answer_id % MT_MEMO_RECENT];

    if (memo->resting) {
        memo->resting--;
        return false;
    }

    const bool returned = *recent == answer_id;

    *recent = answer_id;
    return returned;
}

MT_INLINE uint64_t mt_memo_key(uint32_t context)
{
    return MT_LOAD(mt_frames_generation) | context;
}

MT_INLINE struct mt_memo_entry **mt_memo_bucket(const struct mt_memo *memo,
                                                const struct mt_caller *caller, uint64_t key)
{
    const uint64_t hash = (caller->pc + (uintptr_t)caller * 8 + key) * 0x61c88647;

    return (struct mt_memo_entry **)memo->storage.items + (hash >> 19 & memo->mask);
}

MT_INLINE bool mt_memo_holds(const struct mt_memo_entry *entry, const struct mt_caller *caller,
                             uint64_t key)
{
    return mt_likely(entry->pc == caller->pc) && mt_likely(entry->caller == caller) &&
           mt_likely(entry->key == key) &&
           mt_likely(mt_arch_first_difference(entry->checks).value == MT_MEMO_END);
}

/* The one likeliest entry if it holds, else NULL. Calls come in loops, so it followed last time. */
MT_INLINE const struct mt_memo_entry *
mt_memo_glance(struct mt_memo *memo, const struct mt_caller *caller, uint32_t context)
{
    const uint64_t key = mt_memo_key(context);
    struct mt_memo_entry *entry = memo->last->after;

    if (mt_unlikely(entry->pc != caller->pc || entry->caller != caller)) {
        entry = *mt_memo_bucket(memo, caller, key);
        if (!entry)
            return NULL;
        memo->last->after = entry;
    }
    if (mt_unlikely(!mt_memo_holds(entry, caller, key)))
        return NULL;
    memo->last = entry;
    return entry;
}

/* The link in the bucket to an entry that holds, or the empty one at its end. */
MT_INLINE struct mt_memo_entry **mt_memo_seek(struct mt_memo *memo, struct mt_memo_entry **link,
                                              const struct mt_caller *caller, uint64_t key,
                                              const struct mt_memo_entry *failed)
{
    for (struct mt_memo_entry *entry; (entry = *link); link = &entry->next) {
        if (entry != failed && mt_memo_holds(entry, caller, key)) {
            memo->last->after = entry;
            memo->last = entry;
            break;
        }
    }
    return link;
}

/* After a glance, the rest of the bucket. */
MT_INLINE const struct mt_memo_entry *
mt_memo_search(struct mt_memo *memo, const struct mt_caller *caller, uint32_t context)
{
    const uint64_t key = mt_memo_key(context);

    return *mt_memo_seek(memo, mt_memo_bucket(memo, caller, key), caller, key, memo->last->after);
}

#endif
