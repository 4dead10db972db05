/* Failed allocations, by site, cause and stack. */
#include "tools/report/analysis.h"

static int most_first(const void *a, const void *b, void *context)
{
    (void)context;
    return mt_order(((const struct mt_failure_row *)b)->count,
                    ((const struct mt_failure_row *)a)->count);
}

void mt_failures_gather(struct mt_report *report)
{
    const struct mt_profile *profile = report->profiles[MT_SIDE_NOW];
    struct mt_index index = { 0 };

    if (!profile->totals[MT_FAILED])
        return;
    const struct mt_table_of_rows *table = mt_report_table(report, MT_GROUP_SITE);
    for (size_t i = 0; i < table->rows.count; i++) {
        const struct mt_row *row = &table->rows.at[i];
        const uint32_t *members = table->members[MT_SIDE_NOW] + row->first[MT_SIDE_NOW];

        for (uint32_t j = 0; j < row->count[MT_SIDE_NOW]; j++) {
            const struct mt_sample *sample = &profile->samples.at[members[j]];

            if (!mt_sample_figure(sample, MT_FAILED))
                continue;
            const uint32_t number = MT_NUMBER(&index, sample->node, (uintptr_t)sample->detail);
            if (number == report->failures.count)
                MT_APPEND(report->failures, (struct mt_failure_row){ row, sample, 0 });
            report->failures.at[number].count =
                mt_sum(report->failures.at[number].count, mt_sample_figure(sample, MT_FAILED));
        }
    }
    mt_index_free(&index);
    MT_SORT(report->failures, most_first, NULL);
    report->failures.count = mt_smaller(report->failures.count, MT_FAILURE_ROWS);
}
