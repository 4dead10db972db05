/*
 * Sampling. A call of s bytes is kept with probability min(1, s / N), by a draw of its own, and
 * then stands for 1 / probability calls. That is unbiased whatever the sizes and their order.
 * Exact mode is the case in which no call is small enough to need a draw.
 */
#ifndef MT_COUNT_SAMPLE_H
#define MT_COUNT_SAMPLE_H

#include "libmtrack/base/self.h"
#include "libmtrack/settings.h"

enum {
    MT_FILTER_BITS = 15,
};

struct mt_weight {
    uint64_t count; /* in units of mt_settings.count_unit */
    uint64_t bytes;
};

/* How many sampled live blocks hash to each place, so that most frees need look no further. */
extern uint8_t mt_sample_filter[1 << MT_FILTER_BITS] MT_HIDDEN;

/* A new stream of random numbers for the process; threads branch off it. */
void mt_sample_seed(uint64_t seed);
MT_SLOW uint64_t mt_sample_seed_thread(void);

/* `change` is 1 or -1. A place that fills up stays full. */
void mt_sample_note_block(const void *block, int32_t change);

/* The thread's next draw is settled in advance. An unseeded thread's is always in favour. */
MT_INLINE bool mt_sample_would_draw(uint64_t size)
{
    return (uint64_t)(((unsigned __int128)mt_self.random * mt_settings.sample_below) >> 64) <
           size + !size;
}

MT_INLINE void mt_sample_advance(void)
{
    mt_self.random = mt_self.random * 0xd1342543de82ef95U + 1;
}

MT_INLINE bool mt_sample_draw(uint64_t size)
{
    if (mt_likely(size >= mt_settings.sample_below))
        return true;
    if (mt_unlikely(!mt_self.random))
        mt_self.random = mt_sample_seed_thread();

    const bool drawn = mt_sample_would_draw(size);
    mt_sample_advance();
    return drawn;
}

/* Makes the draw only if it goes against the call, and returns whether it did. */
MT_INLINE bool mt_sample_passes(uint64_t size)
{
    if (mt_sample_would_draw(size))
        return false;
    mt_sample_advance();
    return true;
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
    return &mt_sample_filter[mt_hash((uintptr_t)block) >> (64 - MT_FILTER_BITS)];
}

MT_INLINE bool mt_sample_may_hold(const void *block)
{
    return mt_likely(!mt_settings.sample_below) || MT_LOAD(*mt_sample_place(block));
}

#endif
