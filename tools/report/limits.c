/* --limit: compares totals with what is allowed, and finds the sites responsible. */
#include "tools/common/strings.h"
#include "tools/report/analysis.h"
#include "tools/report/progress.h"

#include <inttypes.h>
#include <stdlib.h>

static uint64_t allowed_by(const struct mt_report *report, const struct mt_limit *limit)
{
    long double allowed = limit->amount;

    if (limit->form != MT_LIMIT_VALUE) {
        const long double base = report->profiles[MT_SIDE_BASE]->totals[limit->metric];

        allowed = base + (limit->form == MT_LIMIT_PERCENT ? base * allowed / 100 : allowed);
    }
    return allowed < INT64_MAX ? (uint64_t)allowed : INT64_MAX;
}

static void blame(struct mt_report *report, struct mt_verdict *verdict)
{
    const struct mt_table_of_rows *table = mt_report_table(report, MT_GROUP_SITE);
    const enum mt_metric metric = verdict->site_metric;
    struct mt_report plain = *report;
    size_t count = 0;

    /* The sites that grew, or for a fixed limit the largest, whatever the base had. */
    if (verdict->limit->form == MT_LIMIT_VALUE)
        plain.profiles[MT_SIDE_BASE] = NULL;
    const struct mt_row **rows = mt_table_rank(&plain, table, metric);
    for (size_t i = 0; rows[i] && count < MT_BLAMED_SITES; i++)
        if (!plain.profiles[MT_SIDE_BASE] ||
            rows[i]->figures[MT_SIDE_NOW][metric] > rows[i]->figures[MT_SIDE_BASE][metric])
            verdict->sites[count++] = rows[i];
    free((void *)rows);
}

bool mt_limits_apply(const struct mt_report *report)
{
    for (size_t i = 0; i < report->options->limits.count; i++) {
        const struct mt_limit *limit = &report->options->limits.at[i];
        const char *why = mt_profile_lacks(report->profiles[MT_SIDE_NOW], limit->metric);
        const char *where = "";

        if (!why && limit->form != MT_LIMIT_VALUE) {
            why = mt_profile_lacks(report->profiles[MT_SIDE_BASE], limit->metric);
            where = "in the base, ";
        }
        if (why) {
            mt_progress_clear();
            mt_complain("limit %s cannot be checked: %s%s", limit->text, where, why);
            return false;
        }
    }
    return true;
}

bool mt_limits_check(struct mt_report *report)
{
    bool hold = true;

    for (size_t i = 0; i < report->options->limits.count; i++) {
        const struct mt_limit *limit = &report->options->limits.at[i];
        struct mt_verdict verdict = {
            .limit = limit,
            .value = report->profiles[MT_SIDE_NOW]->totals[limit->metric],
            .allowed = allowed_by(report, limit),
            .site_metric = limit->metric == MT_MAX_BYTES ? MT_AT_PEAK_BYTES : limit->metric,
        };

        verdict.broken = verdict.value > verdict.allowed;
        if (verdict.broken)
            blame(report, &verdict);
        hold &= !verdict.broken;
        MT_APPEND(report->verdicts, verdict);
    }
    return hold;
}

const char *mt_verdict_words(const struct mt_verdict *verdict)
{
    const enum mt_metric metric = verdict->limit->metric;
    const char *value = mt_metric_format(metric, verdict->value);
    const char *allowed = mt_metric_format(metric, verdict->allowed);

    if (!verdict->broken)
        return mt_format("%s holds: %s of %s", verdict->limit->text, value, allowed);
    return mt_format("%s is broken: %s is %s over %s", verdict->limit->text, value,
                     mt_metric_format(metric, verdict->value - verdict->allowed), allowed);
}

const char *mt_verdict_figure(const struct mt_verdict *verdict, const struct mt_row *row)
{
    const enum mt_metric metric = verdict->site_metric;
    const uint64_t now = row->figures[MT_SIDE_NOW][metric];

    return verdict->limit->form == MT_LIMIT_VALUE
               ? mt_metric_format(metric, now)
               : mt_metric_format_change(metric, now, row->figures[MT_SIDE_BASE][metric]);
}

void mt_limits_complain(const struct mt_report *report)
{
    for (size_t i = 0; i < report->verdicts.count; i++) {
        const struct mt_verdict *verdict = &report->verdicts.at[i];

        if (verdict->broken)
            mt_complain("limit %s", mt_verdict_words(verdict));
        for (const struct mt_row *const *row = verdict->sites; *row; row++)
            mt_complain("  %10s  %s  %s", mt_verdict_figure(verdict, *row), (*row)->name,
                        mt_row_place(*row));
    }
}
