/* The steps from loaded profiles to a whole report, in the order in which they run. */
#ifndef MT_REPORT_ANALYSIS_H
#define MT_REPORT_ANALYSIS_H

#include "tools/report/report.h"

/* Returns false, having said why, if a suppression file cannot be used. */
bool mt_filter_read_suppressions(struct mt_report *report);

/* Drops the samples that the options leave out, and takes suppressed blocks out of the rest. */
void mt_filter_samples(struct mt_report *report, enum mt_side side);
bool mt_filter_is_active(const struct mt_options *options);

/* Gives every sample of both profiles its site. */
void mt_sites_choose(struct mt_report *report);

/* The number in report->sites of any stack's site. */
uint32_t mt_site_of_stack(struct mt_report *report, uint32_t node);

/* Numbers sites so that those of one row of the group get the same number. */
uint32_t mt_table_number_site(const struct mt_report *report, struct mt_index *index,
                              enum mt_group group, const struct mt_site *site);

void mt_failures_gather(struct mt_report *report);
void mt_findings_make(struct mt_report *report);
void mt_rss_explain(struct mt_report *report);
void mt_notices_make(struct mt_report *report);

/* Returns false, having said why, if a limit is on a figure that was not recorded. */
bool mt_limits_apply(const struct mt_report *report);

/* Returns whether every limit holds. */
bool mt_limits_check(struct mt_report *report);

/* Names each broken limit and its sites on stderr. */
void mt_limits_complain(const struct mt_report *report);

#endif
