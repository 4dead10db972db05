/*
 * A profile: the newest dump of each process image, added up. Its size follows the number of
 * distinct stacks, not the number of files. No figure is above INT64_MAX.
 */
#ifndef MT_REPORT_PROFILE_H
#define MT_REPORT_PROFILE_H

#include "tools/report/code.h"
#include "tools/report/metrics.h"

/* What one stack did, of one kind, in one category and thread. */
struct mt_sample {
    uint32_t node;
    uint16_t frames; /* how many of the stack's innermost frames to show */
    uint8_t kind;    /* enum mt_kind */
    uint32_t site;   /* into the report's sites */
    uint32_t gauge;  /* into the profile's gauges; 0 if there is no maximum */
    const char *category;
    const char *thread;
    const char *detail; /* a copy's label, a failure's cause, or NULL */
    uint64_t counters[MT_COUNTER_COUNT];
};

/* Not for MT_MAX_BYTES. */
static inline uint64_t mt_sample_figure(const struct mt_sample *sample, enum mt_metric metric)
{
    const struct mt_metric_info *info = &mt_metrics[metric];

    return info->kind == sample->kind || info->kind == MT_KINDS ? sample->counters[info->counter]
                                                                : 0;
}

/* A maximum that a process kept for some samples together. */
struct mt_gauge {
    uint64_t max_bytes;
    uint32_t same_as; /* itself once the profile is loaded, if any sample refers to it */
    bool partial;     /* a filter removed some of the samples */
    bool merged;      /* the largest of several */
};

struct mt_process {
    struct mt_dump_process facts; /* its numbers; the texts are below */
    const char *name;
    const char *command;
    const char *allocator;
    const char *path; /* of the dump */
    uint64_t totals[MT_METRIC_COUNT];
    uint64_t own_bytes; /* mtrack's */
    uint64_t own_max_bytes;
    uint64_t dump_time_ns;
    uint32_t dumps; /* how many of this image were given */
};

struct mt_thread {
    struct mt_dump_thread facts;
    const char *name;
    const char *label; /* as samples have it */
    uint64_t pid;
};

/* Over several processes the two maxima are the largest, and the other figures are sums. */
struct mt_category {
    const char *name;
    uint64_t live_bytes;
    uint64_t avg_bytes;
    uint64_t max_bytes;
    uint64_t recent_max_bytes;
    uint32_t processes;
};

/* A named count: a kind of gap, an outcome of realloc, or a part of mtrack's own memory. */
struct mt_tally {
    const char *name;
    uint64_t value;   /* the sum */
    uint64_t largest; /* for parts: the largest maximum */
};

struct mt_tallies {
    MT_LIST(struct mt_tally) list;
    struct mt_index index;
};

struct mt_rule {
    const char *category;
    const char *glob;
    bool matched; /* in any process */
};

/* A category's highest value in one point of the timeline. */
struct mt_level {
    uint32_t point;
    const char *category;
    uint64_t bytes;
};

/* What a stack held in one of several dumps of a process. They come by process, then by step. */
struct mt_holding {
    uint32_t process;
    uint32_t step; /* 0 in the oldest dump */
    uint32_t node;
    uint64_t live_bytes;
};

struct mt_profile {
    MT_LIST(struct mt_sample) samples;
    MT_LIST(struct mt_gauge) gauges;
    MT_LIST(struct mt_process) processes; /* by start time; never empty */
    MT_LIST(struct mt_thread) threads;
    MT_LIST(struct mt_category) categories;
    MT_LIST(struct mt_rule) rules;
    MT_LIST(struct mt_holding) holdings;
    struct mt_tallies gaps, reallocs, parts;
    uint64_t sizes[2][MT_SIZE_BUCKETS]; /* by MT_KIND_HEAP and MT_KIND_COPY */

    /* Of the samples that the filters left. [MT_MAX_BYTES] is the largest peak of a process. */
    uint64_t totals[MT_METRIC_COUNT];
    uint64_t sample_bytes;    /* the largest; above 1, heap and copy figures are estimates */
    uint64_t max_slack_bytes; /* the largest */

    /* The process with the most heap and mappings at its peak, and its timeline. */
    uint32_t largest;
    MT_LIST(struct mt_dump_point) points;
    MT_LIST(struct mt_level) levels;

    struct mt_edges sample_index;  /* by node and variant */
    struct mt_index variant_index; /* all else that tells samples apart */
    struct mt_index category_index, rule_index;
};

struct mt_inputs;

/* Returns false, having said why, if a file can no longer be read. */
bool mt_profile_load(struct mt_profile *profile, struct mt_code_map *code, struct mt_inputs *inputs,
                     enum mt_side side);

/* Adds up the samples that are left. */
void mt_profile_total(struct mt_profile *profile);

/* Adds a sample to figures that are indexed by metric. */
void mt_figures_add(uint64_t *figures, const struct mt_sample *sample);

/* Why no process of the profile recorded this figure, or NULL if one did. */
const char *mt_profile_lacks(const struct mt_profile *profile, enum mt_metric metric);

/* Whether the process image was over when it was dumped. */
bool mt_process_ended(const struct mt_process *process);

/* The command without its program's folder, which would crowd out the rest. */
const char *mt_process_title(const struct mt_process *process);

/* exit, exec, death, signal, call, interval or checkpoint. */
const char *mt_process_trigger(const struct mt_process *process);

/* The same for people: "exit 0", "killed by SIGSEGV". */
const char *mt_process_ending(const struct mt_process *process);

#endif
