/* Says on stderr what a long run is doing. A run shorter than a second says nothing. */
#ifndef MT_REPORT_PROGRESS_H
#define MT_REPORT_PROGRESS_H

#include <stddef.h>

/* Cheap enough for any loop. */
void mt_progress(const char *activity, size_t done, size_t total);

/* Wipes the line from a terminal. Call it before anything else is written there. */
void mt_progress_clear(void);

/* Wipes the line, and keeps it away from a terminal that the report is about to fill. */
void mt_progress_stop(void);

#endif
