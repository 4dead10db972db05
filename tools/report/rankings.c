/* The sections that name code: rankings, failed allocations and limits. */
#include "tools/common/strings.h"
#include "tools/report/sections.h"

#include <stdlib.h>

enum {
    STACKS_OF_A_ROW = 3,
};

/* Each ranking's title, and the figures that help to read it. */
static const struct {
    const char *title;
    size_t count;
    enum mt_metric beside[2];
} RANKINGS[MT_METRIC_COUNT] = {
    [MT_ALLOCS] = { "Most allocations", 1, { MT_ALLOC_BYTES } },
    [MT_ALLOC_BYTES] = { "Most bytes allocated", 2, { MT_ALLOCS, MT_GROWN_BYTES } },
    [MT_FREES] = { "Most frees", 1, { MT_ALLOCS } },
    [MT_LIVE_BLOCKS] = { "Most live blocks", 1, { MT_LIVE_BYTES } },
    [MT_LIVE_BYTES] = { "Still live", 1, { MT_LIVE_BLOCKS } },
    [MT_AT_PEAK_BYTES] = { "At the peak", 1, { MT_MAX_BYTES } },
    [MT_TEMPORARY] = { "Temporary blocks", 1, { MT_ALLOCS } },
    [MT_REALLOCS] = { "Most reallocs", 2, { MT_GROWN_BYTES, MT_MOVED_BYTES } },
    [MT_MOVED_BYTES] = { "Moved by realloc", 2, { MT_REALLOCS, MT_GROWN_BYTES } },
    [MT_GROWN_BYTES] = { "Grown by realloc", 2, { MT_REALLOCS, MT_MOVED_BYTES } },
    [MT_COPIES] = { "Most copies", 1, { MT_COPY_BYTES } },
    [MT_COPY_BYTES] = { "Most bytes copied", 1, { MT_COPIES } },
    [MT_MAPPINGS] = { "Most mappings", 1, { MT_MAPPED_BYTES } },
    [MT_MAPPED_TOTAL_BYTES] = { "Own mappings", 1, { MT_MAPPED_BYTES } },
    [MT_MAPPED_BYTES] = { "Still mapped", 1, { MT_MAPPINGS } },
    [MT_POOL_ALLOCS] = { "Most pool blocks", 1, { MT_POOL_LIVE_BYTES } },
    [MT_POOL_BYTES] = { "Pools", 2, { MT_POOL_ALLOCS, MT_POOL_LIVE_BYTES } },
    [MT_POOL_LIVE_BYTES] = { "Live in pools", 1, { MT_POOL_ALLOCS } },
    [MT_FAILED] = { "Most failed allocations", 0, { MT_ALLOCS } },
    [MT_TIME_NS] = { "Time in the allocator and in copies", 2, { MT_ALLOCS, MT_COPIES } },
    [MT_MAX_BYTES] = { "Highest own maximum", 2, { MT_AT_PEAK_BYTES, MT_LIVE_BYTES } },
};

const char *mt_format_share(uint64_t part, uint64_t whole)
{
    const double percent = whole ? 100 * (double)part / (double)whole : 0;

    if (part && percent < 1)
        return "<1%";
    return part < whole && percent > 99 ? "99%" : mt_format("%.0f%%", percent);
}

void mt_section_heading(struct mt_view *view, const char *title, size_t count)
{
    mt_document_heading(&view->document,
                        count > view->top
                            ? mt_format("%s (%zu of %s)", title, view->top, mt_format_count(count))
                            : title);
}

static const char *figure(const struct mt_row *row, enum mt_side side, enum mt_metric metric)
{
    const char *text = mt_metric_format(metric, row->figures[side][metric]);

    if (metric != MT_MAX_BYTES || row->max[side] == MT_MAX_EXACT)
        return text;
    return row->max[side] == MT_MAX_NONE ? "-" : mt_format("≥ %s", text);
}

static void site_columns(struct mt_view *view, enum mt_group group)
{
    mt_document_column(&view->document, mt_group_names[group], MT_COLUMN_NAME);
    mt_document_column(&view->document, "where", MT_COLUMN_NAME);
    mt_document_column(&view->document, "via", MT_COLUMN_ASIDE);
}

/* A row may allocate through one function and copy through another: `via` follows the metric. */
static void site_cells(struct mt_view *view, enum mt_group group, const struct mt_row *row,
                       enum mt_metric metric)
{
    struct mt_report *report = view->report;
    const struct mt_sample *heaviest =
        mt_row_heaviest(report, mt_report_table(report, group), row, MT_SIDE_NOW, metric);
    struct mt_row shown = *row;

    if (heaviest && (row->site.function || row->site.caller || row->site.address)) {
        shown.site.via = report->sites.at[heaviest->site].via;
        shown.site.caller = report->sites.at[heaviest->site].caller;
    }
    mt_document_cell(&view->document, row->name);
    mt_document_cell(&view->document, mt_row_place(&shown));
    mt_document_cell(&view->document, shown.site.via ? mt_without_arguments(shown.site.via) : NULL);
}

static void frame_notes(struct mt_view *view, uint32_t node, uint32_t frames)
{
    struct mt_code_map *code = view->report->code;
    struct mt_walk walk = { code, node, frames, 0 };
    const char *gap = mt_stack_gap(code, node, frames);

    for (const struct mt_symbol *symbol; (symbol = mt_walk_next(&walk));) {
        const struct mt_module *module = code->frames.at[symbol->frame].module;
        const char *place = symbol->function && module ? module->name : "";

        if (symbol->file)
            place = mt_source_place(symbol->file, symbol->line);
        mt_document_note(&view->document, mt_symbol_label(code, symbol),
                         walk.inlined ? mt_format("%s (inlined)", place) : place, true);
    }
    if (gap)
        mt_document_note(&view->document, mt_gap_label(gap), "", true);
}

static void stack_notes(struct mt_view *view, const struct mt_row *row, enum mt_metric metric)
{
    struct mt_report *report = view->report;
    const size_t most = report->options->all ? SIZE_MAX : STACKS_OF_A_ROW;
    size_t count;

    if (metric == MT_MAX_BYTES)
        metric = MT_ALLOC_BYTES;
    struct mt_stack *stacks =
        mt_row_stacks(report, mt_report_table(report, report->options->group), row, metric, &count);
    while (count &&
           !mt_weight(report, ((const struct mt_stack *)stacks)[count - 1].figures, metric))
        count--;
    for (size_t i = 0; i < count && i < most; i++) {
        const uint64_t now = stacks[i].figures[MT_SIDE_NOW][metric];
        const char *amount =
            report->profiles[MT_SIDE_BASE]
                ? mt_metric_format_change(metric, now, stacks[i].figures[MT_SIDE_BASE][metric])
                : mt_metric_format(metric, now);

        mt_document_note(&view->document, mt_format("%s %s", amount, mt_metrics[metric].title), "",
                         false);
        frame_notes(view, stacks[i].node, stacks[i].frames);
    }
    if (count > most)
        mt_document_note(
            &view->document,
            mt_format("and %s", mt_format_things(count - most, "other stack", "other stacks")),
            "(--all shows them)", false);
    free(stacks);
}

static void figure_columns(struct mt_view *view, enum mt_metric metric)
{
    struct mt_document *document = &view->document;

    mt_document_column(document, mt_metrics[metric].title, MT_COLUMN_NUMBER);
    if (view->report->profiles[MT_SIDE_BASE]) {
        mt_document_column(document, "base", MT_COLUMN_NUMBER);
        mt_document_column(document, "now", MT_COLUMN_NUMBER);
        return;
    }
    mt_document_column(document, "error", MT_COLUMN_NUMBER);
    mt_document_column(document, "share", MT_COLUMN_NUMBER);
    for (size_t i = 0; i < RANKINGS[metric].count; i++)
        mt_document_column(document, mt_metrics[RANKINGS[metric].beside[i]].title,
                           MT_COLUMN_NUMBER);
}

static void figure_cells(struct mt_view *view, const struct mt_row *row, enum mt_metric metric)
{
    struct mt_document *document = &view->document;
    const uint64_t now = row->figures[MT_SIDE_NOW][metric];
    const bool is_estimate =
        view->profile->sample_bytes > 1 && mt_metrics[metric].kind <= MT_KIND_COPY;
    const char *text = figure(row, MT_SIDE_NOW, metric);

    if (view->report->profiles[MT_SIDE_BASE]) {
        mt_document_cell(document,
                         mt_metric_format_change(metric, now, row->figures[MT_SIDE_BASE][metric]));
        mt_document_cell(document, figure(row, MT_SIDE_BASE, metric));
        mt_document_cell(document, text);
        return;
    }
    mt_document_cell(document, is_estimate ? mt_format("~%s", text) : text);
    mt_document_cell(
        document,
        is_estimate && mt_metrics[metric].unit == MT_UNIT_BYTES
            ? mt_format("±%s", mt_format_share(mt_standard_error(view->profile, now), now))
            : NULL);
    mt_document_cell(document, metric == MT_MAX_BYTES
                                   ? NULL
                                   : mt_format_share(now, view->profile->totals[metric]));
    for (size_t i = 0; i < RANKINGS[metric].count; i++)
        mt_document_cell(document, figure(row, MT_SIDE_NOW, RANKINGS[metric].beside[i]));
}

void mt_section_ranking(struct mt_view *view, enum mt_metric metric)
{
    struct mt_report *report = view->report;
    const enum mt_group group = report->options->group;
    const struct mt_row **rows = mt_table_rank(report, mt_report_table(report, group), metric);
    const char *title = RANKINGS[metric].title;
    size_t count = 0;

    while (rows[count])
        count++;
    if (report->profiles[MT_SIDE_BASE])
        title = mt_format("Changes: %s", mt_metrics[metric].title);
    else if (metric == MT_AT_PEAK_BYTES && view->profile->processes.count > 1)
        title = "At each process's peak, summed";
    if (count) {
        mt_section_heading(view, title, count);
        figure_columns(view, metric);
        site_columns(view, group);
        for (size_t i = 0; i < count && i < view->top; i++) {
            figure_cells(view, rows[i], metric);
            site_cells(view, group, rows[i], metric);
            if (report->options->stacks)
                stack_notes(view, rows[i], metric);
        }
        mt_document_end_table(&view->document);
    } else if (report->options->metric != MT_METRIC_COUNT) {
        const char *why = mt_profile_lacks(view->profile, metric);

        mt_document_heading(&view->document, title);
        mt_document_paragraph(&view->document, why ? mt_format("Unknown: %s.", why) : "Nothing.");
    }
    free((void *)rows);
}

void mt_section_failures(struct mt_view *view)
{
    const struct mt_report *report = view->report;

    if (!report->failures.count)
        return;
    mt_section_heading(view, "Failed allocations", report->failures.count);
    mt_document_column(&view->document, "failures", MT_COLUMN_NUMBER);
    mt_document_column(&view->document, "cause", MT_COLUMN_NUMBER);
    site_columns(view, MT_GROUP_SITE);
    for (size_t i = 0; i < report->failures.count && i < view->top; i++) {
        const struct mt_failure_row *failure = &report->failures.at[i];

        mt_document_cell(&view->document, mt_format_count(failure->count));
        mt_document_cell(&view->document, failure->sample->detail);
        site_cells(view, MT_GROUP_SITE, failure->row, MT_FAILED);
        if (report->options->stacks || report->options->all)
            frame_notes(view, failure->sample->node, failure->sample->frames);
    }
    mt_document_end_table(&view->document);
}

void mt_section_limits(struct mt_view *view)
{
    struct mt_document *document = &view->document;

    if (view->report->verdicts.count)
        mt_document_heading(document, "Limits");
    for (size_t i = 0; i < view->report->verdicts.count; i++) {
        const struct mt_verdict *verdict = &view->report->verdicts.at[i];

        mt_document_paragraph(document, mt_verdict_words(verdict));
        if (!verdict->sites[0])
            continue;
        if (document->is_markdown)
            mt_document_break(document);
        mt_document_column(document, mt_metrics[verdict->site_metric].title, MT_COLUMN_NUMBER);
        site_columns(view, MT_GROUP_SITE);
        for (const struct mt_row *const *row = verdict->sites; *row; row++) {
            mt_document_cell(document, mt_verdict_figure(verdict, *row));
            site_cells(view, MT_GROUP_SITE, *row, verdict->site_metric);
        }
        mt_document_end_table(document);
        if (document->is_markdown)
            mt_document_break(document);
    }
}
