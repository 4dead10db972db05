/*
 * What depends on time: each category's average, and the timeline. Everything needs the lock.
 *
 * Wrapped calls look at the clock before they change a counter, so the level found then has held
 * since the last look, however long ago that was. No timer is needed, and idle time counts right.
 */
#ifndef MT_COUNT_HISTORY_H
#define MT_COUNT_HISTORY_H

#include "libmtrack/base/compiler.h"

enum {
    MT_WINDOW_TICKS = 64,
    /* Then neighbours merge, keeping the higher, and points last twice as long. */
    MT_POINT_LIMIT = 128,
};

/* A category's; that of category 0 is the whole heap's. */
struct mt_series {
    uint64_t recent_max;
    /* Bytes * ms in each tick, in a ring. Floating point would raise the host's exceptions. */
    __uint128_t areas[MT_WINDOW_TICKS + 1];
    uint64_t highs[MT_POINT_LIMIT];
};

struct mt_rss {
    uint64_t bytes;
    uint64_t peak_bytes;
    uint64_t file_bytes;
};

struct mt_history {
    uint64_t start_ms;
    uint64_t elapsed_ms;
    uint64_t point_ms;
    struct mt_rss rss;
    uint64_t rss_ms;   /* when it was read */
    uint64_t rss_held; /* the heap and mappings then */
    uint64_t mapped_highs[MT_POINT_LIMIT];
    uint64_t rss_highs[MT_POINT_LIMIT];
};

extern struct mt_history mt_history;

/* Forgets everything. */
void mt_history_start_locked(uint64_t now_ms);

/* Books the time up to now. `settle` also gathers every maximum, and reads the RSS. */
void mt_history_advance_locked(uint64_t now_ms, bool settle);

/* Gathers one category's maximum. */
void mt_history_gather_locked(uint32_t category);

/* NULL for a category that has never held anything. */
const struct mt_series *mt_history_series(uint32_t category);

uint64_t mt_history_average_locked(uint32_t category);

/* Starts a new period for every `recent_max`. */
void mt_history_restart_recent_locked(void);

#endif
