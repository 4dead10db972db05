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
    bool leaving; /* a call that may unmap it is under way */
};

struct mt_mapped {
    uint64_t bytes;
    uint64_t peak;
    uint64_t high; /* since the timeline last took it */
};

extern struct mt_mapped mt_mapped;

enum mt_map_change {
    MT_MAP_SET,     /* replaces whatever was there */
    MT_MAP_PROTECT, /* changes the anonymous pages, and leaves the others */
    MT_MAP_LEAVE,   /* before an unmap: once it is done, another thread may have the pages again */
    MT_MAP_LEFT,    /* after it: drops what is still marked as leaving */
    MT_MAP_STAYED,  /* after it has failed */
};

/* Returns what the pages at the range's start were. */
enum mt_pages mt_mappings_change_locked(enum mt_map_change change, struct mt_range range);

#endif
