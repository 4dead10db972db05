/* Frees that are counted beside a cell, because the thread that makes them may not own it. */
#ifndef MT_COUNT_REMOTE_H
#define MT_COUNT_REMOTE_H

#include "libmtrack/count/entry.h"
#include "libmtrack/count/update.h"

/* The site's gauge, if this thread can have a share in it. Otherwise `change` is published now. */
MT_INLINE uint32_t mt_remote_site(struct mt_thread *thread, uint32_t site, int64_t change)
{
    if (mt_likely(mt_gauge_fit(&thread->shares, site)))
        return site;
    MT_ADD_SHARED(mt_published[site], change);
    return MT_GAUGE_NO_SITE;
}

/* Counts a free beside another thread's cell. Returns the cell's gauges, as in mt_remote. */
MT_INLINE uint32_t mt_remote_add(const struct mt_thread *thread, uint32_t id,
                                 struct mt_weight weight)
{
    struct mt_remote *remote = mt_cell_remote(id);
    const uint32_t peak = MT_LOAD(mt_peak.number);
    uint32_t gauges = remote ? MT_LOAD(remote->gauges) : 0;

    if (mt_unlikely(!gauges)) {
        gauges = mt_cell(id)->gauges.site * MT_GAUGE_NO_SITE + mt_cell(id)->gauges.category;
        if (!remote)
            return gauges;
        MT_STORE(remote->gauges, gauges);
    }
    if (MT_LOAD(remote->peak) != peak) {
        const uint64_t freed = mt_frees_bytes(&remote->frees);

        if (MT_SWAP(remote->peak, peak) != peak)
            MT_STORE(remote->at_peak, freed);
    }
    mt_frees_add(&remote->frees, thread, weight.count, weight.bytes);
    return gauges;
}

/* Counts the free of a heap block, or with a `sign` of -1 takes it back. */
MT_INLINE void mt_remote_count(struct mt_thread *thread, uint32_t cell, struct mt_weight weight,
                               int64_t sign)
{
    if (cell < mt_first_cell)
        return;

    const struct mt_weight change = { weight.count * (uint64_t)sign,
                                      weight.bytes * (uint64_t)sign };
    struct mt_thread *owner = mt_cell_owner(cell);
    const uint32_t both = mt_remote_add(thread, cell, change);
    const struct mt_gauges gauges = {
        mt_remote_site(thread, both / MT_GAUGE_NO_SITE, -(int64_t)change.bytes),
        both % MT_GAUGE_NO_SITE,
    };

    mt_frees_add(&owner->remote_frees, thread, change.count, change.bytes);
    mt_publish_due(thread);
    if (sign > 0)
        mt_update_lower(thread, &gauges, (int64_t)weight.bytes);
    else
        mt_update_raise(thread, &gauges, (int64_t)weight.bytes);
    mt_publish_due(thread);
}

/* The same, weighed as sampling has it. */
void mt_remote_free(struct mt_thread *thread, struct mt_block block);

/* Takes back a free that was counted in either way. */
void mt_remote_take_back(struct mt_thread *thread, struct mt_block block);

/* A pool block's, which belongs to no gauge. */
void mt_remote_pool_free(struct mt_block block);

#endif
