/* Where the report goes. A file appears whole or not at all, and never in an input's place. */
#ifndef MT_REPORT_OUTPUT_H
#define MT_REPORT_OUTPUT_H

#include "tools/report/report.h"

struct mt_format {
    const char *name;
    mt_writer *write;
    bool is_binary;
    bool can_diff;
};

/* Ends with a format that has no name. The first is the default. */
extern const struct mt_format mt_formats[];

/* Both say why before they return NULL or false. */
FILE *mt_output_open(const struct mt_report *report);
bool mt_output_close(const struct mt_report *report, FILE *out);

#endif
