/* The parts of the text and Markdown reports. Each writes nothing if it has nothing to say. */
#ifndef MT_REPORT_SECTIONS_H
#define MT_REPORT_SECTIONS_H

#include "tools/report/document.h"
#include "tools/report/report.h"

struct mt_view {
    struct mt_report *report;
    const struct mt_profile *profile;
    struct mt_document document;
    size_t top; /* rows in a table */
};

/* The rows of the chosen group with most of a figure, or in a diff the largest change of it. */
void mt_section_ranking(struct mt_view *view, enum mt_metric metric);
void mt_section_failures(struct mt_view *view);
void mt_section_limits(struct mt_view *view);

void mt_section_changes(struct mt_view *view);
void mt_section_categories(struct mt_view *view);
void mt_section_threads(struct mt_view *view);
void mt_section_processes(struct mt_view *view);
void mt_section_timeline(struct mt_view *view);
void mt_section_sizes(struct mt_view *view);
void mt_section_resident(struct mt_view *view);
void mt_section_own_memory(struct mt_view *view);
void mt_section_suppressions(struct mt_view *view);
void mt_section_tallies(struct mt_view *view, const char *title, const char *what,
                        const struct mt_tallies *tallies);

/* The largest process's heap over time, in one short line; NULL if there is too little of it. */
const char *mt_heap_sparkline(const struct mt_profile *profile);

/* The heading of a table that shows `shown` of `count` rows. */
void mt_section_heading(struct mt_view *view, const char *title, size_t count);

const char *mt_format_share(uint64_t part, uint64_t whole);

#endif
