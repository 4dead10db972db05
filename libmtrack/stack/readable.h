/*
 * Which stack words a walk may read. Hand-written code and coroutine entries sometimes have unwind
 * information that leads off the stack, so a page is read only once it is known to be there. The
 * thread's own stack is proved once; a page of any other, once for each walk.
 */
#ifndef MT_STACK_READABLE_H
#define MT_STACK_READABLE_H

#include "libmtrack/arch/arch.h"

struct mt_readable {
    uintptr_t start; /* the window of the walk under way */
    uintptr_t bytes;
    uintptr_t own_start; /* the proved part of the thread's own stack */
    uintptr_t own_end;
    uintptr_t floor; /* the own stack does not reach down to here */
};

/* On the thread that is to use it. */
void mt_readable_adopt(struct mt_readable *readable);

MT_APART bool mt_readable_prove(struct mt_readable *readable, uintptr_t address);
MT_APART void mt_readable_start_slow(struct mt_readable *readable, uintptr_t sp);

MT_INLINE bool mt_readable_is_own(const struct mt_readable *readable, uintptr_t address)
{
    return address >= readable->own_start && address < readable->own_end;
}

MT_INLINE void mt_readable_start(struct mt_readable *readable, const void *sp)
{
    readable->start = readable->own_start;
    readable->bytes = readable->own_end - readable->own_start;
    if (mt_unlikely((uintptr_t)sp - readable->start >= readable->bytes))
        mt_readable_start_slow(readable, (uintptr_t)sp);
}

MT_INLINE bool mt_readable(struct mt_readable *readable, const uintptr_t *slot)
{
    const uintptr_t address = (uintptr_t)slot;

    return mt_likely(address % sizeof *slot == 0) &&
           (mt_likely(address - readable->start < readable->bytes) ||
            mt_readable_prove(readable, address));
}

#endif
