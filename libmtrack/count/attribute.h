/* From a call to its cell: by the memo if it can, else by a walk. */
#ifndef MT_COUNT_ATTRIBUTE_H
#define MT_COUNT_ATTRIBUTE_H

#include "libmtrack/count/entry.h"

/* After a miss in the memo. `context` includes the scope. */
struct mt_target mt_attribute_by_walk(struct mt_thread *thread, const struct mt_caller *caller,
                                      uint32_t context);

#ifdef MT_CHECKING /* tests/checking/ compares the cell's stack with libunwind's own walk */
void mt_attribute_check(const struct mt_thread *thread, const struct mt_caller *caller,
                        uint32_t cell);
#else
#define mt_attribute_check(thread, caller, cell) ((void)(thread), (void)(caller))
#endif

MT_INLINE struct mt_target mt_attribute_to(const struct mt_thread *thread,
                                           const struct mt_caller *caller,
                                           const struct mt_memo_entry *entry)
{
    mt_attribute_check(thread, caller, entry->answer_id);
    if (!entry->answer)
        __builtin_unreachable();
    return (struct mt_target){ entry->answer, entry->answer_id };
}

enum mt_look {
    MT_LOOK_GLANCE = 1,
    MT_LOOK_FURTHER = 2, /* in the rest of the memo, and then by a walk */
    MT_LOOK_BOTH = 3,
};

/* For a thread that is not paused. The target has no cell if a glance alone did not find it. */
MT_INLINE struct mt_target mt_attribute_quickly(struct mt_thread *thread,
                                                const struct mt_caller *caller, uint32_t context,
                                                enum mt_look look)
{
    context |= thread->scope;

    const struct mt_memo_entry *entry =
        look & MT_LOOK_GLANCE ? mt_memo_glance(&thread->memo, caller, context) : NULL;
    if (mt_unlikely(!entry) && look & MT_LOOK_FURTHER &&
        !(entry = mt_memo_search(&thread->memo, caller, context)))
        return mt_attribute_by_walk(thread, caller, context);
    return mt_likely(entry) ? mt_attribute_to(thread, caller, entry)
                            : (struct mt_target){ NULL, 0 };
}

struct mt_target mt_attribute(struct mt_thread *thread, const struct mt_caller *caller,
                              uint32_t context);

#endif
