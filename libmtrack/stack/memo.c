#include "libmtrack/stack/memo.h"

#include "libmtrack/base/sys.h"

#include <string.h>

enum {
    TRIAL_BYTES = 512 * 1024, /* beyond this, only a memo with clear merit grows */
    LARGEST_BYTES = 2048 * 1024,
    CLEAR_MERIT = 64, /* few calls are scored, and chance alone gives a parser less */
    BYTES_PER_PLACE = 128,
    SMALLEST_ENTRY_BYTES = 192, /* which keeps over a third of the places empty */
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

static size_t count_places(const struct mt_memo *memo)
{
    return memo->storage.bytes / BYTES_PER_PLACE;
}

/* The places are empty. What `walked` holds is only a hint. */
static void lay_out(struct mt_memo *memo)
{
    const size_t places = count_places(memo);

    memo->mask = places - 1;
    memo->walked = (void *)(mt_memo_place(memo, 0) + places);

    struct mt_memo_entry *blank = (void *)(memo->walked + places);

    *blank = (struct mt_memo_entry){ .after = blank, .or_else = blank };
    memo->last = blank;
    memo->used = (size_t)((char *)(blank + 1) - (char *)memo->storage.items);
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
    const size_t bytes = memo->storage.bytes;

    if (bytes < TRIAL_BYTES) {
        mt_vector_grow(&memo->storage, MT_PART_MEMO, MT_MIN(bytes * 4, TRIAL_BYTES));
    } else if (memo->merit >= 0) {
        if (memo->merit >= CLEAR_MERIT)
            mt_vector_grow(&memo->storage, MT_PART_MEMO, MT_MIN(bytes * 2, LARGEST_BYTES));
        memo->rest = 0;
    } else {
        memo->rest =
            MT_MIN(memo->rest ? memo->rest * REST_GROWTH : SHORTEST_REST, (uint32_t)LONGEST_REST);
    }
    memo->resting = memo->rest;
    memo->merit = 0;
    memset(memo->storage.items, 0, count_places(memo) * sizeof(struct mt_memo_entry *));
    lay_out(memo);
    mt_sys_restore_signals(signals);
}

const struct mt_memo_entry *mt_memo_find_slow(struct mt_memo *memo, const struct mt_caller *caller,
                                              uint32_t context)
{
    const struct mt_memo_found found = mt_memo_seek(memo, caller, mt_memo_key(context), NULL);

    if (!memo->resting)
        memo->merit += found.entry ? HIT_GAIN : -1 - (int64_t)found.misses;
    return found.entry ? mt_memo_follow(memo, found.entry) : NULL;
}

void mt_memo_add(struct mt_memo *memo, const struct mt_caller *caller, uint32_t context,
                 struct mt_proof proof, void *answer, uint32_t answer_id)
{
    const uint64_t key = mt_memo_key(context);
    const uint32_t count = proof.count;
    const size_t bytes =
        MT_MAX(sizeof(struct mt_memo_entry) + (count + 1) * sizeof(struct mt_check),
               (size_t)SMALLEST_ENTRY_BYTES);

    if (!proof.checks)
        return;
    if (memo->used + bytes > memo->storage.bytes)
        start_afresh(memo);
    if (memo->used + bytes > memo->storage.bytes)
        return;

    struct mt_memo_entry **place = mt_memo_seek(memo, caller, key, NULL).place;
    struct mt_memo_entry *entry = (void *)((char *)memo->storage.items + memo->used);

    *entry = (struct mt_memo_entry){ caller->pc, caller, key, entry, entry, answer, answer_id };
    for (uint32_t i = 0; i < count; i++) {
        entry->checks[i] = proof.checks[i];
        if (entry->checks[i].value == MT_MEMO_END)
            return;
    }
    entry->checks[count] = (struct mt_check){ &caller->pc, MT_MEMO_END };
    memo->used += bytes;
    mt_signal_fence();
    *place = entry;
    mt_memo_follow(memo, entry);
}
