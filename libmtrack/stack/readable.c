#include "libmtrack/stack/readable.h"

#include "libmtrack/base/sys.h"

#include <sys/auxv.h>

enum {
    LARGEST_STEP = 8 << 20, /* a stack pointer further below the proved part is another stack's */
};

static uintptr_t page_of(uintptr_t address)
{
    return address & ~(uintptr_t)(MT_PAGE_BYTES - 1);
}

/* The kernel's random bytes lie above the first stack; a thread's descriptor lies above its own. */
void mt_readable_adopt(struct mt_readable *readable)
{
    const uintptr_t top = mt_sys(gettid) == mt_sys(getpid) ? getauxval(AT_RANDOM)
                                                           : (uintptr_t)__builtin_thread_pointer();

    *readable =
        (struct mt_readable){ .own_start = page_of(top), .own_end = page_of(top) + MT_PAGE_BYTES };
}

void mt_readable_start_slow(struct mt_readable *readable, uintptr_t sp)
{
    if (sp > readable->floor && readable->own_start - sp < LARGEST_STEP) {
        uintptr_t page = page_of(sp) + MT_PAGE_BYTES;

        while (page < readable->own_start && mt_sys_is_readable(page))
            page += MT_PAGE_BYTES;
        if (page >= readable->own_start) {
            readable->start = readable->own_start = page_of(sp);
            readable->bytes = readable->own_end - readable->own_start;
            return;
        }
        readable->floor = page;
    }
    readable->start = page_of(sp);
    readable->bytes = MT_PAGE_BYTES;
}

bool mt_readable_prove(struct mt_readable *readable, uintptr_t address)
{
    if (mt_readable_is_own(readable, address)) {
        readable->start = readable->own_start;
        readable->bytes = readable->own_end - readable->own_start;
        return true;
    }
    if (!mt_sys_is_readable(address))
        return false;
    if (page_of(address) != readable->start + readable->bytes) {
        readable->start = page_of(address);
        readable->bytes = 0;
    }
    readable->bytes += MT_PAGE_BYTES;
    return true;
}
