/* What the wrappers of malloc, operator new and jemalloc's own interface have in common. */
#ifndef MT_PRELOAD_HEAP_H
#define MT_PRELOAD_HEAP_H

#include "libmtrack/count/quick.h"
#include "preload/real.h"
#include "preload/start.h"

#include <stdlib.h>

/* The general path for a call's result, which it returns. */
void *mt_heap_allocated(const struct mt_caller *caller, void *block, uint64_t size, uint64_t began);

/* The same, for a size that mt_quick_is_common accepts. */
MT_INLINE void *mt_heap_allocated_quickly(const struct mt_caller *caller, void *block,
                                          uint64_t size)
{
    if (!mt_quick_took(mt_quick_alloc_in(MT_TIER_32, caller, block, size, NULL)))
        block = mt_heap_allocated(caller, block, size, 0);
    mt_keep_frame();
    return block;
}

/* For one that sampling has skipped. Failures are never sampled. */
MT_INLINE void *mt_heap_allocated_unseen(const struct mt_caller *caller, void *block)
{
    if (mt_unlikely(!block))
        block = mt_heap_allocated(caller, NULL, 0, 0);
    mt_keep_frame();
    return block;
}

/*
 * The body of a wrapper whose `call` returns a block of `size` bytes. `started_call` does the same,
 * but may take it that the library has started.
 */
#define MT_HEAP_ALLOCATE_BY(size, call, started_call)                                              \
    if (mt_quick_is_common(size))                                                                  \
        return mt_heap_allocated_quickly(MT_CALLER, started_call, size);                           \
    if (mt_record_skips_alloc(size))                                                               \
        return mt_heap_allocated_unseen(MT_CALLER, started_call);                                  \
    const uint64_t began = mt_timer_start();                                                       \
    void *allocated = mt_heap_allocated(MT_CALLER, call, size, began);                             \
    mt_keep_frame();                                                                               \
    return allocated

#define MT_HEAP_ALLOCATE(size, call) MT_HEAP_ALLOCATE_BY(size, call, call)

/* Any further arguments of a function that frees (size, flags, alignment) travel in registers. */
typedef void mt_release(void *block, uintptr_t second, uintptr_t third);

/* The general path and the real call. `pc` is the wrapper's return address. */
void mt_heap_release_generally(void *block, uintptr_t second, uintptr_t third, void *real,
                               uintptr_t pc);

/* Does what mt_heap_release_quickly has left, and the real call. */
MT_INLINE void mt_heap_release(void *block, uintptr_t second, uintptr_t third, void *real,
                               uintptr_t pc, enum mt_quick quick)
{
    if (mt_quick_took(quick) ||
        mt_likely(!mt_code_holds(mt_host.loader, pc) && mt_quick_free_elsewhere(block, NULL)))
        ((mt_release *)real)(block, second, third);
    else
        mt_heap_release_generally(block, second, third, real, pc);
}

/*
 * The allocator's miss on the block then overlaps ours on its record. The loader's frees may be
 * unloads: a link map is too large for the common tier, and is never passed over as unsampled.
 */
MT_INLINE enum mt_quick mt_heap_release_quickly(const void *block, const uintptr_t *pc)
{
    if (mt_first(mt_settings.sample_below))
        return mt_sample_lacks(block) && mt_likely(!mt_code_holds(mt_host.loader, *pc))
                   ? MT_QUICK_DONE
                   : MT_QUICK_DECLINED;
    if (mt_unlikely(!mt_settings.quick_below))
        return MT_QUICK_DECLINED;
    __builtin_prefetch((const void *)((uintptr_t)block - sizeof(size_t)), 1);
    return mt_quick_free_in(MT_TIER_32, false, block, NULL);
}

/* For a function that may end in free: our frame then shows that the block is counted. */
MT_INLINE void mt_heap_release_by(const struct mt_caller *caller, void *real, void *block,
                                  uintptr_t second, uintptr_t third)
{
    const enum mt_quick quick = mt_heap_release_quickly(block, &caller->pc);

    if (mt_likely(quick == MT_QUICK_DONE))
        ((mt_release *)real)(block, second, third);
    else
        mt_heap_release(block, second, third, real, caller->pc, quick);
    mt_keep_frame();
}

/* Ends or undoes a resize that gave `block`, and returns that. */
void *mt_heap_resized(const struct mt_caller *caller, const struct mt_resize *resize, void *block,
                      uint64_t size);

#endif
