/*
 * The kernel, without libc between: nothing here sets errno, is a cancellation point or can be
 * interposed by the host. Failures are negative errno values.
 */
#ifndef MT_BASE_SYS_H
#define MT_BASE_SYS_H

#include "libmtrack/arch/arch.h"

#include <sys/syscall.h>
#include <time.h>

#define mt_sys(name, ...) MT_SYS_(SYS_##name, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define MT_SYS_(number, a, b, c, d, e, f, ...)                                                     \
    mt_arch_syscall(number, (const int64_t[6]){ (int64_t)(a), (int64_t)(b), (int64_t)(c),          \
                                                (int64_t)(d), (int64_t)(e), (int64_t)(f) })

/* libc's own, once the preload has found it: the host may fake time. Tests fake it here too. */
extern int (*mt_clock_source)(clockid_t clock, struct timespec *time) MT_HIDDEN;

uint64_t mt_clock_ns(clockid_t clock);

/* Cheap, and as coarse as the scheduler's tick. */
uint64_t mt_clock_ms(void);

/* Opens a file for reading. */
int32_t mt_sys_open(const char *path);

/* Reads the start of a file and ends it with a NUL. It is empty if the file cannot be read. */
void mt_sys_read_file(const char *path, char *text, size_t size);

/* Returns 0 or a positive errno value. With signals blocked, leaves no SIGPIPE or SIGXFSZ. */
int mt_sys_write_all(int32_t fd, const void *bytes, size_t length);

bool mt_sys_is_readable(uintptr_t address);

/* Returns the mask to give to mt_sys_restore_signals. */
uint64_t mt_sys_block_signals(void);
void mt_sys_restore_signals(uint64_t mask);

#endif
