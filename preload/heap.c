#include "preload/heap.h"

#include "preload/loader.h"

void *mt_heap_allocated(const struct mt_caller *caller, void *block, uint64_t size, uint64_t began)
{
    if (mt_unlikely(!block))
        mt_record_failure(caller, size > PTRDIFF_MAX ? MT_FAILURE_TOO_LARGE : MT_FAILURE_NO_MEMORY);
    else if (!mt_quick_alloc_elsewhere(caller, block, size, NULL))
        mt_record_alloc(caller, block, size, began);
    return block;
}

void mt_heap_release_generally(void *block, uintptr_t second, uintptr_t third, void *real,
                               uintptr_t pc)
{
    struct mt_block freed = { 0 };

    if (block) {
        if (mt_unlikely(mt_code_holds(mt_host.loader, pc)))
            mt_loader_freed(block);
        freed = mt_record_free(&(struct mt_caller){ .pc = pc }, block);
    }

    const uint64_t began = mt_timer_start();
    ((mt_release *)real)(block, second, third);
    if (mt_unlikely(began))
        mt_record_free_time(freed, began);
    mt_keep_frame();
}

void *mt_heap_resized(const struct mt_caller *caller, const struct mt_resize *resize, void *block,
                      uint64_t size)
{
    if (!block) {
        mt_record_resize_undo(resize);
        return mt_heap_allocated(caller, NULL, size, 0);
    }
    mt_record_resize_end(caller, resize, block, size);
    return block;
}
