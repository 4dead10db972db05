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

/* For a small call that sampling leaves out, so that its wrapper need save no register. */
MT_APART static void *pass(uintptr_t first, uintptr_t second, void *real, const void *returns_to)
{
    void *block = ((void *(*)(uintptr_t, uintptr_t))real)(first, second);
    const struct mt_caller *caller = MT_CALLER;

    mt_self.last_block = NULL;
    if (mt_likely(block))
        return block;
    /* Unoptimised, the wrapper calls us rather than jumps, and its frame is the next. */
    if (caller->pc != (uintptr_t)returns_to)
        caller = (const struct mt_caller *)caller->fp;
    mt_record_failure(caller, MT_FAILURE_NO_MEMORY);
    mt_keep_frame();
    return NULL;
}

#define PASS(name, first, second)                                                                  \
    pass((uintptr_t)(first), second, (void *)MT_STARTED_REAL(name), __builtin_return_address(0))

MT_EXPORT void *malloc(size_t size)
{
    if (mt_unlikely(mt_record_skips(size)))
        return PASS(malloc, size, 0);
    MT_HEAP_ALLOCATE(size, MT_REAL(malloc)(size));
}

MT_EXPORT void *calloc(size_t count, size_t size)
{
    if (mt_unlikely(mt_record_skips(product(count, size))))
        return PASS(calloc, count, size);
    MT_HEAP_ALLOCATE(product(count, size), MT_REAL(calloc)(count, size));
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

MT_SLOW static void free_first(void *block, uintptr_t pc)
{
    mt_heap_release(block, 0, 0, mt_real(MT_REAL_free), pc, MT_QUICK_DECLINED);
}

/* Every way out is a jump, so that it saves no registers. */
MT_EXPORT void free(void *block)
{
    if (!block)
        return;
    if (mt_unlikely(mt_heap_is_unsampled(block, (uintptr_t)__builtin_return_address(0)))) {
        MT_STARTED_REAL(free)(block);
        return;
    }

    void *real = MT_ACQUIRE(mt_reals[MT_REAL_free]);
    const enum mt_quick quick =
        mt_likely(real) ? mt_heap_release_quickly(MT_CALLER, block) : MT_QUICK_DECLINED;
    if (mt_likely(quick == MT_QUICK_DONE))
        ((__typeof__(&free))real)(block);
    else if (mt_likely(real))
        mt_heap_release(block, 0, 0, real, MT_CALLER->pc, quick);
    else
        free_first(block, MT_CALLER->pc);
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

MT_APART static void *reallocate(const struct mt_caller *caller, void *old, size_t size)
{
    __typeof__(&realloc) real = MT_REAL(realloc);

    if (!old) {
        const uint64_t began = mt_timer_start();

        return mt_heap_allocated(caller, real(NULL, size), size, began);
    }

    struct mt_resize resize = { .block = old };
    if (!mt_settings.quick_below ||
        !mt_quick_took(mt_quick_free_in(MT_TIER_32, false, caller, old, &resize.old)))
        resize = mt_record_resize_begin(caller, old);

    void *block = real(old, size);
    if (mt_quick_took(mt_quick_alloc(caller, block, size, &resize)))
        return block;
    return block || size ? mt_heap_resized(caller, &resize, block, size) : NULL;
}

MT_EXPORT void *realloc(void *block, size_t size)
{
    if (mt_unlikely(size < mt_settings.skips_below && size &&
                    !(block && mt_sample_may_hold(block)) && mt_record_skips(size)))
        return PASS(realloc, block, size);
    if (!block && mt_likely(!mt_settings.timing))
        return mt_heap_allocated_quickly(MT_CALLER, MT_REAL(realloc)(NULL, size), size);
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
