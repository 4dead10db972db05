/* --format text and markdown: which sections appear, and in what order. */
#include "tools/common/strings.h"
#include "tools/report/sections.h"

#include <stdlib.h>
#include <string.h>

enum {
    SCREEN_LINES = 50,
    SCREEN_ROWS = 5,
    FEWEST_SCREEN_ROWS = 2,
    ALL_ROWS = 10,
    ONE_TABLE_ROWS = 20,
    NOTABLE_BYTES = 1 << 20,
    NOTABLE_PART = 10, /* a tenth */
};

static void title(struct mt_view *view, const struct mt_profile *profile, const char *side)
{
    const struct mt_process *first = &profile->processes.at[0];
    const size_t count = profile->processes.count;
    const char *const items[] = {
        mt_format("%s%s", side, mt_process_title(first)),
        count == 1 ? mt_process_ending(first) : mt_format_things(count, "process", "processes"),
        count == 1 && first->dumps > 1 ? mt_format("newest of %u dumps", first->dumps) : NULL,
        profile->sample_bytes > 1 ? "sampled" : "exact",
    };

    mt_document_facts(&view->document, items, MT_COUNT(items), true);
}

static const char *total_bytes(const struct mt_profile *profile, enum mt_metric metric)
{
    const uint64_t bytes = profile->totals[metric];

    if (profile->sample_bytes == 1 || !bytes)
        return mt_format_bytes(bytes);
    return mt_format("~%s ±%s", mt_format_bytes(bytes),
                     mt_format_share(mt_standard_error(profile, bytes), bytes));
}

static const char *bytes_if_any(const char *before, uint64_t bytes, const char *after)
{
    return bytes ? mt_format("%s%s%s", before, mt_format_bytes(bytes), after) : NULL;
}

static void totals(struct mt_view *view)
{
    const struct mt_profile *profile = view->profile;
    const struct mt_process *largest = &profile->processes.at[profile->largest];
    const bool alone = profile->processes.count == 1;
    uint64_t rss = 0;

    for (size_t i = 0; i < profile->processes.count; i++)
        rss = mt_larger(rss, profile->processes.at[i].facts.rss_peak_bytes);
    const char *const held[] = {
        mt_format("%s %s", alone ? "Peak heap" : "Largest peak heap",
                  total_bytes(profile, MT_MAX_BYTES)),
        mt_format("%s %s",
                  largest->facts.trigger == MT_TRIGGER_EXIT && alone ? "Live at exit" : "Live",
                  total_bytes(profile, MT_LIVE_BYTES)),
        bytes_if_any("Mapped ", profile->totals[MT_MAPPED_BYTES], ""),
        bytes_if_any("Peak RSS ", rss, ""),
        alone ? mt_heap_sparkline(profile) : NULL,
    };
    const char *const done[] = {
        mt_format("%s%s of %s", profile->sample_bytes > 1 ? "~" : "",
                  mt_format_things(profile->totals[MT_ALLOCS], "allocation", "allocations"),
                  total_bytes(profile, MT_ALLOC_BYTES)),
        largest->facts.copies ? mt_format("%s copied", total_bytes(profile, MT_COPY_BYTES)) : NULL,
        bytes_if_any("", profile->totals[MT_MOVED_BYTES], " moved by realloc"),
        bytes_if_any("mtrack itself ", alone ? largest->own_bytes : 0, ""),
    };
    mt_document_facts(&view->document, held, MT_COUNT(held), false);
    mt_document_facts(&view->document, done, MT_COUNT(done), false);
}

static void findings(struct mt_view *view)
{
    const struct mt_report *report = view->report;

    if (report->findings.count)
        mt_section_heading(view, "Findings", report->findings.count);
    for (size_t i = 0; i < report->findings.count && i < view->top; i++) {
        const struct mt_finding *finding = &report->findings.at[i];
        const char *place = mt_row_place(finding->row);

        mt_document_paragraph(
            &view->document,
            mt_format("%s%s %s", mt_without_arguments(finding->row->name),
                      *place ? mt_format(" (%s)", mt_without_arguments(place)) : "",
                      finding->evidence));
    }
}

static void notices(struct mt_view *view)
{
    const struct mt_report *report = view->report;

    if (view->document.is_markdown)
        mt_document_heading(&view->document, "Notes");
    else
        mt_document_break(&view->document);
    if (report->advice && !report->profiles[MT_SIDE_BASE])
        mt_document_paragraph(&view->document, report->advice);
    for (size_t i = 0; i < report->notices.count; i++)
        mt_document_paragraph(&view->document, report->notices.at[i]);
}

/* The user made categories, or more than one module has a real part of the heap. */
static bool categories_matter(const struct mt_view *view)
{
    const struct mt_profile *profile = view->profile;
    struct mt_index modules = { 0 };
    size_t notable = 0;

    for (size_t i = 0; i < view->report->code->modules.count; i++)
        MT_NUMBER(&modules, (uintptr_t)view->report->code->modules.at[i]->name);
    const size_t module_count = modules.count;
    for (size_t i = 0; i < profile->categories.count; i++) {
        const struct mt_category *category = &profile->categories.at[i];

        if (category->max_bytes && MT_NUMBER(&modules, (uintptr_t)category->name) >= module_count)
            notable += 2;
        notable += profile->processes.count == 1 &&
                   category->max_bytes > profile->totals[MT_MAX_BYTES] / NOTABLE_PART;
    }
    mt_index_free(&modules);
    return notable > 1;
}

static bool is_notable(uint64_t bytes, uint64_t beside)
{
    return bytes >= mt_larger(NOTABLE_BYTES, beside / NOTABLE_PART);
}

static void rankings(struct mt_view *view)
{
    const uint64_t *sums = view->profile->totals;
    const bool all = view->report->options->all;
    const bool is_diff = view->report->profiles[MT_SIDE_BASE] != NULL;
    const struct {
        enum mt_metric metric;
        bool shown;
    } order[] = {
        { MT_AT_PEAK_BYTES, !is_diff },
        { MT_LIVE_BYTES, true },
        { MT_AT_PEAK_BYTES, is_diff },
        { MT_ALLOCS, true },
        { MT_ALLOC_BYTES, all || is_diff },
        { MT_TEMPORARY, all },
        { MT_COPY_BYTES, true },
        { MT_MOVED_BYTES, all || (!is_diff && is_notable(sums[MT_MOVED_BYTES] / NOTABLE_PART,
                                                         sums[MT_COPY_BYTES])) },
        { is_diff ? MT_MAPPED_BYTES : MT_MAPPED_TOTAL_BYTES,
          all || is_diff || is_notable(sums[MT_MAPPED_TOTAL_BYTES], sums[MT_MAX_BYTES]) },
        { MT_POOL_BYTES, true },
        { MT_TIME_NS, true },
    };

    for (size_t i = 0; i < MT_COUNT(order); i++)
        if (order[i].shown)
            mt_section_ranking(view, order[i].metric);
}

static void accounts(struct mt_view *view)
{
    const struct mt_profile *profile = view->profile;
    const bool all = view->report->options->all;

    mt_section_failures(view);
    if (all || categories_matter(view))
        mt_section_categories(view);
    if (all || (profile->processes.count == 1 && profile->threads.count > 1))
        mt_section_threads(view);
    if (profile->processes.count > 1)
        mt_section_processes(view);
    if (!all)
        return;
    mt_section_timeline(view);
    mt_section_sizes(view);
    mt_section_tallies(view, "Outcomes of realloc", "outcome", &profile->reallocs);
    mt_section_tallies(view, "Gaps", "kind", &profile->gaps);
    mt_section_suppressions(view);
    mt_section_resident(view);
    mt_section_own_memory(view);
}

static void compose(struct mt_view *view)
{
    const struct mt_options *options = view->report->options;
    const struct mt_profile *base = view->report->profiles[MT_SIDE_BASE];

    if (base) {
        title(view, base, "Base: ");
        title(view, view->profile, "Now: ");
        mt_section_changes(view);
    } else {
        title(view, view->profile, "");
        totals(view);
    }
    mt_section_limits(view);
    if (options->metric != MT_METRIC_COUNT)
        mt_section_ranking(view, options->metric);
    else
        rankings(view);
    if (!options->one_table && !base) {
        accounts(view);
        findings(view);
    }
    notices(view);
}

static size_t lines_of(const struct mt_view *view)
{
    struct mt_view trial = *view;
    char *text = NULL;
    size_t length = 0;
    size_t lines = 0;

    trial.document.out = mt_must(open_memstream(&text, &length));
    compose(&trial);
    (void)fclose(trial.document.out);
    for (size_t i = 0; i < length; i++)
        lines += text[i] == '\n';
    free(text);
    return lines;
}

static void write_document(struct mt_report *report, FILE *out, bool is_markdown)
{
    const struct mt_options *options = report->options;
    struct mt_view view = { report, report->profiles[MT_SIDE_NOW], mt_document_on(out, is_markdown),
                            SCREEN_ROWS };

    if (options->top)
        view.top = options->top;
    else if (options->stacks)
        view.top = options->metric != MT_METRIC_COUNT ? SCREEN_ROWS : FEWEST_SCREEN_ROWS;
    else if (options->metric != MT_METRIC_COUNT)
        view.top = ONE_TABLE_ROWS;
    else if (options->all || options->one_table)
        view.top = ALL_ROWS;
    else
        while (!is_markdown && view.top > FEWEST_SCREEN_ROWS && lines_of(&view) > SCREEN_LINES)
            view.top--;
    compose(&view);
}

void mt_write_text(struct mt_report *report, FILE *out)
{
    write_document(report, out, false);
}

void mt_write_markdown(struct mt_report *report, FILE *out)
{
    write_document(report, out, true);
}
