/*
 * Gauges: live bytes with a maximum, for the process, each category and each site.
 *
 *     live == published + the sum of every thread's pending,    0 <= pending < MT_GAUGE_SLACK
 *
 * A thread writes only its own share, and publishes when its pending leaves that range. It takes
 * published + its own pending for the level, and keeps the highest. That is exact with one thread,
 * never too high, and too low by less than MT_GAUGE_SLACK for each other running thread.
 */
#ifndef MT_COUNT_GAUGES_H
#define MT_COUNT_GAUGES_H

#include "libmtrack/base/memory.h"

enum {
    MT_GAUGE_SLACK = 64 * 1024,
    MT_GAUGE_PROCESS = 0, /* a category's gauge is its id */
    MT_GAUGE_NO_SITE = 1024,
    MT_GAUGE_LIMIT = 1 << 18,
};

struct mt_share {
    int64_t pending; /* written by its thread */
    int64_t high;    /* raised by its thread; taken and zeroed by the lock's holder */
};

/*
 * The process's peaks are numbered. A counter saves its value when it is first touched under a new
 * number, so "at the peak" costs nothing when the peak rises.
 */
struct mt_peak {
    int64_t bytes;
    int64_t next_above; /* with several threads, a little above `bytes`: this line is shared */
    uint32_t number;
};

extern int64_t mt_published[MT_GAUGE_LIMIT] MT_HIDDEN;
extern struct mt_peak mt_peak MT_HIDDEN;
extern uint32_t mt_gauge_count; /* under the lock */

/* Publishes what a new `pending` has beyond the middle of its range. Returns the level. */
MT_APART int64_t mt_gauge_publish(struct mt_share *share, uint32_t gauge, int64_t pending);

/* Adds a block, and returns the level. */
MT_INLINE int64_t mt_gauge_raise(struct mt_share *shares, uint32_t gauge, int64_t bytes)
{
    struct mt_share *share = &shares[gauge];
    const int64_t pending = share->pending + bytes;
    int64_t level = MT_LOAD(mt_published[gauge]) + pending;

    if (mt_likely(pending < MT_GAUGE_SLACK))
        MT_STORE(share->pending, pending);
    else
        level = mt_gauge_publish(share, gauge, pending);
    level = MT_MAX(level, bytes);
    if (level > MT_LOAD(share->high))
        MT_STORE(share->high, level);
    return level;
}

MT_INLINE void mt_gauge_lower(struct mt_share *shares, uint32_t gauge, int64_t bytes)
{
    const int64_t pending = shares[gauge].pending - bytes;

    if (mt_likely(pending >= 0))
        MT_STORE(shares[gauge].pending, pending);
    else
        mt_gauge_publish(&shares[gauge], gauge, pending);
}

void mt_peak_mark(int64_t level);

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
