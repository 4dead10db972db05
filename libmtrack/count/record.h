/*
 * The general path by which a wrapper reports a call. All of it keeps errno, is async-signal-safe,
 * and may be called in any state of the thread once mt_process_start_locked has run.
 *
 * `caller` is the wrapper's MT_CALLER. `began` is mt_timer_start() from before the real call.
 */
#ifndef MT_COUNT_RECORD_H
#define MT_COUNT_RECORD_H

#include "libmtrack/base/sys.h"
#include "libmtrack/count/blocks.h"
#include "libmtrack/count/mappings.h"
#include "libmtrack/count/sample.h"
#include "libmtrack/dump/format.h"

extern struct mt_blocks mt_heap_blocks MT_HIDDEN;

MT_INLINE uint64_t mt_timer_start(void)
{
    return mt_unlikely(mt_settings.timing) ? mt_clock_ns(CLOCK_MONOTONIC) : 0;
}

void mt_record_drawn_alloc(const struct mt_caller *caller, const void *block, uint64_t size,
                           uint64_t began);
void mt_record_drawn_copy(const struct mt_caller *caller, uint64_t size, uint64_t began);
struct mt_block mt_record_held_free(const struct mt_caller *caller, const void *block);

/* Looks at the clock, for a call that is not recorded but may be the one to find a dump due. */
MT_SLOW void mt_record_poll(void);

MT_INLINE bool mt_record_draw(uint64_t size)
{
    if (mt_sample_draw(size))
        return true;
    if (mt_unlikely(mt_settings.interval_ms))
        mt_record_poll();
    return false;
}

/* Each returns true if the call is left out, and there is nothing more to do for it. */
MT_INLINE bool mt_record_skips_copy(uint64_t size)
{
    return mt_first(size < mt_settings.skips_copies_below) && mt_likely(mt_sample_skips());
}

MT_INLINE bool mt_record_skips_alloc(uint64_t size)
{
    if (!mt_likely(size < mt_settings.skips_below))
        return false;
    mt_self.last_block = NULL;
    return mt_likely(mt_sample_skips());
}

MT_INLINE void mt_record_alloc(const struct mt_caller *caller, const void *block, uint64_t size,
                               uint64_t began)
{
    mt_self.last_block = block;
    if (mt_record_draw(size))
        mt_record_drawn_alloc(caller, block, size, began);
    mt_keep_frame();
}

MT_INLINE void mt_record_copy(const struct mt_caller *caller, uint64_t size, uint64_t began)
{
    if (mt_likely(mt_settings.copies) && mt_record_draw(size))
        mt_record_drawn_copy(caller, size, began);
    mt_keep_frame();
}

/* Before the real call. `block` is not NULL. Returns its record, which has no cell if unknown. */
MT_INLINE struct mt_block mt_record_free(const struct mt_caller *caller, const void *block)
{
    if (mt_sample_lacks(block))
        return (struct mt_block){ 0 };
    return mt_record_held_free(caller, block);
}

/* After the real call, if `began` is not 0. */
MT_SLOW void mt_record_free_time(struct mt_block freed, uint64_t began);

/* A resize is begun before the real call, and then either ended or, if that failed, undone. */
struct mt_resize {
    const void *block;
    struct mt_block old;
    uint64_t began;
};

struct mt_resize mt_record_resize_begin(const struct mt_caller *caller, const void *block);
void mt_record_resize_end(const struct mt_caller *caller, const struct mt_resize *resize,
                          const void *block, uint64_t size);
void mt_record_resize_undo(const struct mt_resize *resize);

MT_SLOW void mt_record_failure(const struct mt_caller *caller, enum mt_failure cause);

void mt_record_labelled_copy(const struct mt_caller *caller, const char *label, uint64_t size);

void mt_record_pool_alloc(const struct mt_caller *caller, const void *block, uint64_t size);
void mt_record_pool_free(const void *block);

/* `pages` matters to MT_MAP_SET and MT_MAP_PROTECT. Returns what the first page was. */
enum mt_pages mt_record_map(const struct mt_caller *caller, enum mt_map_change change,
                            const void *start, uint64_t size, enum mt_pages pages);

#endif
