/* The changes that a call makes to its thread's counters. The quick and general paths share them.
 */
#ifndef MT_COUNT_UPDATE_H
#define MT_COUNT_UPDATE_H

#include "libmtrack/count/sample.h"
#include "libmtrack/count/threads.h"

/* A table, as counting leading zeros takes some processors eight operations. */
extern const uint8_t mt_small_buckets[MT_SMALL_BELOW] MT_HIDDEN;

/* Any call's weight, in its cell. */
MT_INLINE void mt_update_cell(struct mt_target target, enum mt_flow flow, struct mt_weight weight,
                              bool temporary)
{
    mt_cell_save_peak(target.cell);
    if (mt_likely(weight.count == 1 && mt_cell_has_room(target.cell, flow, weight.bytes)))
        mt_cell_add(target.cell, flow, weight.bytes, temporary);
    else
        mt_cell_add_wide(target.id, flow, weight.count, weight.bytes, temporary);
}

MT_INLINE void mt_update_calls(struct mt_thread *thread, enum mt_kind kind, uint64_t size,
                               struct mt_weight weight)
{
    const uint32_t bucket =
        size < MT_SMALL_BELOW ? mt_small_buckets[size] : 64 - (uint32_t)__builtin_clzll(size);

    mt_add(&thread->tally.sizes[kind][bucket], weight.count);
    mt_add(&thread->tally.bytes[kind], weight.bytes);
}

/* Left for the end of the call, so that the quick path need keep nothing across one. */
MT_INLINE void mt_update_publish_later(struct mt_thread *thread, const struct mt_gauges *gauges)
{
    thread->leaving |= MT_LEAVE_PUBLISH;
    thread->due = *gauges;
}

MT_INLINE void mt_update_raise(struct mt_thread *thread, const struct mt_gauges *gauges,
                               int64_t bytes)
{
    struct mt_share *shares = thread->shares.items;

    if (mt_gauge_raise(shares, gauges->site, bytes, false))
        mt_update_publish_later(thread, gauges);
    if (mt_gauge_raise(shares, gauges->category, bytes, false))
        mt_update_publish_later(thread, gauges);
    if (mt_gauge_raise(shares, MT_GAUGE_PROCESS, bytes, true))
        mt_update_publish_later(thread, gauges);
}

MT_INLINE void mt_update_lower(struct mt_thread *thread, const struct mt_gauges *gauges,
                               int64_t bytes)
{
    struct mt_share *shares = thread->shares.items;

    if (mt_gauge_lower(shares, gauges->site, bytes))
        mt_update_publish_later(thread, gauges);
    if (mt_gauge_lower(shares, gauges->category, bytes))
        mt_update_publish_later(thread, gauges);
    if (mt_gauge_lower(shares, MT_GAUGE_PROCESS, bytes))
        mt_update_publish_later(thread, gauges);
}

/* The rest of an allocation, after its cell. */
MT_INLINE void mt_update_alloc(struct mt_thread *thread, const struct mt_cell *cell, uint64_t size,
                               struct mt_weight weight)
{
    mt_update_calls(thread, MT_KIND_HEAP, size, weight);
    mt_update_raise(thread, &cell->gauges, (int64_t)weight.bytes);
}

/* And of a free by the cell's owner. */
MT_INLINE void mt_update_free(struct mt_thread *thread, const struct mt_cell *cell,
                              struct mt_weight weight)
{
    mt_add(&thread->tally.frees, weight.count);
    mt_add(&thread->tally.freed_bytes, weight.bytes);
    mt_update_lower(thread, &cell->gauges, (int64_t)weight.bytes);
}

/* What a resize adds to its free and its allocation. It stands for `count` of them. */
MT_INLINE void mt_update_resize(struct mt_thread *thread, struct mt_extra *extra, uint64_t old,
                                uint64_t size, bool moved, uint64_t count)
{
    const enum mt_outcome outcome = size < old ? MT_REALLOC_SHRUNK
                                    : moved    ? MT_REALLOC_MOVED
                                               : MT_REALLOC_IN_PLACE;
    const uint64_t moved_bytes = moved * MT_MIN(old, size);
    const uint64_t grown_bytes = size - MT_MIN(old, size);

    mt_add(&extra->reallocs, count);
    mt_add(&extra->moved_bytes, count == 1 ? moved_bytes : mt_sample_calls(moved_bytes * count));
    mt_add(&extra->grown_bytes, count == 1 ? grown_bytes : mt_sample_calls(grown_bytes * count));
    mt_add(&thread->tally.reallocs[outcome], count);
}

#endif
