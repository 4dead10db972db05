/* The names that the user gives to categories and copies, each kept once under a small id. */
#ifndef MT_COUNT_LABELS_H
#define MT_COUNT_LABELS_H

#include "libmtrack/count/cells.h"
#include "libmtrack/count/gauges.h"

enum {
    MT_LABEL_BYTES = 1024, /* longer names are cut */
    MT_CATEGORY_LIMIT = MT_GAUGE_NO_SITE,
    MT_CATEGORY_UNKNOWN = 1, /* for calls without a module, and names past the limit */
};

/* Readers need no lock: a name is written before its place in `hashed` is published. */
struct mt_labels {
    uint32_t limit;
    uint32_t count; /* ids run from 1 to this */
    const char **names;
    uint16_t *hashed; /* 2 * limit places */
};

extern struct mt_labels mt_categories;
extern struct mt_labels mt_copy_labels;

/* Each returns 0 if the name is not there, or cannot be added. */
uint16_t mt_labels_find(const struct mt_labels *labels, const char *name);
uint16_t mt_labels_add(struct mt_labels *labels, const char *name);
uint16_t mt_labels_add_locked(struct mt_labels *labels, const char *name, size_t length);

#endif
