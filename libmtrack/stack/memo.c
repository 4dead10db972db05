#include "libmtrack/stack/memo.h"

#include "libmtrack/base/sys.h"

#include <string.h>

enum {
    LARGEST_BYTES = 512 * 1024,
    BYTES_PER_BUCKET = 256,
    CHAIN_COST = 48, /* 1 for an entry, and 3 for each check that it shares with the newest */
    /*
     * A hit saves twice what an entry costs that is tried in vain. A recursive program can fill the
     * memo with stacks that differ only far out, and then does better without it for a while. Each
     * rest in a row is longer.
     */
    HIT_GAIN = 2,
    SHORTEST_REST = 1 << 12, /* in walks */
    LONGEST_REST = 1 << 20,
    REST_GROWTH = 4,
};

static size_t bucket_bytes(const struct mt_memo *memo)
{
    return memo->storage.bytes / BYTES_PER_BUCKET * sizeof(struct mt_memo_entry *);
}

/* The buckets are empty. */
static void lay_out(struct mt_memo *memo)
{
    struct mt_memo_entry *blank = (void *)((char *)memo->storage.items + bucket_bytes(memo));

    *blank = (struct mt_memo_entry){ .after = blank };
    memo->last = blank;
    memo->mask = memo->storage.bytes / BYTES_PER_BUCKET - 1;
    memo->used = bucket_bytes(memo) + sizeof *blank;
}

void mt_memo_start(struct mt_memo *memo, void *first_storage)
{
    memo->storage = (struct mt_vector){ first_storage, MT_MEMO_FIRST_BYTES, false };
    lay_out(memo);
}

/* With signals blocked, as a handler that left by longjmp would leave pointers to old storage. */
MT_SLOW static void start_afresh(struct mt_memo *memo)
{
    const uint64_t signals = mt_sys_block_signals();

    if (memo->storage.bytes < LARGEST_BYTES)
        mt_vector_grow(&memo->storage, MT_PART_MEMO,
                       MT_MIN(memo->storage.bytes * 4, LARGEST_BYTES));
    else if (memo->merit >= 0)
        memo->rest = 0;
    else
        memo->rest =
            MT_MIN(memo->rest ? memo->rest * REST_GROWTH : SHORTEST_REST, (uint32_t)LONGEST_REST);
    memo->resting = memo->rest;
    memo->merit = 0;
    memset(memo->storage.items, 0, bucket_bytes(memo));
    lay_out(memo);
    mt_sys_restore_signals(signals);
}

static int64_t chain_length(const struct mt_memo_entry *entry)
{
    int64_t length = 0;

    for (; entry; entry = entry->next)
        length++;
    return length;
}

/* One call in many comes this way, so the entries that are used most drift to the front. */
const struct mt_memo_entry *mt_memo_find_slow(struct mt_memo *memo, const struct mt_caller *caller,
                                              uint32_t context)
{
    const uint64_t key = mt_memo_key(context);
    struct mt_memo_entry **first = mt_memo_bucket(memo, caller, key);
    struct mt_memo_entry **link = mt_memo_seek(memo, first, caller, key, NULL);
    struct mt_memo_entry *entry = *link;

    if (!memo->resting)
        memo->merit += entry ? HIT_GAIN : -1 - chain_length(*first);
    if (entry && link != first) {
        *link = entry->next;
        entry->next = *first;
        *first = entry;
    }
    return entry;
}

/* A wrapper's many callers differ at once, so they all fit. Recursive stacks differ only far out.
 */
static void shorten_chain(struct mt_memo_entry *first)
{
    struct mt_memo_entry *entry = first;

    for (uint32_t cost = 0; entry->next && cost < CHAIN_COST; cost++) {
        entry = entry->next;
        for (uint32_t i = 0; first->checks[i].value != MT_MEMO_END &&
                             first->checks[i].value == entry->checks[i].value;
             i++)
            cost += 3;
    }
    entry->next = NULL;
}

void mt_memo_add(struct mt_memo *memo, const struct mt_caller *caller, uint32_t context,
                 struct mt_proof proof, void *answer, uint32_t answer_id)
{
    const uint64_t key = mt_memo_key(context);
    const uint32_t count = proof.count;
    const size_t bytes = sizeof(struct mt_memo_entry) + (count + 1) * sizeof(struct mt_check);

    if (!proof.checks)
        return;
    if (memo->used + bytes > memo->storage.bytes)
        start_afresh(memo);
    if (memo->used + bytes > memo->storage.bytes)
        return;

    struct mt_memo_entry **first = mt_memo_bucket(memo, caller, key);
    struct mt_memo_entry *entry = (void *)((char *)memo->storage.items + memo->used);
    *entry = (struct mt_memo_entry){ caller->pc, caller, key, entry, *first, answer, answer_id };
    for (uint32_t i = 0; i < count; i++) {
        entry->checks[i] = proof.checks[i];
        if (entry->checks[i].value == MT_MEMO_END)
            return;
    }
    entry->checks[count] = (struct mt_check){ &caller->pc, MT_MEMO_END };
    memo->used += bytes;
    mt_signal_fence();
    *first = entry;
    shorten_chain(entry);
}
