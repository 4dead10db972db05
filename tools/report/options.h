/* The command line. */
#ifndef MT_REPORT_OPTIONS_H
#define MT_REPORT_OPTIONS_H

#include "tools/report/code.h"
#include "tools/report/metrics.h"

enum mt_status {
    MT_STATUS_OK,
    MT_STATUS_LIMIT,
    MT_STATUS_BAD_INPUT,
};

enum mt_group {
    MT_GROUP_SITE,
    MT_GROUP_FUNCTION,
    MT_GROUP_FILE,
    MT_GROUP_MODULE,
    MT_GROUP_CATEGORY,
    MT_GROUP_THREAD,
    MT_GROUPS,
};

extern const char *const mt_group_names[MT_GROUPS];

struct mt_limit {
    const char *text; /* as typed */
    enum mt_metric metric;
    enum {
        MT_LIMIT_VALUE,
        MT_LIMIT_GROWTH,
        MT_LIMIT_PERCENT
    } form;
    long double amount;
};

struct mt_words {
    const char **at;
    size_t count;
    size_t capacity;
};

struct mt_options {
    struct mt_words paths[MT_SIDES];
    const struct mt_format *format;
    const char *output;    /* NULL for stdout */
    enum mt_metric metric; /* --sort and --metric; MT_METRIC_COUNT if not given */
    enum mt_group group;
    bool one_table; /* --sort or --group was given */
    bool stacks;
    bool all;
    size_t top; /* 0 if not given */
    struct mt_words filters, excludes, categories, threads, processes, suppression_files;
    MT_LIST(struct mt_limit) limits;
};

/* Fills in the search paths and wrappers of `code` too. Exits after --help and on bad usage. */
void mt_options_parse(struct mt_options *options, struct mt_code_map *code, int argc, char **argv);

#endif
