/* The one model that every output is written from. Strings are valid UTF-8, but not printable. */
#ifndef MT_REPORT_REPORT_H
#define MT_REPORT_REPORT_H

#include "tools/report/options.h"
#include "tools/report/profile.h"

#include <stdio.h>

/* The program's own code in a stack. Any pointer may be NULL. */
struct mt_site {
    const char *function; /* or a copy's label */
    const char *file;
    uint32_t line;
    const struct mt_module *module;
    uint64_t address;   /* without a function: the offset in the module, or 0 */
    const char *caller; /* without a function: the nearest caller that has a name */
    const char *via;    /* the outermost function that was looked through */
};

enum mt_max {
    MT_MAX_NONE, /* the row has no maximum, or only a part of one */
    MT_MAX_EXACT,
    MT_MAX_AT_LEAST,
};

struct mt_row {
    const char *name;    /* for people; see also mt_row_place() */
    struct mt_site site; /* the fields that all of the row's samples share */
    uint64_t figures[MT_SIDES][MT_METRIC_COUNT];
    enum mt_max max[MT_SIDES];
    uint32_t first[MT_SIDES]; /* the row's part of the table's members */
    uint32_t count[MT_SIDES];
};

struct mt_table_of_rows {
    MT_LIST(struct mt_row) rows; /* ranked by --sort; without it by peak, bytes, then copies */
    uint32_t *members[MT_SIDES]; /* numbers of samples, row after row */
};

/* The samples of a row that have the same stack. */
struct mt_stack {
    uint32_t node;
    uint32_t frames;
    uint64_t figures[MT_SIDES][MT_METRIC_COUNT];
};

struct mt_finding {
    const char *kind; /* small_steps, temporary or growing */
    const struct mt_row *row;
    const char *evidence; /* a sentence or two, without the site's name */
};

struct mt_suppression {
    const char *pattern;
    uint64_t blocks;
    uint64_t bytes;
};

/* The largest process's resident memory when it was dumped. */
struct mt_rss_part {
    const char *key;
    const char *title;
    uint64_t bytes;       /* the parts add up to the RSS */
    uint64_t asked_bytes; /* more, if some of it cannot be resident */
};

enum {
    MT_BLAMED_SITES = 5,
    MT_FAILURE_ROWS = 1000,
};

/* Failed allocations with one stack and one cause. */
struct mt_failure_row {
    const struct mt_row *row;
    const struct mt_sample *sample;
    uint64_t count;
};

struct mt_verdict {
    const struct mt_limit *limit;
    uint64_t value;
    uint64_t allowed;
    bool broken;
    enum mt_metric site_metric;
    const struct mt_row *sites[MT_BLAMED_SITES + 1]; /* those responsible, then NULL */
};

struct mt_report {
    const struct mt_options *options;
    struct mt_code_map *code;
    struct mt_inputs *inputs;              /* one for each side */
    struct mt_profile *profiles[MT_SIDES]; /* [MT_SIDE_BASE] is NULL without --diff */
    MT_LIST(struct mt_site) sites;
    struct mt_table_of_rows *tables[MT_GROUPS]; /* use mt_report_table() */
    MT_LIST(struct mt_failure_row) failures;    /* the most frequent first */
    MT_LIST(struct mt_finding) findings;
    MT_LIST(struct mt_suppression) suppressions;
    MT_LIST(struct mt_verdict) verdicts; /* one for each --limit */
    MT_LIST(struct mt_rss_part) rss;     /* empty if RSS is unknown */
    MT_LIST(const char *) notices;       /* what a reader must know to trust the figures */
    const char *advice;                  /* when most memory is outside the heap; else NULL */
    struct mt_site_cache *site_cache;
};

/* Every output is one of these. It need not check `out` for errors: the caller does. */
typedef void mt_writer(struct mt_report *report, FILE *out);

mt_writer mt_write_text, mt_write_markdown, mt_write_json, mt_write_html, mt_write_pprof,
    mt_write_collapsed, mt_write_prometheus, mt_write_packed;

/* Made on first use. In a diff, MT_GROUP_SITE rows are whole functions, since lines move. */
const struct mt_table_of_rows *mt_report_table(struct mt_report *report, enum mt_group group);

/* file:line without the folder. */
const char *mt_source_place(const char *file, uint32_t line);

/* "KEY=VALUE is broken: ..." or "... holds: ...", and what one of its sites added. */
const char *mt_verdict_words(const struct mt_verdict *verdict);
const char *mt_verdict_figure(const struct mt_verdict *verdict, const struct mt_row *row);

/* file:line, or the module and nearest named caller, or "". */
const char *mt_row_place(const struct mt_row *row);

/* The figure, or in a diff the size of its change: what rows and stacks are ranked by. */
uint64_t mt_weight(const struct mt_report *report, const uint64_t (*figures)[MT_METRIC_COUNT],
                   enum mt_metric metric);

/* The rows with any weight, heaviest first, then NULL. The caller frees the array. */
const struct mt_row **mt_table_rank(const struct mt_report *report,
                                    const struct mt_table_of_rows *table, enum mt_metric metric);

/* The row's sample with most of a figure; NULL if the row has none on that side. */
const struct mt_sample *mt_row_heaviest(const struct mt_report *report,
                                        const struct mt_table_of_rows *table,
                                        const struct mt_row *row, enum mt_side side,
                                        enum mt_metric metric);

/* A row's distinct stacks, heaviest first. The caller frees them. */
struct mt_stack *mt_row_stacks(const struct mt_report *report, const struct mt_table_of_rows *table,
                               const struct mt_row *row, enum mt_metric metric, size_t *count);

/* An upper bound on the standard error of an estimate of `bytes`; 0 in an exact profile. */
uint64_t mt_standard_error(const struct mt_profile *profile, uint64_t bytes);

#endif
