/* What the wrappers of malloc, operator new and jemalloc's own interface have in common. */
#ifndef MT_PRELOAD_HEAP_H
#define MT_PRELOAD_HEAP_H

#include "libmtrack/count/quick.h"
#include "preload/real.h"
#include "preload/start.h"

#include <stdlib.h>

/* The general path for a call's result, which it returns. */
void *mt_heap_allocated(const struct mt_caller *caller, void *block, uint64_t size, uint64_t began);

/* The same, trying the quick path first. */
MT_INLINE void *mt_heap_allocated_quickly(const struct mt_caller *caller, void *block,
                                          uint64_t size)
{
    const enum mt_quick quick = mt_quick_alloc(caller, block, size);

    if (mt_unlikely(quick == MT_QUICK_UNFINISHED))
        mt_quick_finish();
    else if (mt_unlikely(quick == MT_QUICK_DECLINED))
        block = mt_heap_allocated(caller, block, size, 0);
    mt_keep_frame();
    return block;
}

/* The body of a wrapper whose `call` returns a block of `size` bytes. */
#define MT_HEAP_ALLOCATE(size, call)                                                               \
    if (mt_likely(!mt_settings.timing))                                                            \
        return mt_heap_allocated_quickly(MT_CALLER, call, size);                                   \
    const uint64_t began = mt_timer_start();                                                       \
    void *allocated = mt_heap_allocated(MT_CALLER, call, size, began);                             \
    mt_keep_frame();                                                                               \
    return allocated

/* Returns whether the free is recorded, or need not be. */
MT_INLINE bool mt_heap_released_quickly(const struct mt_caller *caller, const void *block)
{
    const enum mt_quick quick =
        mt_likely(mt_settings.quick_below) ? mt_quick_free(caller, block) : MT_QUICK_DECLINED;

    if (mt_unlikely(quick == MT_QUICK_UNFINISHED))
        mt_quick_finish();
    return quick != MT_QUICK_DECLINED || !block ||
           (!mt_sample_may_hold(block) && !mt_settings.timing);
}

/* Any further arguments of a function that frees (size, flags, alignment) travel in registers. */
typedef void mt_release(void *block, uintptr_t second, uintptr_t third);

/* The general path for a free. If `real` ends in free, our frame shows that it is counted. */
void mt_heap_release(void *block, uintptr_t second, uintptr_t third, mt_release *real,
                     const struct mt_caller *caller);

MT_INLINE void mt_heap_release_quickly(void *block, uintptr_t second, uintptr_t third, void *real,
                                       const struct mt_caller *caller)
{
    if (mt_likely(mt_heap_released_quickly(caller, block)))
        ((mt_release *)real)(block, second, third);
    else
        mt_heap_release(block, second, third, (mt_release *)real, caller);
    mt_keep_frame();
}

/* Ends or undoes a resize that gave `block`, and returns that. */
void *mt_heap_resized(const struct mt_caller *caller, const struct mt_resize *resize, void *block,
                      uint64_t size);

#endif
