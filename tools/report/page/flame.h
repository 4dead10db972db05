/* The tree that flame graphs are drawn from: stacks merged by function name, inlined ones too. */
#ifndef MT_PAGE_FLAME_H
#define MT_PAGE_FLAME_H

#include "tools/report/report.h"

/* The page colours by these, in this order. */
enum mt_flame_origin {
    MT_FLAME_PROGRAM,
    MT_FLAME_LIBRARY,
    MT_FLAME_PLUMBING, /* what call sites look through, and notes that are not code */
};

struct mt_flame_label {
    const char *name;
    const char *place; /* the module, and the source file if known */
    enum mt_flame_origin origin;
};

struct mt_flame_box {
    uint32_t parent; /* an earlier box; box 0 is the root */
    uint32_t label;
};

struct mt_flame {
    MT_LIST(struct mt_flame_label) labels;
    MT_LIST(struct mt_flame_box) boxes;
    uint32_t *ends[MT_SIDES]; /* for each sample, the box at which its stack ends */
};

/* Both sides of a diff go into one tree. */
struct mt_flame mt_flame_build(struct mt_report *report);

void mt_flame_free(struct mt_flame *flame);

#endif
