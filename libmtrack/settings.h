/* The MTRACK_* variables. They are read once, before anything is recorded, and never change. */
#ifndef MT_SETTINGS_H
#define MT_SETTINGS_H

#include "libmtrack/base/compiler.h"

struct mt_settings {
    uint64_t sample_below; /* smaller calls are drawn by chance; 0 in exact mode */
    uint64_t count_unit;   /* one call, in counters; more than 1 so that weights can be fractions */
    uint64_t quick_below;  /* sizes for the quick path; 0 when it is not to be taken */
    uint64_t quick_copy_below;
    uint64_t skips_below; /* sizes that need no further look if sampling skips them */
    uint64_t skips_copies_below;
    bool ignores_copies; /* all are left out, and need no look */
    uint64_t timing;
    uint64_t copies;
    uint64_t interval_ms; /* 0 for none */
    uint64_t depth;
    uint64_t tick_ms;
    uint64_t max_memory;
    uint64_t signal; /* 0 for none */
    uint64_t seed;   /* 0 for a random one */
    uint64_t run;
    const char *folder;
    const char *categories; /* well formed */
    const char *wrappers;
};

extern struct mt_settings mt_settings MT_HIDDEN;

/* A bad value gets a line on stderr, and the default. */
void mt_settings_read_locked(char *const *environment);

/* One glob of a list of category rules. */
struct mt_rule_text {
    const char *list; /* what is left; the caller sets this and zeroes the rest */
    const char *rule_end;
    const char *name;
    size_t name_length;
    const char *glob;
    size_t glob_length;
    bool malformed;
};

/* Steps to the next glob. Returns false at the end, or at a malformed rule. */
bool mt_settings_next_rule(struct mt_rule_text *rule);

#endif
