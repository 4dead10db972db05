/* The report as JSON values, for --format json and for the HTML page. */
#ifndef MT_REPORT_JSON_H
#define MT_REPORT_JSON_H

#include "tools/report/report.h"

#include <jansson.h>

/* Everything that --format json has but "sites" and "groups". With --diff, "base" is the same. */
json_t *mt_json_summary(struct mt_report *report);

/* One element of "sites" or "groups". With --diff it has "base" and "change". */
json_t *mt_json_row(const struct mt_report *report, const struct mt_row *row);

/* One element of "stacks", without its "frames", and one of those. */
json_t *mt_json_stack(const struct mt_report *report, const struct mt_stack *stack);
json_t *mt_json_symbol(const struct mt_code_map *code, const struct mt_symbol *symbol);

#endif
