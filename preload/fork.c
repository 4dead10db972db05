/* The ways in which a process is copied. */
#include "preload/fork.h"

#include "libmtrack/dump/schedule.h"
#include "libmtrack/process.h"
#include "preload/real.h"
#include "preload/signals.h"
#include "preload/start.h"

#include <linux/sched.h>
#include <sys/syscall.h>
#include <unistd.h>

int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                      void *module);
void *mt_before_vfork(void);

/* Without their variable argument lists, so that they can pass all on in a jump. */
long mt_syscall(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");
int mt_clone(int (*body)(void *), void *stack, int flags, void *argument, pid_t *parent_tid,
             void *tls, pid_t *child_tid) __asm__("clone");

struct clone_start {
    int (*body)(void *);
    void *argument;
};

static void in_parent(void)
{
    mt_process_in_parent();
    if (mt_self.daemonizing)
        mt_schedule_dump(&(struct mt_occasion){ .trigger = MT_TRIGGER_EXIT });
}

static void in_child(void)
{
    mt_process_in_child();
    mt_signals_forked();
}

/* The first to register runs last before a fork and first after it. */
void mt_fork_install(void)
{
    static bool registered;

    if (!MT_SWAP(registered, true))
        MT_REAL(__register_atfork)(mt_process_before_fork, in_parent, in_child, NULL);
}

MT_EXPORT int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                                void *module)
{
    mt_fork_install();
    return MT_REAL(__register_atfork)(prepare, parent, child, module);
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

/* For the forks that run no handlers. */
static int64_t after_fork(int64_t child)
{
    if (child == 0)
        in_child();
    else
        mt_process_in_parent();
    return child;
}

MT_EXPORT pid_t _Fork(void)
{
    __typeof__(&_Fork) real = MT_REAL(_Fork);

    mt_process_before_fork();
    return (pid_t)after_fork(real());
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

/* Whether a clone with these flags is a fork by another name. */
static bool is_fork(uint64_t flags)
{
    return !(flags & (CLONE_VM | CLONE_VFORK | CLONE_SETTLS));
}

static int run_clone(void *argument)
{
    const struct clone_start *start = argument;

    in_child();

    const int status = start->body(start->argument);
    mt_schedule_dump(&(struct mt_occasion){ .trigger = MT_TRIGGER_EXIT, .status = status & 0xff });
    return status;
}

MT_EXPORT int mt_clone(int (*body)(void *), void *stack, int flags, void *argument,
                       pid_t *parent_tid, void *tls, pid_t *child_tid)
{
    __typeof__(&mt_clone) real = (__typeof__(real))mt_real(MT_REAL_clone);
    struct clone_start start = { body, argument };

    if (!body || !is_fork((uint32_t)flags))
        return real(body, stack, flags, argument, parent_tid, tls, child_tid);
    mt_process_before_fork();
    return (int)after_fork(real(run_clone, stack, flags, &start, parent_tid, tls, child_tid));
}

MT_SLOW static long fork_by_syscall(long number, long a, long b, long c, long d, long e)
{
    __typeof__(&mt_syscall) real = (__typeof__(real))mt_real(MT_REAL_syscall);

    mt_process_before_fork();
    return after_fork(real(number, a, b, c, d, e, 0));
}

MT_EXPORT long mt_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    __typeof__(&mt_syscall) real = (__typeof__(real))mt_real(MT_REAL_syscall);

    if (number == SYS_exit_group)
        _exit((int)a);
    if (number == MT_SYS_FORK || (number == SYS_clone && !b && is_fork((uint64_t)a)))
        return fork_by_syscall(number, a, b, c, d, e);
    return real(number, a, b, c, d, e, f);
}
