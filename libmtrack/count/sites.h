/* A new stack's call site and category, from the names of its frames. */
#ifndef MT_COUNT_SITES_H
#define MT_COUNT_SITES_H

#include "libmtrack/stack/walk.h"

struct mt_site {
    uint32_t gauge;
    uint16_t category;
};

/* One glob of MTRACK_CATEGORIES. Under the lock. */
struct mt_category_rule {
    struct mt_text glob;
    uint16_t category;
    bool matched;
};

extern struct mt_category_rule *mt_category_rules;
extern uint32_t mt_category_rule_count;

void mt_sites_start_locked(void);

/* Takes the lock only for frames that it has not met. */
struct mt_site mt_sites_choose(const struct mt_tree *tree, struct mt_path stack, bool wants_gauge);

#endif
