/* The largest process's timeline as sparklines. A cell shows the highest point in its span. */
#include "tools/common/strings.h"
#include "tools/report/sections.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    SHORT_CELLS = 20,
    LONG_CELLS = 48,
    OTHER_COLUMNS = 44,
    STEPS = 8,
};

struct line {
    const char *name;
    uint64_t cells[LONG_CELLS];
    uint64_t highest;
    uint64_t highest_ms;
};

static uint64_t end_ms(const struct mt_profile *profile)
{
    return mt_larger(profile->processes.at[profile->largest].facts.elapsed_ms,
                     profile->points.at[profile->points.count - 1].start_ms + 1);
}

static void plot(struct line *line, size_t cells, const struct mt_profile *profile, size_t point,
                 uint64_t bytes)
{
    const uint64_t end = end_ms(profile);
    const uint64_t from = profile->points.at[point].start_ms;
    const uint64_t to =
        point + 1 < profile->points.count ? profile->points.at[point + 1].start_ms : end;
    const double scale = (double)cells / (double)end;
    const size_t first = (size_t)((double)mt_smaller(from, end) * scale);

    for (size_t i = mt_smaller(first, cells - 1);
         i < cells && (i <= first || (double)i < (double)to * scale); i++)
        line->cells[i] = mt_larger(line->cells[i], bytes);
    if (bytes > line->highest) {
        line->highest = bytes;
        line->highest_ms = from;
    }
}

static const char *drawn(const struct line *line, size_t cells)
{
    static const char BLOCKS[STEPS][sizeof "▁"] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
    char text[LONG_CELLS * sizeof "▁"];
    char *at = text;

    for (size_t i = 0; i < cells; i++) {
        const double height = (double)line->cells[i] / (double)line->highest;

        at = mempcpy(at, BLOCKS[(size_t)(height * (STEPS - 1) + 0.5)], sizeof "▁" - 1);
    }
    return mt_string_of_bytes(text, (size_t)(at - text));
}

const char *mt_heap_sparkline(const struct mt_profile *profile)
{
    struct line line = { 0 };

    for (size_t i = 0; i < profile->points.count; i++)
        plot(&line, SHORT_CELLS, profile, i, profile->points.at[i].heap_bytes);
    return profile->points.count > 2 && line.highest ? drawn(&line, SHORT_CELLS) : NULL;
}

static int highest_first(const void *a, const void *b, void *context)
{
    (void)context;
    return mt_order(((const struct line *)b)->highest, ((const struct line *)a)->highest);
}

static const char *format_ms(uint64_t milliseconds)
{
    return milliseconds ? mt_format_time(mt_smaller(milliseconds, UINT64_MAX / 1000000) * 1000000)
                        : "0 ms";
}

static void put_line(struct mt_view *view, const struct line *line, size_t cells)
{
    if (!line->highest)
        return;
    mt_document_cell(&view->document, mt_format_bytes(line->highest));
    mt_document_cell(&view->document, format_ms(line->highest_ms));
    mt_document_cell(&view->document, drawn(line, cells));
    mt_document_cell(&view->document, line->name);
}

static void put_categories(struct mt_view *view, size_t cells)
{
    const struct mt_profile *profile = view->profile;
    struct line *lines = mt_zeroed(profile->categories.count, sizeof *lines);
    struct mt_index index = { 0 };

    for (size_t i = 0; i < profile->levels.count; i++) {
        const struct mt_level *level = &profile->levels.at[i];
        struct line *line = &lines[MT_NUMBER(&index, (uintptr_t)level->category)];

        if (!line->name)
            line->name = mt_format("heap: %s", level->category);
        plot(line, cells, profile, level->point, level->bytes);
    }
    mt_sort(lines, index.count, sizeof *lines, highest_first, NULL);
    for (size_t i = 0; i < index.count && i < view->top; i++)
        put_line(view, &lines[i], cells);
    free(lines);
    mt_index_free(&index);
}

void mt_section_timeline(struct mt_view *view)
{
    const struct mt_profile *profile = view->profile;
    const size_t cells =
        mt_smaller(mt_larger(mt_excess(view->document.width, OTHER_COLUMNS), STEPS), LONG_CELLS);
    struct line lines[] = { { .name = "RSS" }, { .name = "mapped" }, { .name = "heap" } };

    for (size_t i = 0; i < profile->points.count; i++) {
        plot(&lines[0], cells, profile, i, profile->points.at[i].rss_bytes);
        plot(&lines[1], cells, profile, i, profile->points.at[i].mapped_bytes);
        plot(&lines[2], cells, profile, i, profile->points.at[i].heap_bytes);
    }
    if (!lines[0].highest && !lines[1].highest && !lines[2].highest)
        return;
    mt_document_heading(&view->document,
                        mt_format("Timeline of process %" PRIu64,
                                  profile->processes.at[profile->largest].facts.pid));
    mt_document_column(&view->document, "highest", MT_COLUMN_NUMBER);
    mt_document_column(&view->document, "at", MT_COLUMN_NUMBER);
    mt_document_column(&view->document, format_ms(end_ms(profile)), MT_COLUMN_NUMBER);
    mt_document_column(&view->document, "what", MT_COLUMN_NAME);
    for (size_t i = 0; i < MT_COUNT(lines); i++)
        put_line(view, &lines[i], cells);
    put_categories(view, cells);
    mt_document_end_table(&view->document);
}
