/*
 * Sampling. A call of s bytes is kept with probability min(1, s / N), and then stands for 1 /
 * probability calls. That is unbiased whatever the sizes and their order. Exact mode is the case in
 * which no call is small enough to need a draw.
 *
 * Most calls are far smaller than N, and only count down. One of each MT_SAMPLE_GROUP of them, at a
 * random place in the group, gets a draw whose odds are that many times better.
 */
#ifndef MT_COUNT_SAMPLE_H
#define MT_COUNT_SAMPLE_H

#include "libmtrack/base/self.h"
#include "libmtrack/settings.h"

enum {
    MT_FILTER_BITS = 15,
    MT_SAMPLE_GROUP = 256,
};

struct mt_weight {
    uint64_t count; /* in units of mt_settings.count_unit */
    uint64_t bytes;
};

/* How many sampled live blocks hash to each place, so that most frees need look no further. */
extern uint8_t mt_sample_filter[1 << MT_FILTER_BITS] MT_HIDDEN;

/* A new stream of random numbers for the process; threads branch off it. */
void mt_sample_seed(uint64_t seed);

/* `change` is 1 or -1. A place that fills up stays full. */
void mt_sample_note_block(const void *block, int32_t change);

/* For a small call. Once false, it stays so until mt_sample_draw has drawn for one. */
MT_INLINE bool mt_sample_skips(void)
{
    return --mt_self.skips >= 0;
}

bool mt_sample_draw_by_chance(uint64_t size);

MT_INLINE bool mt_sample_draw(uint64_t size)
{
    return mt_likely(size >= mt_settings.sample_below) || mt_sample_draw_by_chance(size);
}

MT_INLINE struct mt_weight mt_sample_weigh(uint64_t size)
{
    const uint64_t mean = mt_settings.sample_below;

    if (mt_likely(size >= mean))
        return (struct mt_weight){ mt_settings.count_unit, size };
    if (size == 0)
        return (struct mt_weight){ mean * mt_settings.count_unit, 0 };
    return (struct mt_weight){ (mean * mt_settings.count_unit + size / 2) / size, mean };
}

/* A counter's value in calls. */
MT_INLINE uint64_t mt_sample_calls(uint64_t count)
{
    return (count + mt_settings.count_unit / 2) / mt_settings.count_unit;
}

MT_INLINE uint8_t *mt_sample_place(const void *block)
{
    const uintptr_t granule = (uintptr_t)block / 16; /* neighbours share a line of the filter */

    return &mt_sample_filter[(granule ^ granule >> MT_FILTER_BITS) % MT_LENGTH(mt_sample_filter)];
}

/* Whether the block is sure to be one that sampling left out. */
MT_INLINE bool mt_sample_lacks(const void *block)
{
    return mt_settings.sample_below && mt_likely(!MT_LOAD(*mt_sample_place(block)));
}

#endif
