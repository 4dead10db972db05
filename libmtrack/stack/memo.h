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
    const struct mt_caller *caller;
    uintptr_t pc;
    uint32_t context; /* whatever else the answer depends on */
    uint32_t answer_id;
    void *answer;
    struct mt_memo_entry *next;
    struct mt_check checks[]; /* innermost first */
};

struct mt_memo {
    struct mt_memo_entry **buckets; /* an unload points this at empty ones, from any thread */
    uint64_t mask;
    struct mt_vector storage; /* the buckets, then the entries; emptied when full */
    size_t used;
    uint64_t generation;
    uint32_t recent[MT_MEMO_RECENT]; /* answers that a walk had to find */
};

void mt_memo_start(struct mt_memo *memo, void *first_storage);

/* From any thread, after mt_frames_generation has changed. */
void mt_memo_void(struct mt_memo *memo);

/* Like mt_memo_find, but also keeps the memo in order. */
const struct mt_memo_entry *mt_memo_find_slow(struct mt_memo *memo, const struct mt_caller *caller,
                                              uint32_t context);

void mt_memo_add(struct mt_memo *memo, const struct mt_caller *caller, uint32_t context,
                 const struct mt_stack *stack, void *answer, uint32_t answer_id);

/* Recursive programs have many stacks that seldom return, and would only crowd the others out. */
MT_INLINE bool mt_memo_wants(struct mt_memo *memo, uint32_t answer_id)
{
    uint32_t *recent = &memo->recent[answer_id % MT_MEMO_RECENT];
    const bool returned = *recent == answer_id;

    *recent = answer_id;
    return returned;
}

MT_INLINE struct mt_memo_entry **mt_memo_bucket(const struct mt_memo *memo,
                                                const struct mt_caller *caller, uint32_t context)
{
    const uint64_t hash = (caller->pc + (uintptr_t)caller * 8 + context) * 0x61c88647;

    return MT_LOAD(memo->buckets) + (hash >> 19 & memo->mask);
}

MT_INLINE bool mt_memo_holds(const struct mt_memo_entry *entry, const struct mt_caller *caller,
                             uint32_t context)
{
    return mt_likely(entry->pc == caller->pc && entry->caller == caller &&
                     entry->context == context) &&
           mt_likely(mt_arch_first_difference(entry->checks) == MT_MEMO_END);
}

/* NULL on a miss. */
MT_INLINE const struct mt_memo_entry *mt_memo_find(const struct mt_memo *memo,
                                                   const struct mt_caller *caller, uint32_t context)
{
    const struct mt_memo_entry *entry = *mt_memo_bucket(memo, caller, context);

    while (mt_likely(entry) && !mt_memo_holds(entry, caller, context))
        entry = entry->next;
    return entry;
}

#endif
