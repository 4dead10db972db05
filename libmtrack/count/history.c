#include "libmtrack/count/history.h"

#include "libmtrack/base/sys.h"
#include "libmtrack/base/text.h"
#include "libmtrack/count/labels.h"
#include "libmtrack/count/mappings.h"
#include "libmtrack/settings.h"

#include <string.h>

enum {
    FIRST_POINT_MS = 16,
    RING = MT_WINDOW_TICKS + 1,
    /* The RSS is read again after such a change, as a part of itself, or at such an age. */
    RSS_CHANGE_PART = 8,
    RSS_AGE_PART = 4, /* of the run */
    RSS_OLDEST_MS = 500,
};

struct mt_history mt_history;

static struct mt_series *all_series[MT_CATEGORY_LIMIT] MT_SPARSE;

const struct mt_series *mt_history_series(uint32_t category)
{
    return all_series[category];
}

/* NULL without memory. */
static struct mt_series *series_for(uint32_t category)
{
    if (!all_series[category])
        all_series[category] = mt_memory_take_locked(MT_PART_CATEGORIES, sizeof(struct mt_series));
    return all_series[category];
}

void mt_history_start_locked(uint64_t now_ms)
{
    mt_history = (struct mt_history){ .start_ms = now_ms, .point_ms = FIRST_POINT_MS };
    for (uint32_t category = 0; category <= mt_categories.count; category++)
        if (all_series[category])
            *all_series[category] = (struct mt_series){ 0 };
}

static uint64_t status_bytes(const char *status, const char *key)
{
    const char *at = strstr(status, key);

    if (!at)
        return 0;
    at += strlen(key);
    at += strspn(at, " \t");
    return mt_parse_number(&at, 10) * 1024;
}

static struct mt_rss read_rss(void)
{
    char status[8192];

    mt_sys_read_file("/proc/thread-self/status", status, sizeof status);
    return (struct mt_rss){ status_bytes(status, "\nVmRSS:"), status_bytes(status, "\nVmHWM:"),
                            status_bytes(status, "\nRssFile:") };
}

/* A reading costs as much as thousands of calls, so it waits until there may be news. */
static bool is_rss_due(uint64_t to_ms, uint64_t held)
{
    const uint64_t change = MT_MAX(held, mt_history.rss_held) - MT_MIN(held, mt_history.rss_held);

    return change >= mt_history.rss.bytes / RSS_CHANGE_PART ||
           to_ms - mt_history.rss_ms >= MT_MIN(to_ms / RSS_AGE_PART, (uint64_t)RSS_OLDEST_MS);
}

static void add_area(struct mt_series *series, uint64_t level, uint64_t from_ms, uint64_t to_ms)
{
    const uint64_t tick_ms = mt_settings.tick_ms;
    const uint64_t first = from_ms / tick_ms;
    const uint64_t last = to_ms / tick_ms;

    for (uint64_t tick = last - MT_MIN(last - first, (uint64_t)MT_WINDOW_TICKS); tick <= last;
         tick++) {
        const uint64_t ms = MT_MIN(to_ms, (tick + 1) * tick_ms) - MT_MAX(from_ms, tick * tick_ms);

        if (tick > first)
            series->areas[tick % RING] = 0;
        series->areas[tick % RING] += (__uint128_t)level * ms;
    }
}

uint64_t mt_history_average_locked(uint32_t category)
{
    const struct mt_series *series = all_series[category];
    const uint64_t tick_ms = mt_settings.tick_ms;
    const uint64_t now = mt_history.elapsed_ms;
    const uint64_t window_ms = MT_MIN(now, MT_WINDOW_TICKS * tick_ms);
    __uint128_t area = 0;

    if (!series || now == 0)
        return mt_gauge_level_locked(category);
    for (uint32_t i = 0; i < RING; i++)
        area += series->areas[i];
    /* The window has slid out of the oldest tick by as much as it has into the newest. */
    area -= series->areas[(now / tick_ms + 1) % RING] * (now % tick_ms) / tick_ms;
    return (uint64_t)((area + window_ms / 2) / window_ms);
}

static void halve(uint64_t highs[static MT_POINT_LIMIT])
{
    for (size_t i = 0; i < MT_POINT_LIMIT; i++)
        highs[i] = 2 * i < MT_POINT_LIMIT ? MT_MAX(highs[2 * i], highs[2 * i + 1]) : 0;
}

static void widen_points(void)
{
    for (uint32_t category = 0; category <= mt_categories.count; category++)
        if (all_series[category])
            halve(all_series[category]->highs);
    halve(mt_history.mapped_highs);
    halve(mt_history.rss_highs);
    mt_history.point_ms *= 2;
}

/* `high` was reached before the last look at the clock, and `level` has held since. */
static void plot(uint64_t highs[static MT_POINT_LIMIT], uint64_t high, uint64_t level,
                 uint64_t to_ms)
{
    const uint64_t first = mt_history.elapsed_ms / mt_history.point_ms;

    highs[first] = MT_MAX(highs[first], high);
    for (uint64_t point = first; point <= to_ms / mt_history.point_ms; point++)
        highs[point] = MT_MAX(highs[point], level);
}

static void note_levels(struct mt_series *series, uint64_t high, uint64_t level, uint64_t to_ms)
{
    plot(series->highs, high, level, to_ms);
    series->recent_max = MT_MAX(series->recent_max, MT_MAX(high, level));
}

void mt_history_gather_locked(uint32_t category)
{
    const uint64_t high = mt_gauge_collect_locked(category);
    struct mt_series *series = high ? series_for(category) : NULL;

    if (series)
        note_levels(series, high, 0, mt_history.elapsed_ms);
}

static void plot_rss(uint64_t to_ms, bool afresh)
{
    const uint64_t held = mt_gauge_level_locked(MT_GAUGE_PROCESS) + mt_mapped.bytes;
    const uint64_t old_peak = mt_history.rss.peak_bytes;

    if (afresh || is_rss_due(to_ms, held)) {
        mt_history.rss = read_rss();
        mt_history.rss_ms = to_ms;
        mt_history.rss_held = held;
    }
    plot(mt_history.rss_highs, mt_history.rss.peak_bytes > old_peak ? mt_history.rss.peak_bytes : 0,
         mt_history.rss.bytes, to_ms);
}

void mt_history_advance_locked(uint64_t now_ms, bool settle)
{
    const uint64_t from_ms = mt_history.elapsed_ms;
    const uint64_t to_ms = MT_MAX(now_ms, mt_history.start_ms + from_ms) - mt_history.start_ms;
    const bool gathers = settle || to_ms / mt_history.point_ms != from_ms / mt_history.point_ms;

    while (to_ms / mt_history.point_ms >= MT_POINT_LIMIT)
        widen_points();
    for (uint32_t category = 0; category <= mt_categories.count; category++) {
        if (gathers)
            mt_history_gather_locked(category);

        const uint64_t level = mt_gauge_level_locked(category);
        struct mt_series *series = level ? series_for(category) : all_series[category];
        if (!series)
            continue;
        add_area(series, level, from_ms, to_ms);
        note_levels(series, 0, level, to_ms);
    }
    if (gathers) {
        plot(mt_history.mapped_highs, mt_mapped.high, mt_mapped.bytes, to_ms);
        mt_mapped.high = 0;
        plot_rss(to_ms, settle);
    }
    mt_history.elapsed_ms = to_ms;
}

void mt_history_restart_recent_locked(void)
{
    for (uint32_t category = 0; category <= mt_categories.count; category++)
        if (all_series[category])
            all_series[category]->recent_max = mt_gauge_level_locked(category);
}
