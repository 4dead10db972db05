#ifndef MT_PRELOAD_JEMALLOC_H
#define MT_PRELOAD_JEMALLOC_H

#include "libmtrack/arch/arch.h"
#include "libmtrack/dump/schedule.h"

/* Adds jemalloc's statistics, if it is the allocator and this thread cannot be inside it. */
void mt_jemalloc_describe(const struct mt_caller *caller, struct mt_occasion *occasion);

#endif
