/* The C library's allocation functions. Pointers, sizes and errno pass through unchanged. */
#include "preload/heap.h"

#include <errno.h>
#include <malloc.h>

void free_sized(void *block, size_t size);
void free_aligned_sized(void *block, size_t alignment, size_t size);

static uint64_t product(size_t count, size_t size)
{
    size_t bytes;

    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

MT_EXPORT void *malloc(size_t size)
{
    MT_HEAP_ALLOCATE_BY(size, MT_REAL(malloc)(size), MT_STARTED_REAL(malloc)(size));
}

MT_EXPORT void *calloc(size_t count, size_t size)
{
    const uint64_t bytes = product(count, size);

    MT_HEAP_ALLOCATE_BY(bytes, MT_REAL(calloc)(count, size), MT_STARTED_REAL(calloc)(count, size));
}

MT_EXPORT void *valloc(size_t size)
{
    MT_HEAP_ALLOCATE(size, MT_REAL(valloc)(size));
}

MT_EXPORT void *pvalloc(size_t size)
{
    MT_HEAP_ALLOCATE(size, MT_REAL(pvalloc)(size));
}

static void aligned(const struct mt_caller *caller, void *block, size_t size, uint64_t began,
                    int error)
{
    if (!block && error == EINVAL)
        mt_record_failure(caller, MT_FAILURE_BAD_ALIGNMENT);
    else
        mt_heap_allocated(caller, block, size, began);
}

MT_INLINE void *allocate_aligned(const struct mt_caller *caller, void *(*real)(size_t, size_t),
                                 size_t alignment, size_t size)
{
    const uint64_t began = mt_timer_start();
    void *block = real(alignment, size);

    aligned(caller, block, size, began, errno);
    mt_keep_frame();
    return block;
}

MT_EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    return allocate_aligned(MT_CALLER, MT_REAL(aligned_alloc), alignment, size);
}

MT_EXPORT void *memalign(size_t alignment, size_t size)
{
    return allocate_aligned(MT_CALLER, MT_REAL(memalign), alignment, size);
}

MT_EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
    const uint64_t began = mt_timer_start();
    const int error = MT_REAL(posix_memalign)(block, alignment, size);

    if (error || *block)
        aligned(MT_CALLER, error ? NULL : *block, size, began, error);
    return error;
}

MT_APART static void free_slowly(void *block, uintptr_t pc, enum mt_quick quick)
{
    mt_heap_release(block, 0, 0, (void *)MT_REAL(free), pc, quick);
}

MT_APART static void free_anothers(void *block, uintptr_t pc)
{
    const enum mt_quick quick = mt_quick_free_in(MT_TIER_32, true, block, NULL);

    if (mt_likely(quick == MT_QUICK_DONE))
        MT_STARTED_REAL(free)(block);
    else
        free_slowly(block, pc, quick);
}

/* Every way out is a jump, so that it saves few registers. */
MT_EXPORT void free(void *block)
{
    const enum mt_quick quick = mt_heap_release_quickly(block, &MT_RETURNS_TO);

    if (mt_likely(quick == MT_QUICK_DONE))
        MT_STARTED_REAL(free)(block);
    else if (quick == MT_QUICK_ANOTHERS)
        free_anothers(block, MT_RETURNS_TO);
    else if (block)
        free_slowly(block, MT_RETURNS_TO, quick);
}

/* C23 allows these to be free itself, which may be the program's own. */
MT_EXPORT void free_sized(void *block, size_t size)
{
    (void)size;
    free(block);
}

MT_EXPORT void free_aligned_sized(void *block, size_t alignment, size_t size)
{
    (void)alignment, (void)size;
    free(block);
}

/* A NULL for no bytes is no failure: the block was freed. */
MT_INLINE void *reallocated(const struct mt_caller *caller, const struct mt_resize *resize,
                            void *block, size_t size)
{
    return block || size ? mt_heap_resized(caller, resize, block, size) : NULL;
}

MT_APART static void *reallocate_generally(const struct mt_caller *caller, void *old, size_t size)
{
    __typeof__(&realloc) real = MT_REAL(realloc);

    if (!old) {
        const uint64_t began = mt_timer_start();

        return mt_heap_allocated(caller, real(NULL, size), size, began);
    }

    const struct mt_resize resize = mt_record_resize_begin(caller, old);
    return reallocated(caller, &resize, real(old, size), size);
}

MT_APART static void *reallocate(const struct mt_caller *caller, void *old, size_t size)
{
    if (mt_sample_lacks(old) && size && mt_record_skips_alloc(size))
        return mt_heap_allocated_unseen(caller, MT_STARTED_REAL(realloc)(old, size));

    struct mt_resize resize = { .block = old };

    if (!mt_settings.quick_below ||
        !mt_quick_took(mt_quick_free_in(MT_TIER_32, false, old, &resize.old)))
        return reallocate_generally(caller, old, size);

    void *block = MT_STARTED_REAL(realloc)(old, size);
    if (mt_quick_is_common(size) &&
        mt_quick_took(mt_quick_alloc_in(MT_TIER_32, caller, block, size, &resize)))
        return block;
    return reallocated(caller, &resize, block, size);
}

MT_EXPORT void *realloc(void *block, size_t size)
{
    if (!block) {
        MT_HEAP_ALLOCATE_BY(size, MT_REAL(realloc)(NULL, size),
                            MT_STARTED_REAL(realloc)(NULL, size));
    }
    block = reallocate(MT_CALLER, block, size);
    mt_keep_frame();
    return block;
}

/* libc's version calls realloc, which would count the block again. */
MT_EXPORT void *reallocarray(void *block, size_t count, size_t size)
{
    __typeof__(&reallocarray) real = MT_REAL(reallocarray);

    if (mt_host.has_own_malloc) {
        block = real(block, count, size);
    } else if (__builtin_mul_overflow(count, size, &size)) {
        errno = ENOMEM;
        block = mt_heap_allocated(MT_CALLER, NULL, SIZE_MAX, 0);
    } else {
        block = reallocate(MT_CALLER, block, size);
    }
    mt_keep_frame();
    return block;
}
