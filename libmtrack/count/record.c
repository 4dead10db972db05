/* Heap blocks, pool blocks and copies. Mappings are in record_mappings.c. */
#include "libmtrack/count/record.h"

#include "libmtrack/count/attribute.h"
#include "libmtrack/count/gaps.h"
#include "libmtrack/count/labels.h"
#include "libmtrack/count/quick.h"
#include "libmtrack/count/remote.h"

struct mt_blocks mt_heap_blocks MT_SPARSE;
static struct mt_blocks pool_blocks MT_SPARSE;

const uint8_t mt_small_buckets[MT_SMALL_BELOW] = {
    [1] = 1,         [2 ... 3] = 2,    [4 ... 7] = 3,     [8 ... 15] = 4,    [16 ... 31] = 5,
    [32 ... 63] = 6, [64 ... 127] = 7, [128 ... 255] = 8, [256 ... 511] = 9,
};

MT_INLINE uint64_t time_since(uint64_t began)
{
    return mt_unlikely(began) ? mt_clock_ns(CLOCK_MONOTONIC) - began : 0;
}

MT_SLOW static void count_time(struct mt_thread *thread, uint32_t cell, enum mt_kind kind,
                               uint64_t size, uint64_t ns)
{
    const uint64_t weighed = mt_sample_calls(ns * mt_sample_weigh(size).count);
    struct mt_extra *extra = mt_cell_extra(cell);

    mt_add(&thread->tally.time_ns[kind], weighed);
    if (extra)
        MT_ADD_SHARED(extra->time_ns, weighed);
}

/* Drops the record, and returns it with no cell if the block is unknown. */
MT_INLINE struct mt_block release(const struct mt_caller *caller, const void *address,
                                  bool resizing)
{
    const struct mt_block block = mt_blocks_take(&mt_heap_blocks, (uintptr_t)address);

    if (mt_unlikely(!block.cell)) {
        if (!mt_settings.sample_below && !mt_self.inside && !mt_is_foreign(caller))
            mt_gap(MT_GAP_UNKNOWN_FREE);
        return block;
    }
    if (mt_unlikely(mt_settings.sample_below))
        mt_sample_note_block(address, -1);

    struct mt_thread *thread = mt_enter(caller);
    if (mt_unlikely(!thread))
        return block;
    mt_spend(thread, block.size);
    if (mt_likely(mt_cell_owner(block.cell) == thread)) {
        const struct mt_target target = { mt_cell(block.cell), block.cell };
        const struct mt_weight weight = mt_sample_weigh(block.size);

        mt_update_cell(target, MT_FLOW_FREED, weight, !resizing && address == mt_self.last_block);
        mt_update_free(thread, target.cell, weight);
    } else {
        mt_remote_free(thread, block);
    }
    mt_leave(thread);
    return block;
}

/* Returns false if the block cannot be followed, so that the caller must count it as freed. */
MT_INLINE bool file(struct mt_thread *thread, const void *address, struct mt_block block)
{
    struct mt_block stale;

    if (mt_unlikely(mt_settings.sample_below))
        mt_sample_note_block(address, 1);
    if (!mt_blocks_put(&mt_heap_blocks, (uintptr_t)address, block, &stale)) {
        mt_gap(MT_GAP_UNTRACKED_BLOCK);
        return false;
    }
    if (mt_unlikely(stale.cell >= mt_first_cell)) {
        mt_gap(MT_GAP_MISSED_FREE);
        mt_remote_free(thread, stale);
    }
    return true;
}

MT_INLINE void count_alloc(struct mt_thread *thread, struct mt_target target, const void *address,
                           uint64_t size, uint64_t ns)
{
    const struct mt_block block = { size, target.id };
    const struct mt_weight weight = mt_sample_weigh(size);
    const bool filed = mt_likely(target.id) && file(thread, address, block);

    if (mt_unlikely(!target.cell))
        return;
    mt_update_cell(target, MT_FLOW_MADE, weight, false);
    mt_update_alloc(thread, target.cell, size, weight);
    if (mt_unlikely(!filed))
        mt_remote_free(thread, block);
    if (mt_unlikely(ns))
        count_time(thread, target.id, MT_KIND_HEAP, size, ns);
}

void mt_record_drawn_alloc(const struct mt_caller *caller, const void *block, uint64_t size,
                           uint64_t began)
{
    const uint64_t ns = time_since(began);
    struct mt_thread *thread = mt_enter(caller);

    if (mt_unlikely(!thread))
        return;
    mt_spend(thread, size);
    count_alloc(thread, mt_attribute(thread, caller, mt_context(MT_KIND_HEAP, 0)), block, size, ns);
    mt_leave(thread);
}

struct mt_block mt_record_held_free(const struct mt_caller *caller, const void *block)
{
    return release(caller, block, false);
}

void mt_record_free_time(struct mt_block freed, uint64_t began)
{
    const uint64_t ns = time_since(began);
    struct mt_thread *thread = freed.cell >= mt_first_cell ? mt_enter(&ns) : NULL;

    if (thread) {
        count_time(thread, freed.cell, MT_KIND_HEAP, freed.size, ns);
        mt_leave(thread);
    }
}

struct mt_resize mt_record_resize_begin(const struct mt_caller *caller, const void *block)
{
    struct mt_resize resize = { .block = block };

    if (!mt_quick_free_elsewhere(block, &resize.old) && !mt_sample_lacks(block))
        resize.old = release(caller, block, true);
    resize.began = mt_timer_start();
    return resize;
}

/* A resize is weighed as its old block was: that is the draw by which its old size is known. */
void mt_record_resize_end(const struct mt_caller *caller, const struct mt_resize *resize,
                          const void *block, uint64_t size)
{
    if (mt_quick_alloc_elsewhere(caller, block, size, resize))
        return;

    const uint64_t ns = time_since(resize->began);
    const bool counts = resize->old.cell || !mt_settings.sample_below;
    const bool drawn = mt_record_draw(size);
    struct mt_thread *thread = counts || drawn ? mt_enter(caller) : NULL;

    mt_self.last_block = block;
    if (!thread)
        return;
    mt_spend(thread, size);

    const struct mt_target target = mt_attribute(thread, caller, mt_context(MT_KIND_HEAP, 0));
    if (drawn)
        count_alloc(thread, target, block, size, ns);

    struct mt_extra *extra = counts && target.cell ? mt_cell_extra(target.id) : NULL;
    if (extra)
        mt_update_resize(thread, extra, resize->old.size, size, block != resize->block,
                         mt_sample_weigh(resize->old.size).count);
    mt_leave(thread);
}

void mt_record_resize_undo(const struct mt_resize *resize)
{
    struct mt_thread *thread = resize->old.cell ? mt_enter(resize) : NULL;

    if (!thread)
        return;
    if (file(thread, resize->block, resize->old))
        mt_remote_take_back(thread, resize->old);
    mt_leave(thread);
}

MT_INLINE void count_copy(const struct mt_caller *caller, uint32_t label, uint64_t size,
                          uint64_t ns)
{
    struct mt_thread *thread = mt_enter(caller);

    if (mt_unlikely(!thread))
        return;
    mt_spend(thread, 0);

    const struct mt_target target = mt_attribute(thread, caller, mt_context(MT_KIND_COPY, label));
    if (mt_likely(target.cell)) {
        const struct mt_weight weight = mt_sample_weigh(size);

        mt_update_cell(target, MT_FLOW_MADE, weight, false);
        mt_update_calls(thread, MT_KIND_COPY, size, weight);
        if (mt_unlikely(ns))
            count_time(thread, target.id, MT_KIND_COPY, size, ns);
    }
    mt_leave(thread);
}

void mt_record_drawn_copy(const struct mt_caller *caller, uint64_t size, uint64_t began)
{
    count_copy(caller, 0, size, time_since(began));
}

void mt_record_labelled_copy(const struct mt_caller *caller, const char *label, uint64_t size)
{
    if (mt_settings.copies && mt_record_draw(size))
        count_copy(caller, label ? mt_labels_add(&mt_copy_labels, label) : 0, size, 0);
}

void mt_record_poll(void)
{
    struct mt_thread *thread = mt_enter(__builtin_frame_address(0));

    if (thread) {
        mt_spend(thread, 0);
        mt_leave(thread);
    }
}

/* Counts one call, unsampled. Returns the id of its cell, as in mt_target. */
static uint32_t count_plain_call(const struct mt_caller *caller, uint32_t context, uint64_t size)
{
    struct mt_thread *thread = mt_enter(caller);

    if (!thread)
        return 0;

    const struct mt_target target = mt_attribute(thread, caller, context);
    if (target.cell)
        mt_update_cell(target, MT_FLOW_MADE, (struct mt_weight){ 1, size }, false);
    mt_leave(thread);
    return target.id;
}

void mt_record_failure(const struct mt_caller *caller, enum mt_failure cause)
{
    count_plain_call(caller, mt_context(MT_KIND_FAILURE, cause), 0);
}

void mt_record_pool_alloc(const struct mt_caller *caller, const void *address, uint64_t size)
{
    const struct mt_block block = { size,
                                    count_plain_call(caller, mt_context(MT_KIND_POOL, 0), size) };
    struct mt_block stale;

    if (!block.cell)
        return;
    /* An address that is handed out again ends its old block, in whichever tier that is. */
    mt_remote_pool_free(mt_blocks_take(&pool_blocks, (uintptr_t)address));
    if (!mt_blocks_put(&pool_blocks, (uintptr_t)address, block, &stale)) {
        mt_gap(MT_GAP_UNTRACKED_BLOCK);
        stale = block;
    }
    mt_remote_pool_free(stale);
}

void mt_record_pool_free(const void *address)
{
    const struct mt_block block = mt_blocks_take(&pool_blocks, (uintptr_t)address);

    if (!block.cell)
        mt_gap(MT_GAP_UNKNOWN_FREE);
    mt_remote_pool_free(block);
}
