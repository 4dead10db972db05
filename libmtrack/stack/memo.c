#include "libmtrack/stack/memo.h"

#include <string.h>

enum {
    LARGEST_BYTES = (UINT16_MAX + 1) * MT_MEMO_UNIT,
    BYTES_PER_SET = 256,
};

static void lay_out(struct mt_memo *memo, size_t bytes)
{
    memo->set_mask = (uint32_t)(bytes / BYTES_PER_SET - 1);
    memo->used = (memo->set_mask + 1) * (uint32_t)sizeof(struct mt_memo_set);
}

void mt_memo_start(struct mt_memo *memo, void *first_storage)
{
    memo->storage = (struct mt_vector){ first_storage, MT_MEMO_FIRST_BYTES, false };
    lay_out(memo, MT_MEMO_FIRST_BYTES);
}

/* In this order, a longjmp out of a signal handler never leaves a set that holds anything else. */
MT_SLOW static void start_afresh(struct mt_memo *memo)
{
    if (memo->storage.bytes < LARGEST_BYTES)
        mt_vector_grow(&memo->storage, MT_PART_MEMO, memo->storage.bytes * 4);
    memset(memo->storage.items, 0,
           memo->storage.bytes / BYTES_PER_SET * sizeof(struct mt_memo_set));
    mt_signal_fence();
    lay_out(memo, memo->storage.bytes);
}

void mt_memo_add(struct mt_memo *memo, const struct mt_caller *caller, uint64_t context,
                 const struct mt_stack *stack, void *answer, uint32_t answer_id)
{
    const struct mt_check trivial = { &caller->pc, caller->pc };
    const uint32_t groups = MT_MAX((stack->check_count + MT_MEMO_GROUP - 1) / MT_MEMO_GROUP, 1);
    const size_t bytes = sizeof(struct mt_memo_entry) + groups * sizeof(struct mt_memo_group);

    if (memo->used + bytes > memo->storage.bytes)
        start_afresh(memo);
    if (memo->used + bytes > memo->storage.bytes)
        return;

    const uint32_t place = memo->used;
    struct mt_memo_entry *entry = (void *)((char *)memo->storage.items + place);
    *entry = (struct mt_memo_entry){ caller->pc, caller, context, answer, answer_id, groups };
    for (uint32_t i = 0; i < groups * MT_MEMO_GROUP; i++) {
        const struct mt_check *check =
            i < stack->check_count ? &stack->checks[stack->check_count - 1 - i] : &trivial;
        const intptr_t offset = (intptr_t)check->slot - (intptr_t)caller;

        if (offset != (int32_t)offset)
            return;
        entry->groups[i / MT_MEMO_GROUP].offsets[i % MT_MEMO_GROUP] = (int32_t)offset;
        entry->groups[i / MT_MEMO_GROUP].values[i % MT_MEMO_GROUP] = check->value;
    }
    memo->used += (uint32_t)bytes;
    mt_signal_fence();

    const uint64_t hash = mt_memo_hash(caller, context);
    struct mt_memo_set *set = mt_memo_set(memo, hash);
    for (uint32_t way = MT_MEMO_WAYS - 1; way > 0; way--)
        set->ways[way] = set->ways[way - 1];
    set->ways[0] = mt_memo_tag(hash) | place / MT_MEMO_UNIT;
}
