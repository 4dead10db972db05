#include "tools/report/metrics.h"

#include "tools/common/strings.h"

#include <string.h>

const struct mt_metric_info mt_metrics[MT_METRIC_COUNT] = {
    [MT_MAX_BYTES] = { "max_bytes", "own max", MT_KIND_HEAP, MT_COUNTER_at_peak_bytes,
                       MT_UNIT_BYTES },
#define X(id, key, kind, counter, unit, title)                                                     \
    [MT_##id] = { #key, title, kind, MT_COUNTER_##counter, MT_UNIT_##unit },
    MT_METRICS(X)
#undef X
};

const char *mt_metric_total_key(enum mt_metric metric)
{
    return metric == MT_MAX_BYTES ? "peak_bytes" : mt_metrics[metric].key;
}

enum mt_metric mt_metric_find(const char *key)
{
    enum mt_metric metric = 0;

    while (metric < MT_METRIC_COUNT && strcmp(key, mt_metrics[metric].key) != 0 &&
           strcmp(key, mt_metric_total_key(metric)) != 0)
        metric++;
    return metric;
}

const char *mt_metric_format(enum mt_metric metric, uint64_t value)
{
    if (mt_metrics[metric].unit == MT_UNIT_TIME)
        return mt_format_time(value);
    return mt_metrics[metric].unit == MT_UNIT_BYTES ? mt_format_bytes(value)
                                                    : mt_format_count(value);
}

const char *mt_metric_format_change(enum mt_metric metric, uint64_t now, uint64_t base)
{
    if (now == base)
        return "0";
    return mt_format("%c%s", now > base ? '+' : '-',
                     mt_metric_format(metric, now > base ? now - base : base - now));
}

uint64_t mt_bucket_start(uint32_t bucket)
{
    return bucket && bucket < MT_SIZE_BUCKETS ? UINT64_C(1) << (bucket - 1) : 0;
}
