/* Patterns that are usually worth fixing. The thresholds keep ordinary programs free of them. */
#include "tools/common/strings.h"
#include "tools/report/analysis.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_OF_A_KIND = 3,
    FEWEST_STEPS = 100,
    FEWEST_STEPS_IN_PLACE = 900, /* when this allocator happened to move little */
    FEWEST_STEP_BYTES = 1 << 20,
    STEPS_IN_A_BLOCK = 32, /* growth by an eighth, the slowest in common use, has 9 */
    FEWEST_TEMPORARIES = 10000,
    FEWEST_DUMPS = 3,
    FEWEST_GROWN_BYTES = 4096,
};

/* One row's live bytes through the dumps of one process. */
struct trend {
    uint32_t process; /* plus one */
    uint32_t dumps;   /* through which it has grown without a break */
    uint64_t first;
    uint64_t last;
    uint64_t held; /* in the dump being added up */
    const char *evidence;
    uint64_t growth;
};

static const char *small_steps(const uint64_t *figures, const uint64_t *totals)
{
    (void)totals;
    if (figures[MT_REALLOCS] < FEWEST_STEPS || figures[MT_ALLOC_BYTES] < FEWEST_STEP_BYTES ||
        (figures[MT_REALLOCS] < FEWEST_STEPS_IN_PLACE &&
         figures[MT_MOVED_BYTES] < FEWEST_STEP_BYTES) ||
        figures[MT_GROWN_BYTES] < figures[MT_REALLOCS] / 2 ||
        figures[MT_REALLOCS] < figures[MT_ALLOCS] / 2 ||
        figures[MT_GROWN_BYTES] > figures[MT_ALLOC_BYTES] / STEPS_IN_A_BLOCK)
        return NULL;
    return mt_format("grows a buffer in small steps: %s reallocs added %s, %s at a time, and moved "
                     "%s. Double the capacity instead.",
                     mt_format_count(figures[MT_REALLOCS]),
                     mt_format_bytes(figures[MT_GROWN_BYTES]),
                     mt_format_bytes(mt_larger(figures[MT_GROWN_BYTES] / figures[MT_REALLOCS], 1)),
                     mt_format_bytes(figures[MT_MOVED_BYTES]));
}

static const char *temporaries(const uint64_t *figures, const uint64_t *totals)
{
    if (figures[MT_ALLOCS] < FEWEST_TEMPORARIES || figures[MT_ALLOCS] < totals[MT_ALLOCS] / 20 ||
        figures[MT_TEMPORARY] < figures[MT_ALLOCS] / 10 * 9 || small_steps(figures, totals))
        return NULL;
    return mt_format("makes temporary blocks: %s of %s were freed before the next allocation. "
                     "Reuse one buffer, or use the stack.",
                     mt_format_count(figures[MT_TEMPORARY]), mt_format_count(figures[MT_ALLOCS]));
}

static void find_in_rows(struct mt_report *report, const char *kind, enum mt_metric metric,
                         const char *(*judge)(const uint64_t *figures, const uint64_t *totals))
{
    const struct mt_row **rows =
        mt_table_rank(report, mt_report_table(report, MT_GROUP_SITE), metric);
    const size_t limit = report->findings.count + MOST_OF_A_KIND;

    for (size_t i = 0; rows[i] && report->findings.count < limit; i++) {
        const char *evidence =
            judge(rows[i]->figures[MT_SIDE_NOW], report->profiles[MT_SIDE_NOW]->totals);

        if (evidence)
            MT_APPEND(report->findings, (struct mt_finding){ kind, rows[i], evidence });
    }
    free((void *)rows);
}

/* A final dump need not go on growing: many programs clean up before they exit. */
static void advance(struct trend *trend, const struct mt_holding *now,
                    const struct mt_process *process)
{
    if (trend->process != now->process + 1) { /* it held nothing in any earlier dump */
        trend->process = now->process + 1;
        trend->dumps = now->step == 1;
        trend->first = now->step ? 0 : trend->held;
        trend->last = 0;
    }
    if (trend->dumps == now->step && trend->held > trend->last) {
        trend->dumps++;
        trend->last = trend->held;
        if (trend->dumps >= FEWEST_DUMPS &&
            trend->dumps + mt_process_ended(process) >= process->dumps &&
            trend->last - trend->first >= mt_larger(trend->growth, FEWEST_GROWN_BYTES)) {
            trend->growth = trend->last - trend->first;
            trend->evidence =
                mt_format("grows in every one of %" PRIu32 " dumps of process %" PRIu64
                          ", from %s to %s live. Look for a leak, or a cache without a bound.",
                          trend->dumps, process->facts.pid, mt_format_bytes(trend->first),
                          mt_format_bytes(trend->last));
        }
    }
    trend->held = 0;
}

static uint32_t number_row(struct mt_report *report, struct mt_index *index, uint32_t node)
{
    const uint32_t site = mt_site_of_stack(report, node);

    return mt_table_number_site(report, index, MT_GROUP_SITE, &report->sites.at[site]);
}

static void follow_trends(struct mt_report *report, const struct mt_table_of_rows *table,
                          struct trend *trends)
{
    const struct mt_profile *profile = report->profiles[MT_SIDE_NOW];
    MT_LIST(struct trend *) touched = { 0 };
    struct mt_index index = { 0 };

    for (size_t i = 0; i < table->rows.count; i++) {
        const uint32_t sample = table->members[MT_SIDE_NOW][table->rows.at[i].first[MT_SIDE_NOW]];

        mt_table_number_site(report, &index, MT_GROUP_SITE,
                             &report->sites.at[profile->samples.at[sample].site]);
    }
    for (size_t i = 0; i < profile->holdings.count; i++) {
        const struct mt_holding *now = &profile->holdings.at[i];
        const uint32_t row = number_row(report, &index, now->node);

        if (row < table->rows.count) {
            if (!trends[row].held)
                MT_APPEND(touched, &trends[row]);
            trends[row].held = mt_sum(trends[row].held, now->live_bytes);
        }
        if (i + 1 < profile->holdings.count && now[1].process == now->process &&
            now[1].step == now->step)
            continue;
        while (touched.count)
            advance(touched.at[--touched.count], now, &profile->processes.at[now->process]);
    }
    free((void *)touched.at);
    mt_index_free(&index);
}

static void find_growth(struct mt_report *report)
{
    const struct mt_table_of_rows *table = mt_report_table(report, MT_GROUP_SITE);
    struct trend *trends = mt_zeroed(table->rows.count, sizeof *trends);

    follow_trends(report, table, trends);
    for (uint32_t found = 0; found < MOST_OF_A_KIND; found++) {
        size_t best = 0;

        for (size_t i = 0; i < table->rows.count; i++)
            if (trends[i].growth > trends[best].growth)
                best = i;
        if (!trends[best].growth)
            break;
        MT_APPEND(report->findings,
                  (struct mt_finding){ "growing", &table->rows.at[best], trends[best].evidence });
        trends[best].growth = 0;
    }
    free(trends);
}

void mt_findings_make(struct mt_report *report)
{
    if (report->profiles[MT_SIDE_BASE])
        return;
    if (report->profiles[MT_SIDE_NOW]->holdings.count)
        find_growth(report);
    find_in_rows(report, "small_steps", MT_REALLOCS, small_steps);
    find_in_rows(report, "temporary", MT_TEMPORARY, temporaries);
}
