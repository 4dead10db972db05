#include "libmtrack/count/gauges.h"

#include "libmtrack/count/threads.h"

#include <sys/single_threaded.h>

_Alignas(MT_CACHE_LINE) int64_t mt_published[MT_GAUGE_LIMIT];
_Alignas(MT_CACHE_LINE) struct mt_peak mt_peak = { .number = 1 };
uint32_t mt_gauge_count = MT_GAUGE_NO_SITE + 1;

static uint64_t maxima[MT_GAUGE_LIMIT]; /* under the lock */

/* Whichever way the bytes move, a reader in between finds too few, not too many. */
int64_t mt_gauge_publish(struct mt_share *share, uint32_t gauge, int64_t pending)
{
    const int64_t kept = MT_GAUGE_SLACK / 2;

    if (pending > kept)
        MT_STORE(share->pending, kept);
    const int64_t published = MT_ADD_SHARED(mt_published[gauge], pending - kept);
    MT_STORE(share->pending, kept);
    return published + kept;
}

void mt_peak_mark(int64_t level)
{
    MT_STORE(mt_peak.bytes, level);
    if (__libc_single_threaded) {
        mt_peak.next_above = level;
        mt_peak.number++;
        return;
    }
    const bool alone = MT_LOAD(mt_threads_running) <= 1;
    MT_STORE(mt_peak.next_above, level + (alone ? 0 : MT_MIN(level / 256, MT_GAUGE_SLACK / 4)));
    MT_ADD_SHARED(mt_peak.number, 1);
}

void mt_gauges_flush(const struct mt_vector *shares)
{
    struct mt_share *share = shares->items;
    const size_t count = MT_MIN(shares->bytes / sizeof *share, MT_LOAD(mt_gauge_count));

    for (size_t gauge = 0; gauge < count; gauge++)
        if (share[gauge].pending)
            MT_ADD_SHARED(mt_published[gauge], MT_SWAP(share[gauge].pending, 0));
}

uint32_t mt_gauge_new_locked(void)
{
    if (mt_gauge_count == MT_GAUGE_LIMIT)
        return MT_GAUGE_NO_SITE;
    mt_memory_account_locked(MT_PART_COUNTERS, sizeof *mt_published + sizeof *maxima);
    return MT_ADD_SHARED(mt_gauge_count, 1) - 1;
}

static struct mt_share *share_of(const struct mt_thread *thread, uint32_t gauge)
{
    struct mt_share *shares = thread->shares.items;

    return gauge < thread->shares.bytes / sizeof *shares ? &shares[gauge] : NULL;
}

uint64_t mt_gauge_level_locked(uint32_t gauge)
{
    int64_t level = MT_LOAD(mt_published[gauge]);

    for (const struct mt_thread *thread = mt_threads; thread; thread = thread->next) {
        const struct mt_share *share = share_of(thread, gauge);

        level += share ? MT_LOAD(share->pending) : 0;
    }
    return (uint64_t)MT_MAX(level, 0);
}

uint64_t mt_gauge_collect_locked(uint32_t gauge)
{
    uint64_t highest = 0;

    for (const struct mt_thread *thread = mt_threads; thread; thread = thread->next) {
        struct mt_share *share = share_of(thread, gauge);
        const uint64_t high = share && MT_LOAD(share->high) ? (uint64_t)MT_SWAP(share->high, 0) : 0;

        highest = MT_MAX(highest, high);
    }
    mt_gauge_max_locked(gauge, highest);
    return highest;
}

uint64_t mt_gauge_max_locked(uint32_t gauge, uint64_t live)
{
    if (live > maxima[gauge])
        maxima[gauge] = live;
    return maxima[gauge];
}

void mt_gauges_reset_locked(void)
{
    for (uint32_t gauge = 0; gauge < mt_gauge_count; gauge++) {
        mt_gauge_collect_locked(gauge);
        maxima[gauge] = mt_gauge_level_locked(gauge);
    }
    mt_peak_mark((int64_t)maxima[MT_GAUGE_PROCESS]);
}

void mt_gauges_forked_locked(void)
{
    for (uint32_t gauge = 0; gauge < mt_gauge_count; gauge++) { /* copies only the pages in use */
        if (mt_published[gauge])
            mt_published[gauge] = 0;
        if (maxima[gauge])
            maxima[gauge] = 0;
    }
    mt_peak = (struct mt_peak){ .number = 1 };
}
