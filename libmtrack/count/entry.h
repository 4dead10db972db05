/*
 * Entering and leaving mtrack. One test of `mt_self.ready` covers every unusual state: a new or
 * ended thread, a pause, a vfork child, mtrack's own calls, and a signal handler that interrupts.
 */
#ifndef MT_COUNT_ENTRY_H
#define MT_COUNT_ENTRY_H

#include "libmtrack/count/threads.h"

enum {
    MT_CALL_TRAFFIC = 64, /* what a call takes from the budget, beside its block's bytes */
};

/* Code whose calls are not the program's: the allocator, libunwind and mtrack. Set at start. */
struct mt_code_range {
    uintptr_t start;
    uintptr_t bytes;
};

extern struct mt_code_range mt_foreign_code[4] MT_HIDDEN;

MT_INLINE bool mt_code_holds(struct mt_code_range range, uintptr_t pc)
{
    return pc - range.start < range.bytes;
}

MT_INLINE bool mt_is_foreign(const struct mt_caller *caller)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < MT_LENGTH(mt_foreign_code); i++)
        if (mt_unlikely(mt_code_holds(mt_foreign_code[i], caller->pc)))
            return true;
    return false;
}

/* Whether what the thread allocates, copies and maps is left out just now. */
MT_INLINE bool mt_is_paused(const struct mt_thread *thread)
{
    return mt_unlikely(thread->leaving & MT_LEAVE_DETOUR) && (mt_self.paused || mt_self.vforked);
}

MT_APART struct mt_thread *mt_enter_slow(const void *stack_mark);
MT_APART void mt_leave_slow(struct mt_thread *thread);
MT_APART void mt_read_clock(struct mt_thread *thread, int64_t budget);

MT_INLINE void mt_occupy(struct mt_thread *thread, const void *stack_mark)
{
    thread->stack_mark = stack_mark;
    mt_signal_fence();
    mt_self.ready = NULL;
    mt_signal_fence();
}

/* NULL if the call cannot be recorded. `stack_mark` is any address in the caller's frame. */
MT_INLINE struct mt_thread *mt_enter(const void *stack_mark)
{
    struct mt_thread *thread = mt_self.ready;

    if (mt_unlikely(!thread || thread->stale))
        return mt_enter_slow(stack_mark);
    mt_occupy(thread, stack_mark);
    return thread;
}

MT_INLINE void mt_leave(struct mt_thread *thread)
{
    mt_signal_fence();
    if (mt_unlikely(thread->leaving))
        mt_leave_slow(thread);
    else
        mt_self.ready = thread;
}

/* Before a change to the counters, so that the time up to now is booked at the old level. */
MT_INLINE void mt_spend(struct mt_thread *thread, uint64_t bytes)
{
    const int64_t budget = MT_LOAD(thread->budget) - (int64_t)bytes - MT_CALL_TRAFFIC;

    if (mt_likely(budget >= 0))
        MT_STORE(thread->budget, budget);
    else
        mt_read_clock(thread, budget);
}

/* Does what MT_LEAVE_PUBLISH asks for, before another change can ask again. */
MT_APART void mt_publish(struct mt_thread *thread);

MT_INLINE void mt_publish_due(struct mt_thread *thread)
{
    if (mt_unlikely(thread->leaving & MT_LEAVE_PUBLISH))
        mt_publish(thread);
}

/* After a change to `paused` or `vforked`: sends the thread's next call the slow way. */
void mt_divert(void);

#endif
