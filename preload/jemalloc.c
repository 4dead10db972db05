/*
 * jemalloc's own interface. Some libraries call these whenever they exist, so without jemalloc
 * they do what they can with the standard functions.
 */
#include "preload/jemalloc.h"

#include "preload/dynamic.h"
#include "preload/heap.h"

#include <errno.h>
#include <malloc.h>
#include <string.h>

void *mallocx(size_t size, int flags);
void *rallocx(void *block, size_t size, int flags);
size_t xallocx(void *block, size_t size, size_t extra, int flags);
void dallocx(void *block, int flags);
void sdallocx(void *block, size_t size, int flags);

enum {
    FLAG_ALIGNMENT_BITS = 0x3f,
    FLAG_ZERO = 0x40,
};

static bool has_mallocx(void)
{
    mt_start();
    return MT_LOAD(mt_host.has_mallocx);
}

/* Through our own wrapper this would be mtrack's call, so it goes to the next one directly. */
static void *allocate_plainly(size_t size, int flags)
{
    const size_t alignment = (size_t)1 << (flags & FLAG_ALIGNMENT_BITS);
    void *block =
        mt_host.has_own_malloc ? memalign(alignment, size) : MT_REAL(memalign)(alignment, size);

    return block && flags & FLAG_ZERO ? memset(block, 0, malloc_usable_size(block)) : block;
}

MT_EXPORT void *mallocx(size_t size, int flags)
{
    __typeof__(&mallocx) real = MT_REAL(mallocx);

    if (real && !MT_LOAD(mt_host.has_mallocx)) /* a plugin has brought it since */
        MT_STORE(mt_host.has_mallocx, true);
    if (!real && mt_host.has_own_malloc)
        return allocate_plainly(size, flags);
    MT_HEAP_ALLOCATE(size, real ? real(size, flags) : allocate_plainly(size, flags));
}

static void *resize_plainly(void *old, size_t size, int flags)
{
    const size_t kept = malloc_usable_size(old);
    void *block = allocate_plainly(size, flags);

    if (block) {
        MT_REAL(memmove)(block, old, MT_MIN(kept, size));
        (mt_host.has_own_malloc ? free : MT_REAL(free))(old);
    }
    return block;
}

MT_EXPORT void *rallocx(void *block, size_t size, int flags)
{
    __typeof__(&rallocx) real = has_mallocx() ? MT_REAL(rallocx) : NULL;

    if (!real && mt_host.has_own_malloc)
        return resize_plainly(block, size, flags);

    const struct mt_resize resize = mt_record_resize_begin(MT_CALLER, block);
    return mt_heap_resized(MT_CALLER, &resize, (real ? real : resize_plainly)(block, size, flags),
                           size);
}

MT_EXPORT size_t xallocx(void *block, size_t size, size_t extra, int flags)
{
    __typeof__(&xallocx) real = has_mallocx() ? MT_REAL(xallocx) : NULL;

    if (!real && mt_host.has_own_malloc)
        return malloc_usable_size(block);

    const struct mt_resize resize = mt_record_resize_begin(MT_CALLER, block);
    const size_t usable = real ? real(block, size, extra, flags) : malloc_usable_size(block);
    if (usable >= size)
        mt_record_resize_end(MT_CALLER, &resize, block, size + MT_MIN(extra, usable - size));
    else
        mt_record_resize_undo(&resize);
    return usable;
}

MT_EXPORT void dallocx(void *block, int flags)
{
    __typeof__(&dallocx) real = has_mallocx() ? MT_REAL(dallocx) : NULL;

    if (!real) {
        free(block);
        return;
    }
    mt_heap_release_by(MT_CALLER, (void *)real, block, (uint32_t)flags, 0);
}

MT_EXPORT void sdallocx(void *block, size_t size, int flags)
{
    __typeof__(&sdallocx) real = has_mallocx() ? MT_REAL(sdallocx) : NULL;

    if (!real) {
        free(block);
        return;
    }
    mt_heap_release_by(MT_CALLER, (void *)real, block, size, (uint32_t)flags);
}

/* A signal handler may have interrupted jemalloc; a stack that ends early may hide one. */
static bool may_be_interrupting(const struct mt_caller *caller)
{
    struct mt_thread *thread = mt_enter(caller);

    if (!thread)
        return true;

    const bool plain = mt_walk_is_plain(&thread->trail, caller);
    mt_leave(thread);
    return !plain;
}

void mt_jemalloc_describe(const struct mt_caller *caller, struct mt_occasion *occasion)
{
    int (*control)(const char *, void *, size_t *, void *, size_t) =
        mt_host.allocator ? (__typeof__(control))mt_dynamic_find(mt_host.allocator, "mallctl")
                          : NULL;
    const int saved_errno = errno;
    uint64_t epoch = 1;
    size_t size = sizeof(uint64_t);

    if (!control || may_be_interrupting(caller))
        return;
    control("epoch", NULL, NULL, &epoch, sizeof epoch);
    control("stats.allocated", &occasion->allocator_used_bytes, &size, NULL, 0);
    control("stats.resident", &occasion->allocator_resident_bytes, &size, NULL, 0);
    control("stats.metadata", &occasion->allocator_metadata_bytes, &size, NULL, 0);
    errno = saved_errno;
}
