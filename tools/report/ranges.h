/* Nested address ranges, for finding the innermost one around an address by binary search. */
#ifndef MT_REPORT_RANGES_H
#define MT_REPORT_RANGES_H

#include "tools/common/containers.h"

struct mt_range {
    uint64_t low;
    uint64_t high;    /* the first address after it */
    uint64_t item;    /* of equal ranges, the one with the largest item is innermost */
    size_t enclosing; /* set by mt_ranges_seal(): an index plus one */
};

struct mt_ranges {
    MT_LIST(struct mt_range) list;
};

void mt_ranges_add(struct mt_ranges *ranges, uint64_t low, uint64_t high, uint64_t item);

/* Call it once, between adding and finding. */
void mt_ranges_seal(struct mt_ranges *ranges);

/* NULL if no range holds the address. */
const struct mt_range *mt_ranges_find(const struct mt_ranges *ranges, uint64_t address);

#endif
