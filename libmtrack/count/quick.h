/*
 * The common case of each call, inlined into its wrapper: exact mode, a small size, a stack in the
 * memo, a block of this thread's. It calls nothing and takes no lock. When anything is
 * unusual it changes nothing and says so, and the wrapper takes the general path of record.h.
 */
#ifndef MT_COUNT_QUICK_H
#define MT_COUNT_QUICK_H

#include "libmtrack/count/attribute.h"
#include "libmtrack/count/record.h"
#include "libmtrack/count/update.h"

enum mt_quick {
    MT_QUICK_DONE,
    MT_QUICK_DECLINED,
    MT_QUICK_UNFINISHED, /* recorded, but the wrapper must call mt_quick_finish */
};

MT_APART void mt_quick_finish(void);

/* Finishes a call if need be, and returns whether the quick path recorded it. */
MT_INLINE bool mt_quick_took(enum mt_quick quick)
{
    if (mt_unlikely(quick == MT_QUICK_UNFINISHED))
        mt_quick_finish();
    return mt_likely(quick != MT_QUICK_DECLINED);
}

MT_INLINE struct mt_thread *mt_quick_enter(const struct mt_caller *caller)
{
    struct mt_thread *thread = mt_self.ready;

    if (mt_unlikely(!thread || mt_subtract_below_zero(&thread->budget, MT_CALL_TRAFFIC)))
        return NULL;
    mt_occupy(thread, caller);
    return thread;
}

MT_INLINE enum mt_quick mt_quick_leave(struct mt_thread *thread, enum mt_quick result)
{
    mt_signal_fence();
    mt_self.ready = thread;
    return result;
}

/* On a miss, the general path need not look again. */
MT_INLINE const struct mt_memo_entry *
mt_quick_find(struct mt_thread *thread, const struct mt_caller *caller, enum mt_kind kind)
{
    const struct mt_memo_entry *entry =
        mt_memo_find(&thread->memo, caller, thread->scope | mt_context(kind, 0));

    if (mt_unlikely(!entry))
        thread->missed = true;
    else
        mt_attribute_check(thread, caller, entry->answer);
    return entry;
}

MT_INLINE enum mt_quick mt_quick_copy(const struct mt_caller *caller, uint64_t size)
{
    struct mt_thread *thread = size < mt_settings.quick_copy_below ? mt_quick_enter(caller) : NULL;

    if (mt_unlikely(!thread))
        return MT_QUICK_DECLINED;
    if (size >= MT_SMALL_BELOW)
        __builtin_unreachable();

    const struct mt_memo_entry *entry = mt_quick_find(thread, caller, MT_KIND_COPY);
    if (mt_unlikely(!entry))
        return mt_quick_leave(thread, MT_QUICK_DECLINED);
    mt_update_calls(thread, entry->answer, MT_KIND_COPY, size, (struct mt_weight){ 1, size });
    return mt_quick_leave(thread, MT_QUICK_DONE);
}

/* A NULL block is declined. `cell` may be NULL, or gets the id of the block's. */
MT_INLINE enum mt_quick mt_quick_alloc(const struct mt_caller *caller, const void *block,
                                       uint64_t size, uint32_t *cell)
{
    if (mt_unlikely(size >= mt_settings.quick_below))
        return MT_QUICK_DECLINED;
    if (size >= MT_SMALL_BELOW)
        __builtin_unreachable();

    uint32_t *record = mt_blocks_vacancy(&mt_heap_blocks, (uintptr_t)block, size);
    struct mt_thread *thread = mt_likely(record) ? mt_quick_enter(caller) : NULL;
    if (mt_unlikely(!thread))
        return MT_QUICK_DECLINED;

    const struct mt_memo_entry *entry = mt_quick_find(thread, caller, MT_KIND_HEAP);
    if (mt_unlikely(!entry))
        return mt_quick_leave(thread, MT_QUICK_DECLINED);
    if (cell)
        *cell = entry->answer_id;
    mt_self.last_block = block;
    MT_STORE(*record, mt_entry_of((uintptr_t)block, (struct mt_block){ size, entry->answer_id }));
    mt_update_alloc(thread, entry->answer, size, (struct mt_weight){ 1, size });
    return mt_unlikely(thread->leaving) ? MT_QUICK_UNFINISHED
                                        : mt_quick_leave(thread, MT_QUICK_DONE);
}

/* Only while mt_settings.quick_below is not 0. A resize passes `old`, to get the record. */
MT_INLINE enum mt_quick mt_quick_free(const struct mt_caller *caller, const void *block,
                                      struct mt_block *old)
{
    uint32_t *record = mt_blocks_common_entry(&mt_heap_blocks, (uintptr_t)block);

    if (mt_unlikely(!record))
        return MT_QUICK_DECLINED;

    const uint32_t entry = MT_LOAD(*record);
    const struct mt_block freed = mt_entry_block(entry);
    if (mt_unlikely(!mt_entry_is_for(entry, (uintptr_t)block) ||
                    mt_cell_owner(freed.cell) != mt_self.ready))
        return MT_QUICK_DECLINED;

    struct mt_thread *thread = mt_quick_enter(caller);
    if (mt_unlikely(!thread))
        return MT_QUICK_DECLINED;
    if (old)
        *old = freed;
    MT_STORE(*record, 0);
    mt_update_free(thread, mt_cell(freed.cell), (struct mt_weight){ 1, freed.size },
                   !old && block == mt_self.last_block);
    return mt_unlikely(thread->leaving) ? MT_QUICK_UNFINISHED
                                        : mt_quick_leave(thread, MT_QUICK_DONE);
}

#endif
