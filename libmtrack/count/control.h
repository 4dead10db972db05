/* The part of mtrack.h that steers and reads the counters. See there for what each call means. */
#ifndef MT_COUNT_CONTROL_H
#define MT_COUNT_CONTROL_H

#define MTRACK_LIBRARY
#include "libmtrack/mtrack.h"

void mt_control_push(const char *category);
void mt_control_pop(void);
void mt_control_pause(void);
void mt_control_resume(void);
void mt_control_reset(void);
int mt_control_read_process(struct mtrack_counters *counters);
int mt_control_read_category(const char *category, struct mtrack_counters *counters);
int mt_control_read_thread(struct mtrack_counters *counters);

#endif
