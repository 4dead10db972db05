/* Finds the dumps of one run among the others in its folder, and has mtrack-report sum them up. */
#ifndef MT_LAUNCHER_SUMMARY_H
#define MT_LAUNCHER_SUMMARY_H

#include <dirent.h>
#include <stdbool.h>
#include <stdint.h>

struct mt_summary {
    const char *folder;
    uint64_t run;          /* the value of MTRACK_RUN, which every dump of the run carries */
    struct dirent **older; /* sorted; these need not be read */
    size_t older_count;
};

/* Call before the program starts. */
struct mt_summary mt_summary_begin(const char *folder);

/*
 * Prints to standard error: the report, whose path is `report`, or if that is NULL only a warning
 * of a built-in malloc. Returns whether the run left any dump, and frees the summary.
 */
bool mt_summary_end(struct mt_summary *summary, const char *report);

#endif
