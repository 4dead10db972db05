/* How a process ends and forks, and the loader's and libunwind's calls that concern us. */
#include "preload/lifecycle.h"

#include "libmtrack/base/lock.h"
#include "libmtrack/process.h"
#include "libmtrack/stack/frames.h"
#include "preload/jemalloc.h"
#include "preload/real.h"
#include "preload/signals.h"
#include "preload/start.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                      void *module);
void *mt_before_vfork(void);

static int quick_exit_status;

static void dump_exit(int status)
{
    mt_schedule_dump(&(struct mt_occasion){ .trigger = MT_TRIGGER_EXIT, .status = status & 0xff });
}

/* Registered before the program's handlers and the loader's destructors, so it runs after them. */
static void on_normal_exit(int status, void *unused)
{
    struct mt_occasion occasion = { .trigger = MT_TRIGGER_EXIT, .status = status & 0xff };

    (void)unused;
    if (!mt_lock_is_our_process())
        return;
    mt_jemalloc_describe(MT_CALLER, &occasion);
    mt_schedule_dump(&occasion);
}

static void on_quick_exit(void)
{
    dump_exit(MT_LOAD(quick_exit_status));
}

static void in_parent(void)
{
    mt_process_in_parent();
    if (mt_self.daemonizing)
        dump_exit(0);
}

static void in_child(void)
{
    mt_process_in_child();
    mt_signals_forked();
}

/* The first to register runs last before a fork and first after it. */
static void register_fork_handlers(void)
{
    static bool registered;

    if (!MT_SWAP(registered, true))
        MT_REAL(__register_atfork)(mt_process_before_fork, in_parent, in_child, NULL);
}

void mt_lifecycle_install(void)
{
    register_fork_handlers();
    on_exit(on_normal_exit, NULL);
    at_quick_exit(on_quick_exit);
}

MT_EXPORT int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                                void *module)
{
    register_fork_handlers();
    return MT_REAL(__register_atfork)(prepare, parent, child, module);
}

/* For a constructor that exits before ours has run. */
MT_EXPORT void exit(int status)
{
    mt_install();
    MT_REAL(exit)(status);
    __builtin_unreachable();
}

MT_EXPORT void quick_exit(int status)
{
    mt_install();
    MT_STORE(quick_exit_status, status);
    MT_REAL(quick_exit)(status);
    __builtin_unreachable();
}

MT_EXPORT void _exit(int status)
{
    __typeof__(&_exit) real = MT_REAL(_exit);

    dump_exit(status);
    real(status);
    __builtin_unreachable();
}

MT_EXPORT void _Exit(int status)
{
    _exit(status);
}

MT_EXPORT int daemon(int keep_folder, int keep_files)
{
    const pid_t before = getpid();

    mt_install();
    mt_self.daemonizing = true;
    const int result = MT_REAL(daemon)(keep_folder, keep_files);
    mt_self.daemonizing = false;
    if (getpid() == before) /* the fork failed */
        mt_schedule_revoke(true);
    return result;
}

MT_EXPORT pid_t _Fork(void)
{
    __typeof__(&_Fork) real = MT_REAL(_Fork);

    mt_process_before_fork();
    const pid_t child = real();
    if (child == 0)
        in_child();
    else
        mt_process_in_parent();
    return child;
}

/* The child shares our memory, this thread's too. The parent's next call clears the mark. */
__attribute__((used)) void *mt_before_vfork(void)
{
    void *real = mt_real(MT_REAL_vfork);

    mt_self.vforked = true;
    mt_divert();
    return real;
}

MT_ARCH_TRAMPOLINE(vfork, mt_before_vfork);

/* Unloads show in the loader's calls of free, unless those go to the program's own. */
MT_EXPORT int dlclose(void *handle)
{
    const int result = MT_REAL(dlclose)(handle);

    if (mt_host.has_own_malloc) {
        mt_frames_note_unload(NULL);
        mt_real_note_unload(NULL);
    }
    return result;
}

/* libunwind opens a pipe when we start it, which we never use and the host must not find. */
MT_EXPORT int pipe2(int ends[2], int flags)
{
    if (!mt_self.inside)
        return MT_REAL(pipe2)(ends, flags);
    errno = EMFILE;
    return -1;
}
