/* From a call to its cell: by the memo if it can, else by a walk. */
#ifndef MT_COUNT_ATTRIBUTE_H
#define MT_COUNT_ATTRIBUTE_H

#include "libmtrack/count/entry.h"
#include "libmtrack/stack/frames.h"

struct mt_target {
    struct mt_cell *cell; /* NULL if the call is not to be counted */
    uint32_t id;          /* then 0 for a foreign call, and MT_CELL_UNCOUNTED for a paused one */
};

MT_APART struct mt_target mt_attribute_slow(struct mt_thread *thread,
                                            const struct mt_caller *caller, uint64_t key);

#ifdef MT_CHECKING /* tests/checking/ compares the cell's stack with libunwind's own walk */
void mt_attribute_check(const struct mt_thread *thread, const struct mt_caller *caller,
                        const struct mt_cell *cell);
#endif

MT_INLINE struct mt_target mt_attribute(struct mt_thread *thread, const struct mt_caller *caller,
                                        uint32_t context)
{
    const uint64_t key = MT_LOAD(mt_frames_generation) | thread->scope | context;

    if (mt_is_paused(thread))
        return (struct mt_target){ NULL, mt_is_foreign(caller) ? 0 : MT_CELL_UNCOUNTED };

    const struct mt_memo_entry *entry = mt_memo_find(&thread->memo, caller, key);
    const struct mt_target target = mt_likely(entry)
                                        ? (struct mt_target){ entry->answer, entry->answer_id }
                                        : mt_attribute_slow(thread, caller, key);
#ifdef MT_CHECKING
    if (target.cell)
        mt_attribute_check(thread, caller, target.cell);
#endif
    return target;
}

#endif
