/* Mappings. Pages are struck off before they go, as another thread may get them straight after. */
#include "libmtrack/count/record.h"
#include "preload/real.h"

#include <stdarg.h>
#include <sys/mman.h>

static enum mt_pages anonymous(int protection)
{
    return protection & PROT_WRITE ? MT_PAGES_WRITABLE : MT_PAGES_RESERVED;
}

MT_EXPORT void *mmap(void *hint, size_t size, int protection, int flags, int fd, off_t offset)
{
    void *start = MT_REAL(mmap)(hint, size, protection, flags, fd, offset);

    if (start != MAP_FAILED && flags & (MAP_ANONYMOUS | MAP_FIXED))
        mt_record_map(MT_CALLER, start, size,
                      flags & MAP_ANONYMOUS ? anonymous(protection) : MT_PAGES_OTHER);
    return start;
}

MT_EXPORT void *mmap64(void *hint, size_t size, int protection, int flags, int fd, off64_t offset)
    __attribute__((alias("mmap")));

MT_EXPORT int munmap(void *start, size_t size)
{
    __typeof__(&munmap) real = MT_REAL(munmap);
    const struct mt_range before = mt_record_map(MT_CALLER, start, size, MT_PAGES_OTHER);
    const int result = real(start, size);

    if (result != 0)
        mt_record_map_undo(before);
    return result;
}

MT_EXPORT void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    __typeof__(&mremap) real = MT_REAL(mremap);
    va_list arguments;

    va_start(arguments, flags);
    void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(arguments, void *) : NULL;
    va_end(arguments);

    const struct mt_range before = mt_record_map(MT_CALLER, old, old_size, MT_PAGES_OTHER);
    void *start = real(old, old_size, size, flags, wanted);
    if (start == MAP_FAILED || flags & MREMAP_DONTUNMAP)
        mt_record_map_undo(before);
    if (start != MAP_FAILED)
        mt_record_map(MT_CALLER, start, size, before.pages);
    return start;
}

MT_EXPORT int mprotect(void *start, size_t size, int protection)
{
    const int result = MT_REAL(mprotect)(start, size, protection);

    if (result == 0)
        mt_record_protect(MT_CALLER, start, size, anonymous(protection));
    return result;
}
