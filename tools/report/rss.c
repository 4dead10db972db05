/* Explains the largest process's resident memory, and says so when little of it is heap. */
#include "tools/common/strings.h"
#include "tools/report/analysis.h"

#include <string.h>

enum {
    WORTH_ADVICE_BYTES = 8 << 20,
};

/* Memory that was asked for need not be resident, so a part gets no more than is left. */
static void add_part(struct mt_report *report, uint64_t *left, const char *key, const char *title,
                     uint64_t bytes)
{
    const uint64_t resident = mt_smaller(bytes, *left);

    *left -= resident;
    MT_APPEND(report->rss, (struct mt_rss_part){ key, title, resident, bytes });
}

static void add_parts(struct mt_report *report, const struct mt_process *process)
{
    const struct mt_dump_process *facts = &process->facts;
    const uint64_t heap = process->totals[MT_LIVE_BYTES];
    const bool asked = facts->allocator_used_bytes > 0;
    uint64_t left = facts->rss_bytes;

    add_part(report, &left, "files", "code and mapped files", facts->rss_file_bytes);
    add_part(report, &left, "heap", "heap asked for", heap);
    add_part(report, &left, "mtrack", "mtrack", process->own_bytes);
    if (asked)
        add_part(
            report, &left, "allocator_overhead", "jemalloc's rounding, caches and metadata",
            mt_sum(mt_excess(facts->allocator_used_bytes, heap), facts->allocator_metadata_bytes));
    add_part(report, &left, "mappings", "the program's own mappings",
             process->totals[MT_MAPPED_BYTES]);
    if (asked)
        add_part(report, &left, "allocator_free", "free memory that jemalloc keeps",
                 mt_excess(facts->allocator_resident_bytes,
                           facts->allocator_used_bytes + facts->allocator_metadata_bytes));
    add_part(report, &left, "rest",
             asked ? "the rest: stacks and static data"
                   : "the rest: allocator overhead and free memory, stacks, static data",
             left);
}

static bool is_python(const struct mt_process *process)
{
    return strncmp(process->name, "python", 6) == 0;
}

static const char *advice_for(const struct mt_process *process)
{
    const struct mt_dump_process *facts = &process->facts;
    const uint64_t outside =
        mt_excess(facts->rss_peak_bytes, mt_sum(facts->peak_bytes, process->own_max_bytes));
    const uint64_t anonymous = mt_excess(outside, facts->rss_file_bytes);
    const char *mapped = mt_format_bytes(facts->mapped_peak_bytes);

    if (outside <= facts->peak_bytes || facts->own_malloc)
        return NULL;
    if (anonymous < mt_larger(facts->peak_bytes, WORTH_ADVICE_BYTES))
        return facts->rss_file_bytes > mt_larger(facts->peak_bytes, 8ULL * WORTH_ADVICE_BYTES)
                   ? mt_format("%s is code and mapped files, which the kernel can drop; "
                               "/proc/PID/smaps lists them.",
                               mt_format_bytes(facts->rss_file_bytes))
                   : NULL;
    if (facts->mapped_peak_bytes >= anonymous / 2 && is_python(process))
        return mt_format("Python's own allocator mapped up to %s. Run with PYTHONMALLOC=malloc to "
                         "see who uses it.",
                         mapped);
    if (facts->mapped_peak_bytes >= anonymous / 2)
        return mt_format("the program mapped up to %s itself. --sort mapped_total_bytes shows "
                         "where; a pool can announce its blocks with mtrack_pool_alloc.",
                         mapped);
    return mt_format(
        "%s is allocator overhead or free memory, stacks, static data, or inherited by "
        "fork. %s",
        mt_format_bytes(anonymous),
        facts->allocator_used_bytes
            ? "--all shows jemalloc's part."
            : "Preload jemalloc after mtrack to measure the allocator's part.");
}

void mt_rss_explain(struct mt_report *report)
{
    const struct mt_profile *profile = report->profiles[MT_SIDE_NOW];
    const struct mt_process *process = &profile->processes.at[profile->largest];
    const char *advice = advice_for(process);

    if (process->facts.rss_bytes)
        add_parts(report, process);
    if (advice)
        report->advice = mt_format("Most memory%s%s is outside the heap: %s",
                                   profile->processes.count > 1 ? " of " : "",
                                   profile->processes.count > 1 ? process->name : "", advice);
}
