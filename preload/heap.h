/* What the wrappers of malloc, operator new and jemalloc's own interface have in common. */
#ifndef MT_PRELOAD_HEAP_H
#define MT_PRELOAD_HEAP_H

#include "libmtrack/count/record.h"
#include "preload/real.h"
#include "preload/start.h"

#include <stdlib.h>

MT_SLOW void mt_heap_failed(const struct mt_caller *caller, uint64_t size);

/* Reports a call's result, and returns it. */
MT_INLINE void *mt_heap_allocated(const struct mt_caller *caller, void *block, uint64_t size,
                                  uint64_t began)
{
    if (mt_likely(block))
        mt_record_alloc(caller, block, size, began);
    else
        mt_heap_failed(caller, size);
    mt_keep_frame();
    return block;
}

/* The body of a wrapper whose `call` returns a block of `size` bytes. */
#define MT_HEAP_ALLOCATE(size, call)                                                               \
    const uint64_t began = mt_timer_start();                                                       \
    return mt_heap_allocated(MT_CALLER, call, size, began)

/* The same for one that frees. If `call` ends in free, our frame shows that it is counted. */
#define MT_HEAP_RELEASE(block, call)                                                               \
    const struct mt_block freed =                                                                  \
        (block) ? mt_record_free(MT_CALLER, block) : (struct mt_block){ 0 };                       \
    const uint64_t began = mt_timer_start();                                                       \
    call;                                                                                          \
    if (mt_unlikely(began))                                                                        \
        mt_record_free_time(freed, began);                                                         \
    mt_keep_frame()

/* Ends or undoes a resize that gave `block`, and returns that. */
void *mt_heap_resized(const struct mt_caller *caller, const struct mt_resize *resize, void *block,
                      uint64_t size);

/* All of realloc. */
void *mt_heap_realloc(const struct mt_caller *caller, void *block, size_t size);

#endif
