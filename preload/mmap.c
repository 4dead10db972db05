/* Mappings. */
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
        mt_record_map(MT_CALLER, MT_MAP_SET, start, size,
                      flags & MAP_ANONYMOUS ? anonymous(protection) : MT_PAGES_OTHER);
    return start;
}

MT_EXPORT void *mmap64(void *hint, size_t size, int protection, int flags, int fd, off64_t offset)
    MT_ALIAS(mmap);

MT_EXPORT int munmap(void *start, size_t size)
{
    __typeof__(&munmap) real = MT_REAL(munmap);

    mt_record_map(MT_CALLER, MT_MAP_LEAVE, start, size, MT_PAGES_OTHER);
    const int result = real(start, size);
    mt_record_map(MT_CALLER, result == 0 ? MT_MAP_LEFT : MT_MAP_STAYED, start, size,
                  MT_PAGES_OTHER);
    return result;
}

MT_EXPORT void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    __typeof__(&mremap) real = MT_REAL(mremap);
    va_list arguments;

    va_start(arguments, flags);
    void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(arguments, void *) : NULL;
    va_end(arguments);

    const enum mt_pages pages =
        mt_record_map(MT_CALLER, MT_MAP_LEAVE, old, old_size, MT_PAGES_OTHER);
    void *start = real(old, old_size, size, flags, wanted);
    const bool stayed = start == MAP_FAILED || flags & MREMAP_DONTUNMAP;
    mt_record_map(MT_CALLER, stayed ? MT_MAP_STAYED : MT_MAP_LEFT, old, old_size, MT_PAGES_OTHER);
    if (start != MAP_FAILED)
        mt_record_map(MT_CALLER, MT_MAP_SET, start, size, pages);
    return start;
}

MT_EXPORT int mprotect(void *start, size_t size, int protection)
{
    const int result = MT_REAL(mprotect)(start, size, protection);

    if (result == 0)
        mt_record_map(MT_CALLER, MT_MAP_PROTECT, start, size, anonymous(protection));
    return result;
}
