#include "libmtrack/count/gauges.h"

#include "libmtrack/count/threads.h"

enum {
    /* Bytes are published in such steps, so a block of two that comes and goes soon needs none. */
    PUBLISHED_STEP = MT_PENDING_LIMIT / 3,
};

_Alignas(MT_CACHE_LINE) int64_t mt_published[MT_GAUGE_LIMIT] MT_SPARSE;
_Alignas(MT_CACHE_LINE) struct mt_peak mt_peak = { .number = 1 };
uint32_t mt_gauge_count = MT_GAUGE_NO_SITE + 1;

static uint64_t maxima[MT_GAUGE_LIMIT] MT_SPARSE; /* under the lock */

/* Returns the sum. Without other threads it need only be safe from signal handlers. */
static int64_t add_published(uint32_t gauge, int64_t bytes)
{
    if (!__libc_single_threaded)
        return MT_ADD_SHARED(mt_published[gauge], bytes);
    mt_add((uint64_t *)&mt_published[gauge], (uint64_t)bytes);
    return MT_LOAD(mt_published[gauge]);
}

/* Whichever way the bytes move, a reader in between finds too few, not too many. */
void mt_gauge_publish(struct mt_share *shares, uint32_t gauge)
{
    struct mt_share *share = &shares[gauge];
    const int64_t pending = share->pending;

    if (pending >= 0 && pending < MT_PENDING_LIMIT)
        return;

    const int64_t kept = (pending < 0 ? 0 : MT_PENDING_LIMIT - PUBLISHED_STEP) +
                         (int64_t)((uint64_t)pending % PUBLISHED_STEP);
    if (pending > kept)
        MT_STORE(share->pending, kept);

    const int64_t published = add_published(gauge, pending - kept);
    const int64_t room = MT_LOAD(share->high) - MT_MAX(published, 0);
    MT_STORE(share->pending, kept);
    MT_STORE(share->ceiling, MT_MIN(room, MT_PENDING_LIMIT - 1));
}

static size_t gauges_in(const struct mt_vector *shares)
{
    return MT_MIN(shares->bytes / sizeof(struct mt_share), MT_LOAD(mt_gauge_count));
}

void mt_gauges_recheck_locked(const struct mt_vector *shares)
{
    struct mt_share *share = shares->items;

    for (size_t left = gauges_in(shares); left > 0; left--, share++)
        if (MT_LOAD(share->ceiling))
            MT_STORE(share->ceiling, 0);
}

void mt_gauges_flush(const struct mt_vector *shares)
{
    struct mt_share *share = shares->items;

    for (size_t gauge = 0, count = gauges_in(shares); gauge < count; gauge++, share++) {
        if (share->pending)
            MT_ADD_SHARED(mt_published[gauge], MT_SWAP(share->pending, 0));
        if (MT_LOAD(share->ceiling))
            MT_STORE(share->ceiling, 0);
    }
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

        if (!share || !MT_LOAD(share->high))
            continue;

        const uint64_t high = (uint64_t)MT_SWAP(share->high, 0);
        MT_STORE(share->ceiling, 0);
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
