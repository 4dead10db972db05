/* When dumps are written: on request, at intervals, on growth and at the end. */
#ifndef MT_DUMP_SCHEDULE_H
#define MT_DUMP_SCHEDULE_H

#include "libmtrack/base/compiler.h"
#include "libmtrack/dump/format.h"

enum mt_growth {
    MT_GROWTH_HEAP,
    MT_GROWTH_MAPPED,
    MT_GROWTHS,
};

struct mt_occasion {
    enum mt_trigger trigger;
    uint32_t status;
    bool provisional; /* a death that may yet not happen: the next final dump replaces this one */
    uint64_t allocator_used_bytes;
    uint64_t allocator_resident_bytes;
    uint64_t allocator_metadata_bytes;
};

/* Written under the lock, read anywhere. */
extern uint64_t mt_schedule_next_ms MT_HIDDEN; /* from when mt_schedule_run has work to do */
extern uint64_t mt_checkpoint_above[MT_GROWTHS] MT_HIDDEN;

void mt_schedule_start_locked(void);

/* Books the time that has passed, and writes a periodic dump if one is due. */
MT_SLOW void mt_schedule_run(void);
MT_SLOW void mt_schedule_checkpoint(void);

/* Makes other threads wait for the lock in their next call, so that the counters hold still. */
void mt_schedule_hold_threads_locked(void);

/*
 * Writes a dump. Returns 0 or an errno value, which is ESRCH after the image's final dump and in a
 * child that ran no fork handlers.
 */
int mt_schedule_dump(const struct mt_occasion *occasion);
int mt_schedule_dump_locked(const struct mt_occasion *occasion);

/* After an exec that failed: dumps go on, and its final one is removed if it `wrote` one. */
void mt_schedule_revoke(bool wrote);

#endif
