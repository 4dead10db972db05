/* Starting another program. exec ends this image, so its final dump comes first. */
#include "libmtrack/base/sys.h"
#include "libmtrack/dump/schedule.h"
#include "preload/real.h"
#include "preload/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Returns what mt_schedule_dump did. A path search tries many files that are not there. */
static int before_exec(const char *path)
{
    const int dumped = path && mt_sys(faccessat, AT_FDCWD, path, F_OK) == -ENOENT
                           ? ESRCH
                           : mt_schedule_dump(&(struct mt_occasion){ .trigger = MT_TRIGGER_EXEC });

    mt_signals_before_exec();
    return dumped;
}

static int exec_failed(int dumped)
{
    mt_signals_after_exec();
    if (dumped != ESRCH)
        mt_schedule_revoke(dumped == 0);
    return -1;
}

/* The body of a wrapper. */
#define EXEC(name, path, ...)                                                                      \
    __typeof__(&(name)) real = MT_REAL(name);                                                      \
    const int dumped = before_exec(path);                                                          \
    real(__VA_ARGS__);                                                                             \
    return exec_failed(dumped)

static int by_path(const char *path, char *const arguments[], char *const environment[])
{
    EXEC(execve, path, path, arguments, environment);
}

static int by_search(const char *name, char *const arguments[], char *const environment[])
{
    EXEC(execvpe, NULL, name, arguments, environment);
}

MT_EXPORT int execve(const char *path, char *const arguments[], char *const environment[])
{
    return by_path(path, arguments, environment);
}

MT_EXPORT int execv(const char *path, char *const arguments[])
{
    return by_path(path, arguments, environ);
}

MT_EXPORT int execvpe(const char *name, char *const arguments[], char *const environment[])
{
    return by_search(name, arguments, environment);
}

MT_EXPORT int execvp(const char *name, char *const arguments[])
{
    return by_search(name, arguments, environ);
}

MT_EXPORT int fexecve(int fd, char *const arguments[], char *const environment[])
{
    EXEC(fexecve, NULL, fd, arguments, environment);
}

MT_EXPORT int execveat(int folder, const char *path, char *const arguments[],
                       char *const environment[], int flags)
{
    EXEC(execveat, NULL, folder, path, arguments, environment, flags);
}

static int by_list(__typeof__(&by_path) start, const char *file, const char *first, va_list rest,
                   bool has_environment)
{
    va_list counting;
    size_t count = 1;

    va_copy(counting, rest);
    for (const char *argument = first; argument; argument = va_arg(counting, const char *))
        count++;
    va_end(counting);

    char **arguments = __builtin_alloca(count * sizeof *arguments);
    arguments[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(rest, char *);
    return start(file, arguments, has_environment ? va_arg(rest, char *const *) : environ);
}

#define EXEC_LIST(start, has_environment)                                                          \
    va_list rest;                                                                                  \
    va_start(rest, first);                                                                         \
    const int result = by_list(start, file, first, rest, has_environment);                         \
    va_end(rest);                                                                                  \
    return result

MT_EXPORT int execl(const char *file, const char *first, ...)
{
    EXEC_LIST(by_path, false);
}

MT_EXPORT int execle(const char *file, const char *first, ...)
{
    EXEC_LIST(by_path, true);
}

MT_EXPORT int execlp(const char *file, const char *first, ...)
{
    EXEC_LIST(by_search, false);
}

/* These exec inside libc, where no wrapper sees it. */
#define SPAWN(name, ...)                                                                           \
    __typeof__(&(name)) real = MT_REAL(name);                                                      \
    mt_signals_before_exec();                                                                      \
    __auto_type result = real(__VA_ARGS__);                                                        \
    mt_signals_after_exec();                                                                       \
    return result

MT_EXPORT int posix_spawn(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
                          const posix_spawnattr_t *attributes, char *const arguments[],
                          char *const environment[])
{
    SPAWN(posix_spawn, child, path, actions, attributes, arguments, environment);
}

MT_EXPORT int posix_spawnp(pid_t *child, const char *name,
                           const posix_spawn_file_actions_t *actions,
                           const posix_spawnattr_t *attributes, char *const arguments[],
                           char *const environment[])
{
    SPAWN(posix_spawnp, child, name, actions, attributes, arguments, environment);
}

MT_EXPORT int system(const char *command)
{
    SPAWN(system, command);
}

MT_EXPORT FILE *popen(const char *command, const char *mode)
{
    SPAWN(popen, command, mode);
}
