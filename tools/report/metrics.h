/* The figures that a stack, a row or a whole profile has, under the keys that users know. */
#ifndef MT_REPORT_METRICS_H
#define MT_REPORT_METRICS_H

#include "libmtrack/dump/format.h"

#include <stdbool.h>

/* The counters of a dump's row. What they count depends on the row's kind. */
#define MT_COUNTERS(X)                                                                             \
    X(calls)                                                                                       \
    X(bytes)                                                                                       \
    X(frees)                                                                                       \
    X(live_blocks)                                                                                 \
    X(live_bytes)                                                                                  \
    X(at_peak_bytes)                                                                               \
    X(temporary)                                                                                   \
    X(reallocs)                                                                                    \
    X(realloc_moved_bytes)                                                                         \
    X(realloc_grown_bytes)                                                                         \
    X(time_ns)

enum mt_counter {
#define X(field) MT_COUNTER_##field,
    MT_COUNTERS(X)
#undef X
    MT_COUNTER_COUNT
};

enum mt_unit {
    MT_UNIT_COUNT,
    MT_UNIT_BYTES,
    MT_UNIT_TIME,
};

/* X(id, key, kind of row, counter, unit, column title). A kind of MT_KINDS stands for all. */
#define MT_METRICS(X)                                                                              \
    X(ALLOCS, allocs, MT_KIND_HEAP, calls, COUNT, "allocs")                                        \
    X(ALLOC_BYTES, alloc_bytes, MT_KIND_HEAP, bytes, BYTES, "allocated")                           \
    X(FREES, frees, MT_KIND_HEAP, frees, COUNT, "frees")                                           \
    X(LIVE_BLOCKS, live_blocks, MT_KIND_HEAP, live_blocks, COUNT, "blocks")                        \
    X(LIVE_BYTES, live_bytes, MT_KIND_HEAP, live_bytes, BYTES, "live")                             \
    X(AT_PEAK_BYTES, at_peak_bytes, MT_KIND_HEAP, at_peak_bytes, BYTES, "at peak")                 \
    X(TEMPORARY, temporary, MT_KIND_HEAP, temporary, COUNT, "temporary")                           \
    X(REALLOCS, reallocs, MT_KIND_HEAP, reallocs, COUNT, "reallocs")                               \
    X(MOVED_BYTES, realloc_moved_bytes, MT_KIND_HEAP, realloc_moved_bytes, BYTES, "moved")         \
    X(GROWN_BYTES, realloc_grown_bytes, MT_KIND_HEAP, realloc_grown_bytes, BYTES, "grown")         \
    X(COPIES, copies, MT_KIND_COPY, calls, COUNT, "copies")                                        \
    X(COPY_BYTES, copy_bytes, MT_KIND_COPY, bytes, BYTES, "copied")                                \
    X(MAPPINGS, mappings, MT_KIND_MAPPING, calls, COUNT, "mappings")                               \
    X(MAPPED_TOTAL_BYTES, mapped_total_bytes, MT_KIND_MAPPING, bytes, BYTES, "ever mapped")        \
    X(MAPPED_BYTES, mapped_bytes, MT_KIND_MAPPING, live_bytes, BYTES, "mapped")                    \
    X(POOL_ALLOCS, pool_allocs, MT_KIND_POOL, calls, COUNT, "pool allocs")                         \
    X(POOL_BYTES, pool_bytes, MT_KIND_POOL, bytes, BYTES, "pool bytes")                            \
    X(POOL_LIVE_BYTES, pool_live_bytes, MT_KIND_POOL, live_bytes, BYTES, "pool live")              \
    X(FAILED, failures, MT_KIND_FAILURE, calls, COUNT, "failures")                                 \
    X(TIME_NS, time_ns, MT_KINDS, time_ns, TIME, "time")

enum mt_metric {
#define X(id, key, kind, counter, unit, title) MT_##id,
    MT_METRICS(X)
#undef X
    MT_SUMMED_METRICS,                /* those above add up; the next one does not */
    MT_MAX_BYTES = MT_SUMMED_METRICS, /* a row's own maximum; in totals, the peak */
    MT_METRIC_COUNT,
};

struct mt_metric_info {
    const char *key;
    const char *title;
    enum mt_kind kind;
    enum mt_counter counter;
    enum mt_unit unit;
};

extern const struct mt_metric_info mt_metrics[MT_METRIC_COUNT];

/* The key in `totals`, where the maximum is called peak_bytes. */
const char *mt_metric_total_key(enum mt_metric metric);

/* Takes either key. Returns MT_METRIC_COUNT for an unknown one. */
enum mt_metric mt_metric_find(const char *key);

const char *mt_metric_format(enum mt_metric metric, uint64_t value);

/* The smallest size in a bucket of a histogram; 0 past the last. */
uint64_t mt_bucket_start(uint32_t bucket);

/* now - base, with its sign. */
const char *mt_metric_format_change(enum mt_metric metric, uint64_t now, uint64_t base);

#endif
