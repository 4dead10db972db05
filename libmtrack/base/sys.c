#include "libmtrack/base/sys.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

int (*mt_clock_source)(clockid_t clock, struct timespec *time) = clock_gettime;

uint64_t mt_clock_ns(clockid_t clock)
{
    struct timespec now = { 0 };

    mt_clock_source(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t mt_clock_ms(void)
{
    return mt_clock_ns(CLOCK_MONOTONIC_COARSE) / 1000000;
}

int32_t mt_sys_open(const char *path)
{
    return (int32_t)mt_sys(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

void mt_sys_read_file(const char *path, char *text, size_t size)
{
    const int32_t fd = mt_sys_open(path);
    int64_t length = 0;

    if (fd >= 0) {
        length = mt_sys(read, fd, text, size - 1);
        mt_sys(close, fd);
    }
    text[MT_MAX(length, 0)] = '\0';
}

int mt_sys_write_all(int32_t fd, const void *bytes, size_t length)
{
    uint64_t pending = 0;

    mt_sys(rt_sigpending, &pending, sizeof pending);
    for (size_t done = 0; done < length;) {
        const int64_t written = mt_sys(write, fd, (const char *)bytes + done, length - done);

        if (written == -EPIPE || written == -EFBIG) {
            const uint64_t raised =
                ~pending & (1U << ((written == -EPIPE ? SIGPIPE : SIGXFSZ) - 1));
            const struct timespec at_once = { 0 };

            mt_sys(rt_sigtimedwait, &raised, NULL, &at_once, sizeof raised);
        }
        if (written <= 0)
            return written ? (int)-written : EIO;
        done += (size_t)written;
    }
    return 0;
}

/* The kernel reads the new mask before it looks at `how`, so this changes nothing. */
bool mt_sys_is_readable(uintptr_t address)
{
    return address >= MT_PAGE_BYTES &&
           mt_sys(rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) == -EINVAL;
}

uint64_t mt_sys_block_signals(void)
{
    const uint64_t all = UINT64_MAX;
    uint64_t before = 0;

    mt_sys(rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
    return before;
}

void mt_sys_restore_signals(uint64_t mask)
{
    mt_sys(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}
