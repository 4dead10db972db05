/*
 * The program's own anonymous mappings, as sorted ranges of whole pages. Reservations are kept
 * too, uncounted, as mprotect may make them writable. Everything needs the lock.
 */
#ifndef MT_COUNT_MAPPINGS_H
#define MT_COUNT_MAPPINGS_H

#include "libmtrack/base/compiler.h"

enum mt_pages {
    MT_PAGES_OTHER, /* unmapped, a file's, or unknown */
    MT_PAGES_RESERVED,
    MT_PAGES_WRITABLE,
};

struct mt_range {
    uintptr_t start;
    uintptr_t end;
    uint32_t cell; /* of the call that made it writable */
    enum mt_pages pages;
};

struct mt_mapped {
    uint64_t bytes;
    uint64_t peak;
    uint64_t high; /* since the timeline last took it */
};

extern struct mt_mapped mt_mapped;

/* Replaces whatever was there. Returns what was at its start. */
struct mt_range mt_mappings_set_locked(struct mt_range range);

/* Changes the anonymous pages within the range, and leaves the others. */
void mt_mappings_protect_locked(struct mt_range range);

/* Takes back a call that mt_mappings_set_locked counted. */
void mt_mappings_restore_locked(struct mt_range range);

#endif
