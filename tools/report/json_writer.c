/* --format json. Rows and stacks are written one at a time, each on a line of its own. */
#include "tools/report/json.h"
#include "tools/report/progress.h"

#include <stdlib.h>

struct writer {
    struct mt_report *report;
    FILE *out;
    struct mt_index symbol_index;
    MT_LIST(char *) symbols; /* already encoded: most frames are in many stacks */
};

/* Leaves the closing brace to the caller, who may add members first. */
static void open_object(FILE *out, json_t *object)
{
    (void)fputc('{', out);
    (void)json_dumpf(object, out, JSON_EMBED);
    json_decref(object);
}

static void write_frames(struct writer *writer, const struct mt_stack *stack)
{
    struct mt_walk walk = { writer->report->code, stack->node, stack->frames, 0 };
    const char *comma = "";

    for (const struct mt_symbol *symbol; (symbol = mt_walk_next(&walk)); comma = ", ") {
        const uint32_t number = MT_NUMBER(&writer->symbol_index, (uintptr_t)symbol);

        if (number == writer->symbols.count) {
            json_t *object = mt_json_symbol(walk.code, symbol);

            MT_APPEND(writer->symbols, mt_must(json_dumps(object, 0)));
            json_decref(object);
        }
        (void)fputs(comma, writer->out);
        (void)fputs(writer->symbols.at[number], writer->out);
    }
}

static void write_stacks(struct writer *writer, const struct mt_table_of_rows *table,
                         const struct mt_row *row)
{
    const enum mt_metric metric = writer->report->options->metric;
    size_t count;
    struct mt_stack *stacks = mt_row_stacks(
        writer->report, table, row, metric < MT_SUMMED_METRICS ? metric : MT_AT_PEAK_BYTES, &count);

    (void)fputs(", \"stacks\": [", writer->out);
    for (size_t i = 0; i < count; i++) {
        (void)fputs(i ? ",\n    " : "\n    ", writer->out);
        open_object(writer->out, mt_json_stack(writer->report, &stacks[i]));
        (void)fputs(", \"frames\": [", writer->out);
        write_frames(writer, &stacks[i]);
        (void)fputs("]}", writer->out);
    }
    (void)fputc(']', writer->out);
    free(stacks);
}

static void write_table(struct writer *writer, const char *key, enum mt_group group)
{
    const struct mt_options *options = writer->report->options;
    const struct mt_table_of_rows *table = mt_report_table(writer->report, group);
    const size_t count = mt_smaller(table->rows.count, options->top ? options->top : SIZE_MAX);

    (void)fprintf(writer->out, "\"%s\": [", key);
    for (size_t i = 0; i < count && !ferror(writer->out); i++) {
        mt_progress("writing rows", i, count);
        (void)fputs(i ? ",\n  " : "\n  ", writer->out);
        open_object(writer->out, mt_json_row(writer->report, &table->rows.at[i]));
        if (options->stacks)
            write_stacks(writer, table, &table->rows.at[i]);
        (void)fputc('}', writer->out);
    }
    (void)fputc(']', writer->out);
}

void mt_write_json(struct mt_report *report, FILE *out)
{
    struct writer writer = { .report = report, .out = out };
    json_t *summary = mt_json_summary(report);
    const char *key;
    json_t *value;

    (void)fputs("{\n", out);
    json_object_foreach(summary, key, value)
    {
        (void)fprintf(out, "\"%s\": ", key);
        (void)json_dumpf(value, out, JSON_ENCODE_ANY);
        (void)fputs(",\n", out);
    }
    json_decref(summary);
    if (report->options->group != MT_GROUP_SITE) {
        write_table(&writer, "groups", report->options->group);
        (void)fputs(",\n", out);
    }
    write_table(&writer, "sites", MT_GROUP_SITE);
    (void)fputs("\n}\n", out);
    while (writer.symbols.count)
        free(writer.symbols.at[--writer.symbols.count]);
    free((void *)writer.symbols.at);
    mt_index_free(&writer.symbol_index);
}
