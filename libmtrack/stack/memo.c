#include "libmtrack/stack/memo.h"

#include "libmtrack/stack/frames.h"

#include <string.h>

enum {
    LARGEST_BYTES = 1 << 20,
    BYTES_PER_BUCKET = 64,
    LONGEST_CHAIN = 4,
};

static struct mt_memo_entry *no_buckets[LARGEST_BYTES / BYTES_PER_BUCKET];

/* The fence pairs with mt_memo_void's: an unload either shows here, or voids the memo again. */
static void lay_out(struct mt_memo *memo)
{
    memo->mask = memo->storage.bytes / BYTES_PER_BUCKET - 1;
    memo->used = (memo->mask + 1) * sizeof(struct mt_memo_entry *);
    __atomic_store_n(&memo->buckets, memo->storage.items, __ATOMIC_SEQ_CST);
    memo->generation = __atomic_load_n(&mt_frames_generation, __ATOMIC_SEQ_CST);
}

void mt_memo_start(struct mt_memo *memo, void *first_storage)
{
    memo->storage = (struct mt_vector){ first_storage, MT_MEMO_FIRST_BYTES, false };
    lay_out(memo);
}

void mt_memo_void(struct mt_memo *memo)
{
    __atomic_store_n(&memo->buckets, no_buckets, __ATOMIC_SEQ_CST);
}

/* Void meanwhile, as a signal handler may leave by longjmp. */
MT_SLOW static void start_afresh(struct mt_memo *memo, bool larger)
{
    mt_memo_void(memo);
    if (larger && memo->storage.bytes < LARGEST_BYTES)
        mt_vector_grow(&memo->storage, MT_PART_MEMO, memo->storage.bytes * 4);
    memset(memo->storage.items, 0,
           memo->storage.bytes / BYTES_PER_BUCKET * sizeof(struct mt_memo_entry *));
    lay_out(memo);
}

MT_INLINE void refresh(struct mt_memo *memo)
{
    if (mt_unlikely(MT_LOAD(memo->buckets) == no_buckets ||
                    memo->generation != MT_LOAD(mt_frames_generation)))
        start_afresh(memo, false);
}

/* One call in many comes this way, so the entries that are used most drift to the front. */
const struct mt_memo_entry *mt_memo_find_slow(struct mt_memo *memo, const struct mt_caller *caller,
                                              uint32_t context)
{
    refresh(memo);

    struct mt_memo_entry **first = mt_memo_bucket(memo, caller, context);
    for (struct mt_memo_entry **link = first, *entry; (entry = *link); link = &entry->next) {
        if (!mt_memo_holds(entry, caller, context))
            continue;
        if (link != first) {
            *link = entry->next;
            entry->next = *first;
            *first = entry;
        }
        return entry;
    }
    return NULL;
}

void mt_memo_add(struct mt_memo *memo, const struct mt_caller *caller, uint32_t context,
                 const struct mt_stack *stack, void *answer, uint32_t answer_id)
{
    const uint32_t count = stack->check_count;
    const size_t bytes = sizeof(struct mt_memo_entry) + (count + 1) * sizeof(struct mt_check);

    refresh(memo);
    if (memo->used + bytes > memo->storage.bytes)
        start_afresh(memo, true);

    struct mt_memo_entry **first = mt_memo_bucket(memo, caller, context);
    if (memo->used + bytes > memo->storage.bytes ||
        (uintptr_t)first - (uintptr_t)no_buckets < sizeof no_buckets)
        return;

    struct mt_memo_entry *entry = (void *)((char *)memo->storage.items + memo->used);
    *entry = (struct mt_memo_entry){ caller, caller->pc, context, answer_id, answer, *first };
    for (uint32_t i = 0; i < count; i++) {
        entry->checks[i] = stack->checks[count - 1 - i];
        if (entry->checks[i].value == MT_MEMO_END)
            return;
    }
    entry->checks[count] = (struct mt_check){ &caller->pc, MT_MEMO_END };
    memo->used += bytes;
    mt_signal_fence();
    *first = entry;
    for (uint32_t length = 1; entry && length < LONGEST_CHAIN; length++)
        entry = entry->next;
    if (entry)
        entry->next = NULL;
}
