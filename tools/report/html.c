/*
 * --format html: the files of page/ around one JSON value, whose shape page/data.d.ts gives.
 *
 * The program's names occur only in that value, with every '<' escaped, and the script puts them
 * on the page as text nodes. The long lists of numbers are streamed, not built in memory.
 */
#include "tools/report/json.h"
#include "tools/report/page/assets.h"
#include "tools/report/page/flame.h"

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta name=\"generator\" content=\"mtrack " MT_VERSION "\">\n<title>mtrack</title>\n";

static const char *const unit_names[] = {
    [MT_UNIT_COUNT] = "count",
    [MT_UNIT_BYTES] = "bytes",
    [MT_UNIT_TIME] = "time",
};

static int put_escaped(const char *text, size_t length, void *out)
{
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '<')
            fputs("\\u003c", out);
        else
            putc_unlocked(text[i], out);
    }
    return 0;
}

/* Takes over `value`. */
static void put_json(FILE *out, const char *before, json_t *value)
{
    fputs(before, out);
    json_dump_callback(mt_must(value), put_escaped, out, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(value);
}

/* Element `index` of an array. There are millions, and fprintf() would take most of the time. */
static void put_number(FILE *out, size_t index, uint64_t number)
{
    char digits[20];
    size_t count = 0;

    if (index)
        putc_unlocked(',', out);
    do {
        digits[count++] = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    while (count)
        putc_unlocked(digits[--count], out);
}

/* The page has no column or graph for a figure that is 0 everywhere. */
static bool is_used(const struct mt_report *report, enum mt_metric metric)
{
    const struct mt_profile *base = report->profiles[MT_SIDE_BASE];

    return report->profiles[MT_SIDE_NOW]->totals[metric] || (base && base->totals[metric]);
}

static void put_metrics(FILE *out, const struct mt_report *report)
{
    const enum mt_metric chosen = report->options->metric;
    json_t *metrics = json_array();

    for (enum mt_metric metric = 0; metric < MT_SUMMED_METRICS; metric++) {
        const struct mt_metric_info *info = &mt_metrics[metric];

        if (is_used(report, metric))
            json_array_append_new(metrics, json_pack("{ss,ss,ss,si}", "key", info->key, "title",
                                                     info->title, "unit", unit_names[info->unit],
                                                     "slot", (int)json_array_size(metrics)));
    }
    put_json(out, ",\n\"metrics\":", metrics);
    put_json(out,
             ",\"metric\":", json_string(chosen < MT_SUMMED_METRICS ? mt_metrics[chosen].key : ""));
    put_json(out, ",\"group\":", json_string(mt_group_names[report->options->group]));
}

static void put_row(FILE *out, const struct mt_report *report, const struct mt_row *row)
{
    const bool has_max = row->max[MT_SIDE_NOW] != MT_MAX_NONE;

    put_json(out, "[", json_string(row->name));
    put_json(out, ",", json_string(mt_row_place(row)));
    put_json(out, ",", json_string(row->site.via ? row->site.via : ""));
    put_number(out, 1, has_max ? row->figures[MT_SIDE_NOW][MT_MAX_BYTES] : 0);
    put_number(out, 1, row->max[MT_SIDE_NOW] == MT_MAX_AT_LEAST);
    for (int side = 0; side < MT_SIDES && report->profiles[side]; side++) {
        size_t count = 0;

        fputs(",[", out);
        for (enum mt_metric metric = 0; metric < MT_SUMMED_METRICS; metric++) {
            if (is_used(report, metric))
                put_number(out, count++, row->figures[side][metric]);
        }
        fputs("]", out);
    }
    fputs("]", out);
}

static void put_tables(FILE *out, struct mt_report *report)
{
    fputs(",\n\"tables\":{", out);
    for (enum mt_group group = 0; group < MT_GROUPS; group++) {
        const struct mt_table_of_rows *table = mt_report_table(report, group);

        fprintf(out, "%s\"%s\":[", group ? ",\n" : "", mt_group_names[group]);
        for (size_t i = 0; i < table->rows.count; i++) {
            fputs(i ? "," : "", out);
            put_row(out, report, &table->rows.at[i]);
        }
        fputs("]", out);
    }
    fputs("}", out);
}

static void put_samples(FILE *out, const struct mt_profile *profile, const uint32_t *ends)
{
    fputs("{\"ends\":[", out);
    for (size_t i = 0; i < profile->samples.count; i++)
        put_number(out, i, ends[i]);
    fputs("]", out);
    for (enum mt_metric metric = 0; metric < MT_SUMMED_METRICS; metric++) {
        if (!profile->totals[metric])
            continue;
        fprintf(out, ",\n\"%s\":[", mt_metrics[metric].key);
        for (size_t i = 0; i < profile->samples.count; i++)
            put_number(out, i, mt_sample_figure(&profile->samples.at[i], metric));
        fputs("]", out);
    }
    fputs("}", out);
}

static void put_flame(FILE *out, struct mt_report *report)
{
    struct mt_flame flame = mt_flame_build(report);

    fputs(",\n\"labels\":[", out);
    for (size_t i = 0; i < flame.labels.count; i++) {
        const struct mt_flame_label *label = &flame.labels.at[i];

        put_json(out, i ? "," : "", json_pack("[ssi]", label->name, label->place, label->origin));
    }
    fputs("],\n\"boxLabels\":[", out);
    for (size_t i = 0; i < flame.boxes.count; i++)
        put_number(out, i, flame.boxes.at[i].label);
    fputs("],\n\"parentDistances\":[", out);
    for (size_t i = 0; i < flame.boxes.count; i++)
        put_number(out, i, i - flame.boxes.at[i].parent);
    fputs("],\n\"samples\":[", out);
    for (int side = 0; side < MT_SIDES && report->profiles[side]; side++) {
        fputs(side ? ",\n" : "", out);
        put_samples(out, report->profiles[side], flame.ends[side]);
    }
    fputs("]", out);
    mt_flame_free(&flame);
}

void mt_write_html(struct mt_report *report, FILE *out)
{
    fprintf(out, "%s<style>\n%s</style>\n</head>\n<body>\n%s", head, mt_page_style, mt_page_body);
    fputs("<script type=\"application/json\" id=\"data\">\n", out);
    put_json(out, "{\"summary\":", mt_json_summary(report));
    put_metrics(out, report);
    put_tables(out, report);
    put_flame(out, report);
    fprintf(out, "}\n</script>\n<script>\n%s</script>\n</body>\n</html>\n", mt_page_script);
}
