/* Turns the process's counters into a dump. */
#ifndef MT_DUMP_WRITER_H
#define MT_DUMP_WRITER_H

#include "libmtrack/dump/encoder.h"
#include "libmtrack/dump/schedule.h"

/* The history must be settled. Returns 0, or the sink's error. */
int mt_writer_write_locked(const struct mt_occasion *occasion, mt_sink *sink, void *context);

#endif
