/*
 * The common case of each call: exact mode, a block under 64 KiB, a thread in no unusual state.
 * When anything is unusual it counts nothing and says so, and the wrapper takes the general path
 * of record.h. Wrappers inline it for the block table's common tier and the memo's likeliest entry;
 * quick.c has the rest.
 */
#ifndef MT_COUNT_QUICK_H
#define MT_COUNT_QUICK_H

#include "libmtrack/count/attribute.h"
#include "libmtrack/count/record.h"
#include "libmtrack/count/remote.h"
#include "libmtrack/count/update.h"

enum mt_quick {
    MT_QUICK_DONE,
    MT_QUICK_UNFINISHED, /* recorded, but the wrapper must call mt_quick_finish */
    MT_QUICK_DECLINED,
    MT_QUICK_ANOTHERS, /* declined, as the block is another thread's */
};

MT_APART void mt_quick_finish(void);

/* Finishes a call if need be, and returns whether the quick path recorded it. */
MT_INLINE bool mt_quick_took(enum mt_quick quick)
{
    if (mt_unlikely(quick == MT_QUICK_UNFINISHED))
        mt_quick_finish();
    return mt_likely(quick < MT_QUICK_DECLINED);
}

MT_INLINE struct mt_thread *mt_quick_enter(const void *stack_mark, uint64_t size)
{
    struct mt_thread *thread = mt_self.ready;

    if (size >= MT_SMALL_BELOW) { /* a few of these use up any budget */
        if (mt_unlikely(!thread || thread->stale))
            return NULL;
        mt_occupy(thread, stack_mark);
        mt_spend(thread, size);
        return thread;
    }
    if (mt_unlikely(!thread) ||
        mt_unlikely(mt_subtract_below_zero(&thread->budget, (int64_t)size + MT_CALL_TRAFFIC)))
        return NULL;
    mt_occupy(thread, stack_mark);
    return thread;
}

MT_INLINE enum mt_quick mt_quick_leave(struct mt_thread *thread, enum mt_quick result)
{
    mt_signal_fence();
    mt_self.ready = thread;
    return result;
}

/* After a change to the gauges. */
MT_INLINE enum mt_quick mt_quick_end(struct mt_thread *thread)
{
    return mt_unlikely(thread->leaving) ? MT_QUICK_UNFINISHED
                                        : mt_quick_leave(thread, MT_QUICK_DONE);
}

/* Only while mt_settings.quick_copy_below is not 0. With a glance alone, it needs few registers. */
MT_INLINE enum mt_quick mt_quick_copy(const struct mt_caller *caller, uint64_t size,
                                      enum mt_look look)
{
    struct mt_thread *thread = mt_quick_enter(caller, 0);

    if (mt_unlikely(!thread))
        return MT_QUICK_DECLINED;

    const struct mt_target target =
        mt_attribute_quickly(thread, caller, mt_context(MT_KIND_COPY, 0), look);
    if (mt_unlikely(!target.cell))
        return mt_quick_leave(thread, look & MT_LOOK_FURTHER ? MT_QUICK_DONE : MT_QUICK_DECLINED);
    if (mt_unlikely(!mt_cell_has_room(target.cell, MT_FLOW_MADE, size)))
        return mt_quick_leave(thread, MT_QUICK_DECLINED);
    mt_cell_add(target.cell, MT_FLOW_MADE, size, false);
    mt_update_calls(thread, MT_KIND_COPY, size, (struct mt_weight){ 1, size });
    return mt_quick_leave(thread, MT_QUICK_DONE);
}

/* An allocation that has entered, and has an empty place in the block table. */
struct mt_quick_alloc {
    struct mt_thread *thread;
    const void *block;
    uint64_t size;
    void *record;
    const struct mt_resize *resize; /* or NULL */
};

MT_INLINE enum mt_quick mt_quick_count_alloc(enum mt_tier tier, struct mt_quick_alloc call,
                                             struct mt_target target)
{
    if (mt_tier_is_large(tier) != (call.size >= MT_SMALL_BELOW))
        __builtin_unreachable();
    if (mt_unlikely(!target.cell || !mt_cell_has_room(target.cell, MT_FLOW_MADE, call.size)))
        return mt_quick_leave(call.thread, MT_QUICK_DECLINED);
    mt_entry_set(tier, call.record, (uintptr_t)call.block,
                 (struct mt_block){ call.size, target.id });
    mt_self.last_block = call.block;
    mt_cell_save_peak(target.cell);
    mt_cell_add(target.cell, MT_FLOW_MADE, call.size, false);

    struct mt_extra *extra = call.resize ? mt_cell_extra(target.id) : NULL;
    if (extra)
        mt_update_resize(call.thread, extra, call.resize->old.size, call.size,
                         call.block != call.resize->block, 1);
    mt_update_alloc(call.thread, target.cell, call.size, (struct mt_weight){ 1, call.size });
    return mt_quick_end(call.thread);
}

/* For one whose stack a glance did not find. */
MT_INLINE enum mt_quick mt_quick_seek_alloc(enum mt_tier tier, const struct mt_caller *caller,
                                            struct mt_quick_alloc call)
{
    return mt_quick_count_alloc(
        tier, call,
        mt_attribute_quickly(call.thread, caller, mt_context(MT_KIND_HEAP, 0), MT_LOOK_FURTHER));
}

/* The same for the common tier. It is apart so that the wrappers save few registers. */
enum mt_quick mt_quick_seek_common(const struct mt_caller *caller, struct mt_thread *thread,
                                   const void *block, uint64_t size, void *record,
                                   const struct mt_resize *resize);

/* For a size that belongs in `tier`. A NULL block is declined. `resize` may be NULL. */
MT_INLINE enum mt_quick mt_quick_alloc_in(enum mt_tier tier, const struct mt_caller *caller,
                                          const void *block, uint64_t size,
                                          const struct mt_resize *resize)
{
    void *record = mt_blocks_entry(&mt_heap_blocks, tier, (uintptr_t)block);

    if (mt_tier_is_large(tier) != (size >= MT_SMALL_BELOW))
        __builtin_unreachable();
    if (mt_unlikely(!record || mt_entry_word(tier, record)))
        return MT_QUICK_DECLINED;

    struct mt_thread *thread = mt_quick_enter(caller, size);
    if (mt_unlikely(!thread))
        return MT_QUICK_DECLINED;

    const struct mt_quick_alloc call = { thread, block, size, record, resize };
    const struct mt_target target =
        mt_attribute_quickly(thread, caller, mt_context(MT_KIND_HEAP, 0), MT_LOOK_GLANCE);
    if (mt_likely(target.cell))
        return mt_quick_count_alloc(tier, call, target);
    return tier == MT_TIER_32 ? mt_quick_seek_common(caller, thread, block, size, record, resize)
                              : mt_quick_seek_alloc(tier, caller, call);
}

/* Whether the quick path is open to a size in the common tier. If so, the library has started. */
MT_INLINE bool mt_quick_is_common(uint64_t size)
{
    return mt_likely(size < mt_settings.quick_below) &&
           mt_likely(mt_blocks_fills_32(&mt_heap_blocks, size));
}

/*
 * Only while mt_settings.quick_below is not 0. Other threads' blocks are declined unless
 * `anyones`. A resize passes `old`, to get the record.
 */
MT_INLINE enum mt_quick mt_quick_free_in(enum mt_tier tier, bool anyones, const void *block,
                                         struct mt_block *old)
{
    void *record = mt_blocks_entry(&mt_heap_blocks, tier, (uintptr_t)block);

    if (mt_unlikely(!record))
        return MT_QUICK_DECLINED;

    const uint64_t word = mt_entry_word(tier, record);
    if (mt_unlikely(!mt_entry_is_for(tier, word, (uintptr_t)block)))
        return MT_QUICK_DECLINED;

    const struct mt_block freed = mt_entry_block(tier, record, word);
    const bool own = mt_cell_owner(freed.cell) == mt_self.ready;
    if (mt_unlikely(!own) && !(anyones && word))
        return word ? MT_QUICK_ANOTHERS : MT_QUICK_DECLINED;

    struct mt_thread *thread = mt_quick_enter(mt_stack_pointer(), freed.size);
    if (mt_unlikely(!thread))
        return MT_QUICK_DECLINED;

    struct mt_cell *cell = own ? mt_cell(freed.cell) : NULL;
    if (mt_unlikely(own && !mt_cell_has_room(cell, MT_FLOW_FREED, freed.size)))
        return mt_quick_leave(thread, MT_QUICK_DECLINED);
    if (old) {
        old->size = freed.size;
        old->cell = freed.cell;
    }
    mt_entry_clear(tier, record);
    if (own) {
        mt_cell_save_peak(cell);
        mt_cell_add(cell, MT_FLOW_FREED, freed.size, !old && block == mt_self.last_block);
        mt_update_free(thread, cell, (struct mt_weight){ 1, freed.size });
    } else {
        mt_remote_count(thread, freed.cell, (struct mt_weight){ 1, freed.size }, 1);
    }
    return mt_quick_end(thread);
}

/* The same for the other usual cases, in any mode. Each returns whether it recorded the call. */
bool mt_quick_alloc_elsewhere(const struct mt_caller *caller, const void *block, uint64_t size,
                              const struct mt_resize *resize);
bool mt_quick_free_elsewhere(const void *block, struct mt_block *old);

#endif
