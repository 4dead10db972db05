/* The changes that a call makes to its thread's counters. The quick and general paths share them.
 */
#ifndef MT_COUNT_UPDATE_H
#define MT_COUNT_UPDATE_H

#include "libmtrack/count/sample.h"
#include "libmtrack/count/threads.h"

/* A table, as counting leading zeros takes some processors eight operations. */
extern const uint8_t mt_small_buckets[MT_SMALL_BELOW] MT_HIDDEN;

MT_INLINE void mt_update_calls(struct mt_thread *thread, struct mt_cell *cell, enum mt_kind kind,
                               uint64_t size, struct mt_weight weight)
{
    const uint32_t bucket =
        size < MT_SMALL_BELOW ? mt_small_buckets[size] : 64 - (uint32_t)__builtin_clzll(size);

    mt_add(&cell->calls, weight.count);
    mt_add(&cell->bytes, weight.bytes);
    mt_add(&thread->tally.sizes[kind][bucket], weight.count);
    mt_add(&thread->tally.bytes[kind], weight.bytes);
}

/* Before any change to a cell's live bytes. */
MT_INLINE void mt_update_at_peak(struct mt_cell *cell)
{
    const uint32_t peak = MT_LOAD(mt_peak.number);

    if (cell->peak != peak) {
        MT_STORE(cell->at_peak, cell->bytes - cell->freed_bytes);
        MT_STORE(cell->peak, peak);
    }
}

/* Left for the end of the call, so that the quick path calls nothing. */
MT_INLINE void mt_update_publish_later(struct mt_thread *thread, uint32_t site, uint32_t category)
{
    thread->leaving |= MT_LEAVE_PUBLISH;
    thread->due_site = site;
    thread->due_category = category;
}

MT_INLINE void mt_update_raise(struct mt_thread *thread, uint64_t site, uint64_t category,
                               int64_t bytes)
{
    struct mt_share *shares = thread->shares.items;

    if (mt_gauge_raise(shares, site, bytes, false))
        mt_update_publish_later(thread, (uint32_t)site, (uint32_t)category);
    if (mt_gauge_raise(shares, category, bytes, false))
        mt_update_publish_later(thread, (uint32_t)site, (uint32_t)category);
    if (mt_gauge_raise(shares, MT_GAUGE_PROCESS, bytes, true))
        mt_update_publish_later(thread, (uint32_t)site, (uint32_t)category);
}

MT_INLINE void mt_update_lower(struct mt_thread *thread, uint64_t site, uint64_t category,
                               int64_t bytes)
{
    struct mt_share *shares = thread->shares.items;

    if (mt_gauge_lower(shares, site, bytes))
        mt_update_publish_later(thread, (uint32_t)site, (uint32_t)category);
    if (mt_gauge_lower(shares, category, bytes))
        mt_update_publish_later(thread, (uint32_t)site, (uint32_t)category);
    if (mt_gauge_lower(shares, MT_GAUGE_PROCESS, bytes))
        mt_update_publish_later(thread, (uint32_t)site, (uint32_t)category);
}

MT_INLINE void mt_update_alloc(struct mt_thread *thread, struct mt_cell *cell, uint64_t size,
                               struct mt_weight weight)
{
    mt_update_at_peak(cell);
    mt_update_calls(thread, cell, MT_KIND_HEAP, size, weight);
    mt_update_raise(thread, cell->site, mt_cell_category(cell), (int64_t)weight.bytes);
}

/* For the cell's owner. */
MT_INLINE void mt_update_free(struct mt_thread *thread, struct mt_cell *cell,
                              struct mt_weight weight, bool temporary)
{
    mt_update_at_peak(cell);
    mt_add(&cell->frees, weight.count);
    mt_add(&cell->freed_bytes, weight.bytes);
    mt_add(&cell->temporary, weight.count * temporary);
    mt_add(&thread->tally.frees, weight.count);
    mt_add(&thread->tally.freed_bytes, weight.bytes);
    mt_update_lower(thread, cell->site, mt_cell_category(cell), (int64_t)weight.bytes);
}

#endif
