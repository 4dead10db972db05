/* From a call to its cell: by the memo if it can, else by a walk. */
#ifndef MT_COUNT_ATTRIBUTE_H
#define MT_COUNT_ATTRIBUTE_H

#include "libmtrack/count/entry.h"

struct mt_target {
    struct mt_cell *cell; /* NULL if the call is not to be counted */
    uint32_t id;          /* then 0 for a foreign call, and MT_CELL_UNCOUNTED for a paused one */
};

struct mt_target mt_attribute(struct mt_thread *thread, const struct mt_caller *caller,
                              uint32_t context);

#ifdef MT_CHECKING /* tests/checking/ compares the cell's stack with libunwind's own walk */
void mt_attribute_check(const struct mt_thread *thread, const struct mt_caller *caller,
                        const struct mt_cell *cell);
#else
#define mt_attribute_check(thread, caller, cell) ((void)0)
#endif

#endif
