/* What a reader must know before trusting the figures, most important first. */
#include "tools/common/strings.h"
#include "tools/report/analysis.h"
#include "tools/report/inputs.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_NAMED = 4,
};

/* "a, b, c, d and 3 more" */
struct enumeration {
    const char *text;
    size_t count;
};

static void enumerate(struct enumeration *list, const char *item)
{
    if (list->count++ < MOST_NAMED)
        list->text = list->text ? mt_format("%s, %s", list->text, item) : item;
}

static void notice(struct mt_report *report, const char *text)
{
    MT_APPEND(report->notices, mt_string(text));
}

static void notice_list(struct mt_report *report, const char *before,
                        const struct enumeration *list, const char *after)
{
    if (list->count > MOST_NAMED)
        after = mt_format(" and %zu more%s", list->count - MOST_NAMED, after);
    if (list->count)
        notice(report, mt_format("%s%s%s", before, list->text, after));
}

static const char *name_and_pid(const struct mt_process *process)
{
    return mt_format("%s (%" PRIu64 ")", process->name, process->facts.pid);
}

static void about_processes(struct mt_report *report, const struct mt_profile *profile)
{
    struct enumeration own_malloc = { 0 };
    struct enumeration checkpoints = { 0 };
    struct enumeration resets = { 0 };

    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct mt_process *process = &profile->processes.at[i];
        const char *name = name_and_pid(process);

        if (process->facts.own_malloc)
            enumerate(&own_malloc, name);
        if (process->facts.trigger == MT_TRIGGER_CHECKPOINT)
            enumerate(&checkpoints, name);
        if (process->facts.resets)
            enumerate(&resets, name);
    }
    notice_list(report, "The heap of ", &own_malloc,
                " cannot be profiled: the program has its own built-in malloc. Link it with a "
                "shared allocator.");
    notice_list(report, "The newest dump of ", &checkpoints,
                " is a checkpoint: the process still runs, or was killed (SIGKILL, out of memory). "
                "It may have grown by up to a quarter since.");
    notice_list(report, "Counts and maxima of ", &resets, " start at the last mtrack_reset.");
}

/* A pid whose every image ended by exec went on as a program that is missing from the figures. */
static void about_execs(struct mt_report *report, const struct mt_profile *profile)
{
    struct enumeration lost = { 0 };
    struct mt_index pids = { 0 };

    for (size_t i = 0; i < profile->processes.count; i++)
        if (profile->processes.at[i].facts.trigger != MT_TRIGGER_EXEC)
            MT_NUMBER(&pids, profile->processes.at[i].facts.pid);
    for (size_t i = profile->processes.count; i-- > 0;) {
        const struct mt_process *process = &profile->processes.at[i];
        const size_t before = pids.count;

        if (MT_NUMBER(&pids, process->facts.pid) == before)
            enumerate(&lost, name_and_pid(process));
    }
    mt_index_free(&pids);
    notice_list(report, "No dump here of what ", &lost,
                " went on to run by exec. If you left out no file, it is static or setuid, lost "
                "LD_PRELOAD, still runs, or was killed.");
}

/* Only modules that hold a site without a name matter. */
static void about_modules(struct mt_report *report)
{
    struct enumeration lists[MT_MODULE_NAMED + 1] = { 0 };
    struct mt_index seen = { 0 };

    for (size_t i = 0; i < report->sites.count; i++) {
        const struct mt_module *module = report->sites.at[i].module;
        const size_t before = seen.count;

        if (module && !report->sites.at[i].function &&
            (!module->is_runtime || module->state != MT_MODULE_STRIPPED) &&
            MT_NUMBER(&seen, (uintptr_t)module) == before)
            enumerate(&lists[module->state],
                      module->state == MT_MODULE_STRIPPED ? module->name : module->path);
    }
    mt_index_free(&seen);
    notice_list(report, "Changed since the run, so not used for names: ", &lists[MT_MODULE_CHANGED],
                ". Give the old build with --debug-dir, or keep profiles with --format packed.");
    notice_list(report, "Not found, so without names: ", &lists[MT_MODULE_MISSING],
                ". Try --sysroot or --debug-dir.");
    notice_list(report, "Stripped: ", &lists[MT_MODULE_STRIPPED],
                ". For names, install debug symbols, or use --debug-dir or DEBUGINFOD_URLS.");
}

static void about_accuracy(struct mt_report *report, const struct mt_profile *profile)
{
    struct enumeration rules = { 0 };
    struct enumeration gaps = { 0 };

    if (profile->sample_bytes > 1)
        notice(report,
               mt_format("Heap and copy figures are estimates, from one sample in about %s. "
                         "The error given is one standard error, at most.",
                         mt_format_bytes(profile->sample_bytes)));
    if (profile->max_slack_bytes)
        notice(report, mt_format("With several threads, peaks and maxima may be low by up to %s.",
                                 mt_format_bytes(profile->max_slack_bytes)));
    for (size_t i = 0; i < profile->rules.count; i++)
        if (!profile->rules.at[i].matched)
            enumerate(&rules,
                      mt_format("%s=%s", profile->rules.at[i].category, profile->rules.at[i].glob));
    notice_list(report, "Category rules that matched nothing: ", &rules,
                ". A rule cannot see an inlined or stripped function.");
    for (size_t i = 0; i < profile->gaps.list.count; i++)
        enumerate(&gaps, mt_format("%s %s", profile->gaps.list.at[i].name,
                                   mt_format_count(profile->gaps.list.at[i].value)));
    notice_list(report, "Gaps: ", &gaps, ".");
}

static void about_base(struct mt_report *report, const struct mt_profile *base)
{
    static const enum mt_metric OPTIONAL[] = { MT_ALLOCS, MT_COPIES, MT_TIME_NS };

    if (base->sample_bytes > 1)
        notice(report, "The base's heap and copy figures are estimates from samples.");
    for (size_t i = 0; i < MT_COUNT(OPTIONAL); i++) {
        const char *why = mt_profile_lacks(base, OPTIONAL[i]);

        if (why && !mt_profile_lacks(report->profiles[MT_SIDE_NOW], OPTIONAL[i]))
            notice(report, mt_format("Not all of the change is real: in the base, %s.", why));
    }
}

static void about_options(struct mt_report *report, const struct mt_profile *profile)
{
    uint64_t blocks = 0;
    uint64_t bytes = 0;

    if (mt_filter_is_active(report->options))
        notice(report, profile->samples.count
                           ? "Filtered: sites and totals count only the matching stacks; the peak, "
                             "categories, threads and processes are whole."
                           : "No stack matches the filters.");
    for (size_t i = 0; i < report->suppressions.count; i++) {
        blocks = mt_sum(blocks, report->suppressions.at[i].blocks);
        bytes = mt_sum(bytes, report->suppressions.at[i].bytes);
    }
    if (report->suppressions.count)
        notice(report, mt_format("Suppressed: %s live in %s.", mt_format_bytes(bytes),
                                 mt_format_things(blocks, "block", "blocks")));
}

static void about_copies(struct mt_report *report, const struct mt_profile *profile)
{
    bool recorded = true;

    for (size_t i = 0; i < profile->processes.count; i++)
        recorded &= profile->processes.at[i].facts.copies != 0;
    notice(report, recorded ? "Not seen: copies that the compiler inlined, and copies inside libc."
                            : "Copies were not recorded (MTRACK_COPIES=0).");
}

void mt_notices_make(struct mt_report *report)
{
    const struct mt_profile *profile = report->profiles[MT_SIDE_NOW];
    const struct mt_profile *base = report->profiles[MT_SIDE_BASE];
    const size_t bad =
        report->inputs[MT_SIDE_NOW].bad_files + report->inputs[MT_SIDE_BASE].bad_files;

    if (bad)
        notice(report, mt_format("Incomplete: %s could not be read.",
                                 mt_format_things(bad, "file", "files")));
    about_processes(report, profile);
    if (!report->options->processes.count)
        about_execs(report, profile);
    about_modules(report);
    about_accuracy(report, profile);
    if (base)
        about_base(report, base);
    about_options(report, profile);
    about_copies(report, profile);
}
