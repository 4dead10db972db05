/*
 * Gauges: live bytes with a maximum, for the process, each category and each site.
 *
 *     live == published + the sum of every thread's pending,    0 <= pending < MT_PENDING_LIMIT
 *
 * A thread writes only its own share, and publishes when its pending leaves that range. It takes
 * published + its own pending for the level, and keeps the highest. That is exact with one thread,
 * never too high, and too low by less than MT_GAUGE_SLACK for each running thread.
 */
#ifndef MT_COUNT_GAUGES_H
#define MT_COUNT_GAUGES_H

#include "libmtrack/arch/arch.h"
#include "libmtrack/base/memory.h"

#include <sys/single_threaded.h>

enum {
    MT_GAUGE_SLACK = 64 * 1024,
    MT_PENDING_LIMIT = 48 * 1024, /* the rest of the slack is for marking peaks in steps */
    MT_GAUGE_PROCESS = 0,         /* a category's gauge is its id */
    MT_GAUGE_NO_SITE = 1024,
    MT_GAUGE_LIMIT = 1 << 17,
};

/* A block's, beside the process's. */
struct mt_gauges {
    uint32_t site;
    uint32_t category;
};

/* Written by its thread, except that the lock's holder may zero the last two. */
struct mt_share {
    int64_t pending;
    int64_t ceiling; /* a pending up to this raises no maximum; below MT_PENDING_LIMIT */
    int64_t high;
};

/*
 * The process's peaks are numbered. A counter saves its value when it is first touched under a new
 * number, so "at the peak" costs nothing when the peak rises.
 */
struct mt_peak {
    int64_t bytes;
    int64_t next_above; /* with several threads, a little above `bytes`: this line is shared */
    uint32_t number;
    bool shared; /* several threads are running */
};

extern int64_t mt_published[MT_GAUGE_LIMIT] MT_HIDDEN;
extern struct mt_peak mt_peak MT_HIDDEN;
extern uint32_t mt_gauge_count; /* under the lock */

MT_INLINE void mt_peak_mark(int64_t level)
{
    MT_STORE(mt_peak.bytes, level);
    if (__libc_single_threaded) {
        mt_peak.next_above = level;
        mt_peak.number++;
    } else {
        const int64_t step = MT_MIN(level / 256, MT_GAUGE_SLACK - MT_PENDING_LIMIT);

        MT_STORE(mt_peak.next_above, MT_LOAD(mt_peak.shared) ? level + step : level);
        MT_ADD_SHARED(mt_peak.number, 1);
    }
}

/* Whether a thread's shares reach as far as `gauge`, grown if need be. */
MT_INLINE bool mt_gauge_fit(struct mt_vector *shares, uint32_t gauge)
{
    return mt_vector_fit(shares, MT_PART_THREADS, (gauge + 1UL) * sizeof(struct mt_share));
}

/* Adds a block. Returns whether the share must now be published. */
MT_INLINE bool mt_gauge_raise(struct mt_share *shares, uint64_t gauge, int64_t bytes,
                              bool marks_peak)
{
    struct mt_share *share = &shares[gauge];
    const int64_t pending = share->pending + bytes;

    MT_STORE(share->pending, pending);
    if (mt_likely(!mt_is_above(pending, &share->ceiling)))
        return false;

    const int64_t published = MT_LOAD(mt_published[gauge]);
    const int64_t level = published + pending;
    if (mt_likely(published >= 0 && mt_is_above(level, &share->high))) { /* as a heap grows */
        MT_STORE(share->high, level);
        MT_STORE(share->ceiling, pending);
    } else {
        if (mt_is_above(MT_MAX(level, bytes), &share->high))
            MT_STORE(share->high, MT_MAX(level, bytes));

        const int64_t high = MT_LOAD(share->high);
        MT_STORE(share->ceiling, MT_MIN(pending, high));
    }
    if (marks_peak && mt_is_above(level, &mt_peak.next_above))
        mt_peak_mark(level);
    return mt_unlikely(pending >= MT_PENDING_LIMIT);
}

/* Takes a block away. Returns the same. */
MT_INLINE bool mt_gauge_lower(struct mt_share *shares, uint64_t gauge, int64_t bytes)
{
    return mt_unlikely(mt_subtract_below_zero(&shares[gauge].pending, bytes));
}

/* Brings a pending that has left its range back into it. */
void mt_gauge_publish(struct mt_share *shares, uint32_t gauge);

/* When other threads have ended: makes this one look at the levels again. */
void mt_gauges_recheck_locked(const struct mt_vector *shares);

/* Publishes all that a thread has pending. */
void mt_gauges_flush(const struct mt_vector *shares);

/* A gauge for a site, or MT_GAUGE_NO_SITE. */
uint32_t mt_gauge_new_locked(void);

uint64_t mt_gauge_level_locked(uint32_t gauge);

/* The highest level since the last call for this gauge. */
uint64_t mt_gauge_collect_locked(uint32_t gauge);

/* The highest level collected so far, first raised to `live`. */
uint64_t mt_gauge_max_locked(uint32_t gauge, uint64_t live);

/* Lowers every maximum, and the peak, to what is live. */
void mt_gauges_reset_locked(void);
void mt_gauges_forked_locked(void);

#endif
