/* --format prometheus. Every label has a bounded number of values; the rest add up as "(other)". */
#include "tools/common/strings.h"
#include "tools/report/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_VALUES = 20,
};

struct family {
    const char *name; /* a counter if it ends in _total, else a gauge */
    enum mt_metric metric;
    const char *help;
};

static const struct family TOTALS[] = {
    { "allocations_total", MT_ALLOCS, "Heap blocks allocated." },
    { "allocated_bytes_total", MT_ALLOC_BYTES, "Heap bytes allocated." },
    { "frees_total", MT_FREES, "Heap blocks freed." },
    { "live_blocks", MT_LIVE_BLOCKS, "Heap blocks not yet freed." },
    { "live_bytes", MT_LIVE_BYTES, "Heap bytes not yet freed." },
    { "peak_bytes", MT_MAX_BYTES, "The largest heap peak of one process." },
    { "reallocs_total", MT_REALLOCS, "Blocks resized." },
    { "realloc_moved_bytes_total", MT_MOVED_BYTES, "Bytes that realloc moved." },
    { "copies_total", MT_COPIES, "Calls of copy functions." },
    { "copied_bytes_total", MT_COPY_BYTES, "Bytes copied." },
    { "mapped_bytes", MT_MAPPED_BYTES, "Anonymous memory that the program has mapped itself." },
    { "pool_live_bytes", MT_POOL_LIVE_BYTES, "Live bytes that the program's pools announced." },
    { "failed_allocations_total", MT_FAILED, "Allocations that returned no block." },
};

/* Gauges, since a function's figure can move into and out of "(other)". */
static const struct family FUNCTIONS[] = {
    { "function_live_bytes", MT_LIVE_BYTES, "Live heap bytes by allocating function." },
    { "function_at_peak_bytes", MT_AT_PEAK_BYTES, "Heap bytes held at the peak, by function." },
    { "function_allocated_bytes", MT_ALLOC_BYTES, "Heap bytes allocated so far, by function." },
    { "function_copied_bytes", MT_COPY_BYTES, "Bytes copied so far, by function or label." },
};

struct series {
    const char *labels;
    uint64_t value;
};

struct writer {
    FILE *out;
    const char *program; /* the label that every series has */
    size_t top;
    MT_LIST(struct series) series;
    struct mt_index index;
};

static const char *label(const char *key, const char *value)
{
    const char *text = mt_printable(value);
    char *escaped = mt_zeroed(2 * strlen(text) + 1, 1);

    for (char *at = escaped; *text; *at++ = *text++)
        if (*text == '\\' || *text == '"')
            *at++ = '\\';
    const char *result = mt_format(",%s=\"%s\"", key, escaped);
    free(escaped);
    return result;
}

static void add(struct writer *writer, const char *labels, uint64_t value)
{
    const uint32_t number = MT_NUMBER(&writer->index, (uintptr_t)mt_string(labels));

    if (number == writer->series.count)
        MT_APPEND(writer->series, (struct series){ labels, 0 });
    writer->series.at[number].value = mt_sum(writer->series.at[number].value, value);
}

static int largest_first(const void *a, const void *b, void *context)
{
    (void)context;
    return mt_order(((const struct series *)b)->value, ((const struct series *)a)->value);
}

static void write_series(const struct writer *writer, const char *name, struct series series)
{
    (void)fprintf(writer->out, "mtrack_%s{%s%s} %" PRIu64 "\n", name, writer->program,
                  series.labels, series.value);
}

/* Writes the series added so far. `other` labels the sum of those left out; NULL drops them. */
static void flush(struct writer *writer, const char *name, const char *help, const char *other)
{
    const char *suffix = strrchr(name, '_');
    uint64_t rest = 0;

    MT_SORT(writer->series, largest_first, NULL);
    if (writer->series.count)
        (void)fprintf(writer->out, "# HELP mtrack_%s %s\n# TYPE mtrack_%s %s\n", name, help, name,
                      suffix && strcmp(suffix, "_total") == 0 ? "counter" : "gauge");
    for (size_t i = 0, written = 0; i < writer->series.count; i++) {
        const struct series series = writer->series.at[i];

        if (series.labels != other && written++ < writer->top)
            write_series(writer, name, series);
        else
            rest = mt_sum(rest, series.value);
    }
    if (other && rest)
        write_series(writer, name, (struct series){ other, rest });
    writer->series.count = 0;
    mt_index_free(&writer->index);
}

static void write_one(struct writer *writer, const char *name, const char *help, uint64_t value)
{
    add(writer, "", value);
    flush(writer, name, help, NULL);
}

static void write_categories(struct writer *writer, const struct mt_profile *profile)
{
    static const struct {
        const char *name;
        size_t offset;
        bool adds_up;
        const char *help;
    } FAMILIES[] = {
        { "category_live_bytes", offsetof(struct mt_category, live_bytes), true,
          "Live heap bytes by category." },
        { "category_average_bytes", offsetof(struct mt_category, avg_bytes), true,
          "Average live bytes over the last 64 ticks." },
        { "category_max_bytes", offsetof(struct mt_category, max_bytes), false,
          "The most that the category has held." },
        { "category_recent_max_bytes", offsetof(struct mt_category, recent_max_bytes), false,
          "The most that the category has held since the previous dump." },
    };

    for (size_t i = 0; i < MT_COUNT(FAMILIES); i++) {
        for (size_t j = 0; j < profile->categories.count; j++) {
            const struct mt_category *category = &profile->categories.at[j];
            uint64_t value;

            memcpy(&value, (const char *)category + FAMILIES[i].offset, sizeof value);
            add(writer, label("category", category->name), value);
        }
        flush(writer, FAMILIES[i].name, FAMILIES[i].help,
              FAMILIES[i].adds_up ? label("category", "(other)") : NULL);
    }
}

static const char *function_labels(const char *function, const char *module)
{
    return mt_format("%s%s", label("function", function), label("module", module));
}

static void write_functions(struct writer *writer, struct mt_report *report)
{
    const struct mt_table_of_rows *table = mt_report_table(report, MT_GROUP_FUNCTION);
    const char *other = function_labels("(other)", "");

    for (size_t i = 0; i < MT_COUNT(FUNCTIONS); i++) {
        const struct mt_row **rows = mt_table_rank(report, table, FUNCTIONS[i].metric);

        for (size_t j = 0; rows[j]; j++) {
            const struct mt_module *module = rows[j]->site.module;

            add(writer,
                j < writer->top ? function_labels(rows[j]->name, module ? module->name : "")
                                : other,
                rows[j]->figures[MT_SIDE_NOW][FUNCTIONS[i].metric]);
        }
        free((void *)rows);
        flush(writer, FUNCTIONS[i].name, FUNCTIONS[i].help, other);
    }
}

void mt_write_prometheus(struct mt_report *report, FILE *out)
{
    const struct mt_profile *profile = report->profiles[MT_SIDE_NOW];
    struct writer writer = {
        .out = out,
        .program = label("program", profile->processes.at[0].name) + 1,
        .top = report->options->top ? report->options->top : DEFAULT_VALUES,
    };

    for (size_t i = 0; i < MT_COUNT(TOTALS); i++)
        write_one(&writer, TOTALS[i].name, TOTALS[i].help, profile->totals[TOTALS[i].metric]);
    write_one(&writer, "processes", "Process images in the profile.", profile->processes.count);
    write_one(&writer, "sample_bytes", "Mean bytes between samples; 1 if the figures are exact.",
              profile->sample_bytes);
    for (size_t i = 0; i < profile->processes.count; i++)
        add(&writer, "", profile->processes.at[i].facts.rss_bytes);
    flush(&writer, "resident_bytes", "Resident memory when the dumps were written.", NULL);
    for (size_t i = 0; i < profile->processes.count; i++)
        add(&writer, "", profile->processes.at[i].own_bytes);
    flush(&writer, "own_bytes", "The memory of mtrack itself.", NULL);
    for (size_t i = 0; i < profile->gaps.list.count; i++)
        add(&writer, label("kind", profile->gaps.list.at[i].name), profile->gaps.list.at[i].value);
    flush(&writer, "gaps_total", "What could not be attributed, by kind.",
          label("kind", "(other)"));
    write_categories(&writer, profile);
    write_functions(&writer, report);
    free(writer.series.at);
}
