/*
 * The memo: one thread's frequent stacks. An entry holds a walk's checks. If they all pass, the
 * walk would repeat itself, so its answer stands. Unlike a walk's loads, the checks do not wait for
 * one another, which is what makes recording cheap: about a cycle for each frame.
 *
 * Entries form a trie inside one hash table. The return address and stack pointer at which a stack
 * ends give its first place. Where the entry there fails, the word that differs gives the next.
 */
#ifndef MT_STACK_MEMO_H
#define MT_STACK_MEMO_H

#include "libmtrack/stack/walk.h"

enum {
    MT_MEMO_FIRST_BYTES = 16 * 1024, /* of tables and entries together */
    MT_MEMO_MOST_TRIES = 12,
};

/* The value of an entry's last check, which always fails. No stack word that matters holds it. */
#define MT_MEMO_END UINTPTR_MAX

struct mt_memo_entry {
    uintptr_t pc;
    const struct mt_caller *caller;
    uint64_t key; /* the generation above a context: all else that the answer depends on */
    struct mt_memo_entry *after;   /* what followed it last time; never NULL */
    struct mt_memo_entry *or_else; /* what followed it before that; never NULL */
    void *answer;
    uint32_t answer_id;
    struct mt_check checks[]; /* innermost first */
};

struct mt_memo {
    struct mt_memo_entry *last; /* the last hit or new entry, or a blank */
    uint64_t mask;              /* of the places and of `walked` */
    uintptr_t difference;       /* from the entry at which the last glance failed */
    uint32_t *walked;           /* answers that a walk had to find */
    struct mt_vector storage;   /* the places, `walked`, a blank, the entries; emptied when full */
    size_t used;
    int64_t merit;    /* of the calls that came the slow way while it was filling */
    uint32_t rest;    /* how long the last one was */
    uint32_t resting; /* walks for which it takes no entries */
};

/* `first_storage` is zeroed. */
void mt_memo_start(struct mt_memo *memo, void *first_storage);

/* Like a glance and a search, but also keeps the score. */
const struct mt_memo_entry *mt_memo_find_slow(struct mt_memo *memo, const struct mt_caller *caller,
                                              uint32_t context);

void mt_memo_add(struct mt_memo *memo, const struct mt_caller *caller, uint32_t context,
                 struct mt_proof proof, void *answer, uint32_t answer_id);

/* Recursive programs have many stacks that seldom return, and would only crowd the others out. */
MT_INLINE bool mt_memo_wants(struct mt_memo *memo, uint32_t answer_id)
{
    if (memo->resting) {
        memo->resting--;
        return false;
    }

    uint32_t *walked = &memo->walked[answer_id & memo->mask];
    const bool returned = *walked == answer_id;

    *walked = answer_id;
    return returned;
}

MT_INLINE uint64_t mt_memo_key(uint32_t context)
{
    return MT_LOAD(mt_frames_generation) | context;
}

MT_INLINE uint64_t mt_memo_mix(uint64_t value)
{
    return value * 0x61c88647;
}

MT_INLINE uint64_t mt_memo_first_hash(const struct mt_caller *caller, uint64_t key)
{
    return mt_memo_mix(caller->pc + (uintptr_t)caller * 8 + key);
}

MT_INLINE struct mt_memo_entry **mt_memo_place(const struct mt_memo *memo, uint64_t hash)
{
    return (struct mt_memo_entry **)memo->storage.items + (hash >> 19 & memo->mask);
}

MT_INLINE bool mt_memo_ends_at(const struct mt_memo_entry *entry, const struct mt_caller *caller)
{
    return mt_likely(entry->pc == caller->pc) && mt_likely(entry->caller == caller);
}

/* If it does not, `difference` tells this stack from most others that fail at the entry. */
MT_INLINE bool mt_memo_holds(const struct mt_memo_entry *entry, const struct mt_caller *caller,
                             uint64_t key, uintptr_t *difference)
{
    if (!mt_memo_ends_at(entry, caller) || mt_unlikely(entry->key != key)) {
        *difference = 0;
        return false;
    }

    const struct mt_check check = mt_arch_first_difference(entry->checks);

    if (mt_likely(check.value == MT_MEMO_END))
        return true;
    *difference = *check.slot + (uintptr_t)check.slot;
    return false;
}

MT_INLINE const struct mt_memo_entry *mt_memo_follow(struct mt_memo *memo,
                                                     struct mt_memo_entry *entry)
{
    memo->last->after = entry;
    return memo->last = entry;
}

/* The one likeliest entry if it holds, else NULL. Calls come in loops, so it followed last time. */
MT_INLINE const struct mt_memo_entry *
mt_memo_glance(struct mt_memo *memo, const struct mt_caller *caller, uint32_t context)
{
    const uint64_t key = mt_memo_key(context);
    struct mt_memo_entry *entry = memo->last->after;

    if (!mt_memo_ends_at(entry, caller)) {
        struct mt_memo_entry *second = memo->last->or_else;

        memo->last->or_else = entry;
        entry = mt_memo_ends_at(second, caller)
                    ? second
                    : *mt_memo_place(memo, mt_memo_first_hash(caller, key));
        if (!entry)
            return NULL;
        memo->last->after = entry;
    }
    if (mt_unlikely(!mt_memo_holds(entry, caller, key, &memo->difference)))
        return NULL;
    memo->last = entry;
    return entry;
}

struct mt_memo_found {
    struct mt_memo_entry *entry;  /* that holds, or NULL */
    struct mt_memo_entry **place; /* the last one tried, where a new entry belongs */
    uint32_t misses;
};

/* `failed` is the entry that a glance has just tried, or NULL. */
MT_INLINE struct mt_memo_found mt_memo_seek(const struct mt_memo *memo,
                                            const struct mt_caller *caller, uint64_t key,
                                            const struct mt_memo_entry *failed)
{
    uint64_t hash = mt_memo_first_hash(caller, key);

    for (uint32_t misses = 0;;) {
        struct mt_memo_entry **place = mt_memo_place(memo, hash);
        struct mt_memo_entry *entry = *place;
        uintptr_t difference = memo->difference;

        if (!entry || (entry != failed && mt_memo_holds(entry, caller, key, &difference)))
            return (struct mt_memo_found){ entry, place, misses };
        if (++misses == MT_MEMO_MOST_TRIES)
            return (struct mt_memo_found){ NULL, place, misses };
        hash = mt_memo_mix(hash + (hash >> 29) + difference);
    }
}

/* After a glance: the other entry that has followed the last one, and then the trie. */
MT_INLINE const struct mt_memo_entry *
mt_memo_search(struct mt_memo *memo, const struct mt_caller *caller, uint32_t context)
{
    if (memo->resting)
        return NULL;

    const uint64_t key = mt_memo_key(context);
    struct mt_memo_entry *failed = memo->last->after;
    struct mt_memo_entry *entry = memo->last->or_else;
    uintptr_t unused;

    if (entry != failed && mt_memo_holds(entry, caller, key, &unused)) {
        memo->last->or_else = failed;
        return mt_memo_follow(memo, entry);
    }
    entry = mt_memo_seek(memo, caller, key, failed).entry;
    if (!entry)
        return NULL;
    /* The entry in the first place is tried anyway. */
    if (failed != *mt_memo_place(memo, mt_memo_first_hash(caller, key)))
        memo->last->or_else = failed;
    return mt_memo_follow(memo, entry);
}

#endif
