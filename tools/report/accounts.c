/* The sections that account for memory without naming code. */
#include "tools/common/strings.h"
#include "tools/report/sections.h"

#include <inttypes.h>
#include <stdlib.h>

/* Columns of numbers, then one of names. */
#define COLUMNS(view, ...)                                                                         \
    columns(view, (const char *const[]){ __VA_ARGS__ },                                            \
            MT_COUNT(((const char *const[]){ __VA_ARGS__ })))

#define CELLS(view, ...)                                                                           \
    cells(view, (const char *const[]){ __VA_ARGS__ },                                              \
          MT_COUNT(((const char *const[]){ __VA_ARGS__ })))

enum {
    BAR_WIDTH = 20,
};

static void columns(struct mt_view *view, const char *const *titles, size_t count)
{
    for (size_t i = 0; i < count; i++)
        mt_document_column(&view->document, titles[i],
                           i + 1 < count ? MT_COLUMN_NUMBER : MT_COLUMN_NAME);
}

static void cells(struct mt_view *view, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        mt_document_cell(&view->document, texts[i]);
}

struct weighed {
    size_t number;
    uint64_t weight;
};

struct order {
    MT_LIST(struct weighed) list;
};

static int heaviest_first(const void *left, const void *right, void *context)
{
    const struct weighed *a = left;
    const struct weighed *b = right;

    (void)context;
    return a->weight != b->weight ? mt_order(b->weight, a->weight) : mt_order(a->number, b->number);
}

/* Sorts, keeps the rows that will be shown, and writes the heading. False if there are none. */
static bool open_section(struct mt_view *view, const char *title, struct order *order)
{
    if (!order->list.count)
        return false;
    MT_SORT(order->list, heaviest_first, NULL);
    mt_section_heading(view, title, order->list.count);
    order->list.count = mt_smaller(order->list.count, view->top);
    return true;
}

static void close_section(struct mt_view *view, struct order *order)
{
    mt_document_end_table(&view->document);
    free(order->list.at);
}

void mt_section_changes(struct mt_view *view)
{
    static const enum mt_metric SHOWN[] = { MT_MAX_BYTES,   MT_LIVE_BYTES,   MT_LIVE_BLOCKS,
                                            MT_ALLOCS,      MT_ALLOC_BYTES,  MT_COPY_BYTES,
                                            MT_MOVED_BYTES, MT_MAPPED_BYTES, MT_POOL_LIVE_BYTES,
                                            MT_FAILED };
    const uint64_t *base = view->report->profiles[MT_SIDE_BASE]->totals;

    mt_document_heading(&view->document, "Totals");
    COLUMNS(view, "change", "percent", "base", "now", "total");
    for (size_t i = 0; i < MT_COUNT(SHOWN); i++) {
        const enum mt_metric metric = SHOWN[i];
        const uint64_t now = view->profile->totals[metric];
        const double was = (double)base[metric];

        if (now || base[metric] || metric == MT_MAX_BYTES)
            CELLS(view, mt_metric_format_change(metric, now, base[metric]),
                  base[metric] && now != base[metric]
                      ? mt_format("%+.1f%%", 100 * ((double)now - was) / was)
                      : NULL,
                  mt_metric_format(metric, base[metric]), mt_metric_format(metric, now),
                  mt_metric_total_key(metric));
    }
    mt_document_end_table(&view->document);
}

void mt_section_categories(struct mt_view *view)
{
    const struct mt_category *categories = view->profile->categories.at;
    struct order order = { 0 };

    for (size_t i = 0; i < view->profile->categories.count; i++)
        if (categories[i].max_bytes)
            MT_APPEND(order.list, (struct weighed){ i, categories[i].max_bytes });
    if (!open_section(view, "Categories", &order))
        return;
    COLUMNS(view, "max", "recent max", "average", "live", "category");
    for (size_t i = 0; i < order.list.count; i++) {
        const struct mt_category *category = &categories[order.list.at[i].number];
        const char *mark = category->processes > 1 ? "≥ " : "";

        CELLS(view, mt_format("%s%s", mark, mt_format_bytes(category->max_bytes)),
              mt_format("%s%s", mark, mt_format_bytes(category->recent_max_bytes)),
              mt_format_bytes(category->avg_bytes), mt_format_bytes(category->live_bytes),
              category->name);
    }
    close_section(view, &order);
}

static void add_thread(struct mt_dump_thread *sum, const struct mt_dump_thread *thread)
{
    sum->threads = mt_sum(sum->threads, mt_larger(thread->threads, 1));
    sum->ended = sum->ended && thread->ended;
    sum->allocs = mt_sum(sum->allocs, thread->allocs);
    sum->alloc_bytes = mt_sum(sum->alloc_bytes, thread->alloc_bytes);
    sum->live_bytes = mt_sum(sum->live_bytes, thread->live_bytes);
    sum->copy_bytes = mt_sum(sum->copy_bytes, thread->copy_bytes);
    sum->alloc_time_ns = mt_sum(sum->alloc_time_ns, thread->alloc_time_ns);
    sum->copy_time_ns = mt_sum(sum->copy_time_ns, thread->copy_time_ns);
}

static void thread_cells(struct mt_view *view, const struct mt_dump_thread *thread)
{
    const bool is_timed = view->profile->totals[MT_TIME_NS] > 0;
    const char *many =
        thread->threads > 1 ? mt_format(" ×%s", mt_format_count(thread->threads)) : "";

    CELLS(view, mt_format_bytes(thread->alloc_bytes), mt_format_count(thread->allocs),
          mt_format_bytes(thread->live_bytes), mt_format_bytes(thread->copy_bytes),
          is_timed ? mt_format_time(thread->alloc_time_ns) : NULL,
          is_timed ? mt_format_time(thread->copy_time_ns) : NULL,
          mt_format("%s%s%s", thread->name.bytes, many, thread->ended ? ", ended" : ""));
}

void mt_section_threads(struct mt_view *view)
{
    struct mt_dump_thread *sums = mt_zeroed(view->profile->threads.count, sizeof *sums);
    struct mt_index labels = { 0 };
    struct order order = { 0 };

    for (size_t i = 0; i < view->profile->threads.count; i++) {
        const struct mt_thread *thread = &view->profile->threads.at[i];
        struct mt_dump_thread *sum = &sums[MT_NUMBER(&labels, (uintptr_t)thread->label)];

        if (!sum->name.bytes)
            *sum = (struct mt_dump_thread){ .ended = true, .name.bytes = thread->label };
        add_thread(sum, &thread->facts);
    }
    for (size_t i = 0; i < labels.count; i++)
        MT_APPEND(order.list, (struct weighed){ i, sums[i].alloc_bytes + sums[i].copy_bytes });
    if (open_section(view, "Threads", &order)) {
        COLUMNS(view, "allocated", "allocs", "live", "copied", "alloc time", "copy time", "thread");
        for (size_t i = 0; i < order.list.count; i++)
            thread_cells(view, &sums[order.list.at[i].number]);
        close_section(view, &order);
    }
    mt_index_free(&labels);
    free(sums);
}

void mt_section_processes(struct mt_view *view)
{
    const struct mt_process *processes = view->profile->processes.at;
    struct order order = { 0 };

    for (size_t i = 0; i < view->profile->processes.count; i++)
        MT_APPEND(order.list, (struct weighed){ i, processes[i].facts.peak_bytes });
    if (!open_section(view, "Processes", &order))
        return;
    COLUMNS(view, "peak", "live", "allocs", "pid", "state", "command");
    for (size_t i = 0; i < order.list.count; i++) {
        const struct mt_process *process = &processes[order.list.at[i].number];

        CELLS(view, mt_format_bytes(process->facts.peak_bytes),
              mt_format_bytes(process->totals[MT_LIVE_BYTES]),
              mt_format_count(process->totals[MT_ALLOCS]),
              mt_format("%" PRIu64, process->facts.pid), mt_process_ending(process),
              mt_process_title(process));
    }
    close_section(view, &order);
}

static const char *bar(uint64_t value, uint64_t largest)
{
    static const char FULL[] = "████████████████████";
    const double blocks = BAR_WIDTH * (double)value / (double)largest;

    return blocks < 1 ? "▏" : mt_string_of_bytes(FULL, (size_t)blocks * (sizeof FULL / BAR_WIDTH));
}

static void histogram(struct mt_view *view, const char *title, const uint64_t *counts)
{
    uint64_t total = 0;
    uint64_t largest = 0;

    for (uint32_t i = 0; i < MT_SIZE_BUCKETS; i++) {
        total = mt_sum(total, counts[i]);
        largest = mt_larger(largest, counts[i]);
    }
    if (!total)
        return;
    mt_document_heading(&view->document, title);
    COLUMNS(view, "from", "calls", "share", "");
    for (uint32_t i = 0; i < MT_SIZE_BUCKETS; i++)
        if (counts[i])
            CELLS(view, mt_format_bytes(mt_bucket_start(i)), mt_format_count(counts[i]),
                  mt_format_share(counts[i], total), bar(counts[i], largest));
    mt_document_end_table(&view->document);
}

void mt_section_sizes(struct mt_view *view)
{
    histogram(view, "Sizes of allocations", view->profile->sizes[MT_KIND_HEAP]);
    histogram(view, "Sizes of copies", view->profile->sizes[MT_KIND_COPY]);
}

void mt_section_resident(struct mt_view *view)
{
    const struct mt_dump_process *facts =
        &view->profile->processes.at[view->profile->largest].facts;

    if (!view->report->rss.count)
        return;
    mt_document_heading(&view->document,
                        mt_format("RSS of process %" PRIu64 " at the dump", facts->pid));
    COLUMNS(view, "resident", "share", "asked for", "part");
    for (size_t i = 0; i < view->report->rss.count; i++) {
        const struct mt_rss_part *part = &view->report->rss.at[i];

        CELLS(view, mt_format_bytes(part->bytes), mt_format_share(part->bytes, facts->rss_bytes),
              part->asked_bytes > part->bytes ? mt_format_bytes(part->asked_bytes) : NULL,
              part->title);
    }
    CELLS(view, mt_format_bytes(facts->rss_bytes), NULL, NULL, "all");
    mt_document_end_table(&view->document);
}

void mt_section_own_memory(struct mt_view *view)
{
    const struct mt_profile *profile = view->profile;
    uint64_t slowest = 0;

    if (!profile->parts.list.count)
        return;
    mt_document_heading(&view->document, "mtrack's own memory");
    COLUMNS(view, "live", "max", "part");
    for (size_t i = 0; i < profile->parts.list.count; i++)
        CELLS(view, mt_format_bytes(profile->parts.list.at[i].value),
              mt_format_bytes(profile->parts.list.at[i].largest), profile->parts.list.at[i].name);
    mt_document_end_table(&view->document);
    for (size_t i = 0; i < profile->processes.count; i++)
        slowest = mt_larger(slowest, profile->processes.at[i].dump_time_ns);
    if (view->document.is_markdown)
        mt_document_break(&view->document);
    mt_document_paragraph(&view->document, mt_format("Writing the %sdump took %s.",
                                                     profile->processes.count > 1 ? "slowest " : "",
                                                     mt_format_time(slowest)));
}

void mt_section_suppressions(struct mt_view *view)
{
    const struct mt_suppression *suppressions = view->report->suppressions.at;
    struct order order = { 0 };

    for (size_t i = 0; i < view->report->suppressions.count; i++)
        MT_APPEND(order.list, (struct weighed){ i, suppressions[i].bytes });
    if (!open_section(view, "Suppressed", &order))
        return;
    COLUMNS(view, "live", "blocks", "pattern");
    for (size_t i = 0; i < order.list.count; i++) {
        const struct mt_suppression *used = &suppressions[order.list.at[i].number];

        CELLS(view, mt_format_bytes(used->bytes), mt_format_count(used->blocks), used->pattern);
    }
    close_section(view, &order);
}

void mt_section_tallies(struct mt_view *view, const char *title, const char *what,
                        const struct mt_tallies *tallies)
{
    struct order order = { 0 };

    for (size_t i = 0; i < tallies->list.count; i++)
        if (tallies->list.at[i].value)
            MT_APPEND(order.list, (struct weighed){ i, tallies->list.at[i].value });
    if (!open_section(view, title, &order))
        return;
    COLUMNS(view, "count", what);
    for (size_t i = 0; i < order.list.count; i++)
        CELLS(view, mt_format_count(order.list.at[i].weight),
              tallies->list.at[order.list.at[i].number].name);
    close_section(view, &order);
}
