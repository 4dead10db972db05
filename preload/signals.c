#include "preload/signals.h"

#include "libmtrack/base/lock.h"
#include "libmtrack/base/sys.h"
#include "libmtrack/dump/request.h"
#include "libmtrack/dump/schedule.h"
#include "libmtrack/settings.h"
#include "preload/real.h"
#include "preload/requests.h"
#include "preload/start.h"

#include <errno.h>

#define BIT(number) ((uint64_t)1 << ((number)-1))

#define FAULTS (BIT(SIGSEGV) | BIT(SIGBUS) | BIT(SIGFPE) | BIT(SIGILL) | BIT(SIGABRT))
#define FATAL                                                                                      \
    (FAULTS | BIT(SIGHUP) | BIT(SIGINT) | BIT(SIGQUIT) | BIT(SIGPIPE) | BIT(SIGALRM) |             \
     BIT(SIGTERM) | BIT(SIGUSR1) | BIT(SIGUSR2) | BIT(SIGXCPU) | BIT(SIGTRAP))

/* The program's part of a disposition, where the kernel holds ours. The kernel has the mask. */
struct wish {
    void (*handler)(int);
    int flags;
};

struct change {
    int number;
    const struct sigaction *action;
    struct sigaction *old;
    int error;
};

struct delivery {
    int number;
    struct wish wish;
};

/* Under the lock. */
static struct wish wishes[NSIG];
static uint32_t execs;

static uint64_t watched;  /* written once */
static int64_t dying_pid; /* set first thing by the handler of a fatal signal */

static void on_signal(int number, siginfo_t *info, void *context);

static bool asks_for_dumps(int number)
{
    return (uint64_t)number == mt_settings.signal || number == MT_REQUEST_SIGNAL;
}

static bool is_function(void (*handler)(int))
{
    return handler != SIG_DFL && handler != SIG_IGN;
}

/* A one-shot handler, abort() and an ignored fault go back to the default without a wrapper. */
static bool must_catch(int number, const struct sigaction *action)
{
    if (action->sa_handler == SIG_IGN)
        return (asks_for_dumps(number) || FAULTS & BIT(number)) && !execs;
    return asks_for_dumps(number) || action->sa_handler == SIG_DFL || number == SIGABRT ||
           (uint32_t)action->sa_flags & SA_RESETHAND;
}

static struct sigaction in_place_of(struct sigaction action)
{
    const uint32_t flags = is_function(action.sa_handler)
                               ? (uint32_t)action.sa_flags & ~SA_RESETHAND
                               : SA_RESTART | SA_ONSTACK;

    action.sa_sigaction = on_signal;
    action.sa_flags = (int)(flags | SA_SIGINFO);
    return action;
}

/* A vfork child has dispositions of its own but our memory, so it gets what it asks for. */
static void change_locked(void *argument)
{
    struct change *change = argument;
    const struct sigaction *action = change->action;
    const bool catching = action && must_catch(change->number, action) && mt_lock_is_our_process();
    const struct sigaction ours = catching ? in_place_of(*action) : (struct sigaction){ 0 };
    struct wish *wish = &wishes[change->number];
    const int restorer = 0x04000000; /* a flag that libc adds to every action that it installs */

    change->error =
        MT_REAL(sigaction)(change->number, catching ? &ours : action, change->old) ? errno : 0;
    if (change->error)
        return;
    if (change->old->sa_sigaction == on_signal) {
        change->old->sa_handler = wish->handler;
        change->old->sa_flags = wish->flags;
    }
    if (catching) {
        MT_STORE(wish->handler, action->sa_handler);
        MT_STORE(wish->flags, action->sa_flags | (watched & BIT(change->number) ? restorer : 0));
    }
}

/* Installs the program's own disposition again, as what we need in its place may have changed. */
static void review_locked(int number)
{
    struct sigaction now = { 0 };
    struct sigaction old = { 0 };
    struct change look = { number, NULL, &now, 0 };

    change_locked(&look);
    if (!look.error)
        change_locked(&(struct change){ number, &now, &old, 0 });
}

int mt_signals_act(int number, const struct sigaction *action, struct sigaction *old)
{
    __typeof__(&sigaction) real = MT_REAL(sigaction);

    if (number < 1 || number >= NSIG || !(MT_ACQUIRE(watched) & BIT(number)))
        return real(number, action, old);

    const struct sigaction wanted = action ? *action : (struct sigaction){ 0 };
    struct sigaction before = { 0 };
    struct change change = { number, action ? &wanted : NULL, &before, 0 };
    if (!mt_locked(change_locked, &change))
        change_locked(&change); /* a fork is stuck, and the program must not be refused */
    if (change.error)
        errno = change.error;
    else if (old)
        *old = before;
    return change.error ? -1 : 0;
}

static void deliver_locked(void *argument)
{
    struct delivery *delivery = argument;
    struct wish *wish = &wishes[delivery->number];

    delivery->wish = (struct wish){ MT_LOAD(wish->handler), MT_LOAD(wish->flags) };
    if (is_function(wish->handler) && (uint32_t)wish->flags & SA_RESETHAND && !mt_self.vforked) {
        MT_STORE(wish->handler, SIG_DFL);
        review_locked(delivery->number);
    }
}

/* The signal comes again as this handler returns, so a core dump shows where it first came. */
static void die(int number, siginfo_t *info, ucontext_t *context)
{
    const struct sigaction by_default = { .sa_handler = SIG_DFL };
    const int64_t pid = mt_sys(getpid);
    const int64_t tid = mt_sys(gettid);

    mt_sys_block_signals();
    mt_schedule_dump(&(struct mt_occasion){
        .trigger = MT_TRIGGER_DEATH, .status = (uint32_t)number, .provisional = pid == 1 });
    MT_REAL(sigaction)(number, &by_default, NULL);
    sigdelset(&context->uc_sigmask, number);
    if (mt_sys(rt_tgsigqueueinfo, pid, tid, number, info) != 0)
        mt_sys(tgkill, pid, tid, number);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    struct delivery delivery = { .number = number };

    if (number == MT_REQUEST_SIGNAL && mt_requests_answer(info))
        return;
    if (!asks_for_dumps(number) && MT_LOAD(wishes[number].handler) == SIG_DFL)
        MT_STORE(dying_pid, mt_sys(getpid));
    if (!mt_locked(deliver_locked, &delivery))
        deliver_locked(&delivery);

    const struct wish wish = delivery.wish;
    if ((uint64_t)number == mt_settings.signal)
        mt_requests_signalled(info, wish.handler != SIG_DFL);
    else if (wish.handler == SIG_DFL ||
             (wish.handler == SIG_IGN && FAULTS & BIT(number) && info->si_code > 0))
        die(number, info, context);
    if (wish.handler == SIG_DFL)
        return;
    if (is_function(wish.handler))
        ((void (*)(int, siginfo_t *, void *))(void (*)(void))wish.handler)(number, info, context);

    /* If this was abort(), the process dies once we return. If it was raise(), it goes on. */
    if (number == SIGABRT && info->si_code == SI_TKILL && info->si_pid == mt_sys(getpid))
        mt_schedule_dump(&(struct mt_occasion){
            .trigger = MT_TRIGGER_DEATH, .status = SIGABRT, .provisional = true });
}

/* The kernel spares process 1 the signals that it does not catch, so there we catch only faults. */
static void install_locked(void *unused)
{
    const uint64_t numbers = (mt_sys(getpid) == 1 ? FAULTS : FATAL) | BIT(MT_REQUEST_SIGNAL) |
                             (mt_settings.signal ? BIT(mt_settings.signal) : 0);

    (void)unused;
    for (int number = 1; number < NSIG; number++)
        if (numbers & BIT(number))
            review_locked(number);
    MT_PUBLISH(watched, numbers);
}

void mt_signals_install(void)
{
    (void)MT_REAL(sigaction);
    mt_locked(install_locked, NULL);
}

/* In a vfork child the review itself installs SIG_IGN, and the parent's count stays as it is. */
static void count_exec_locked(void *change)
{
    if (mt_lock_is_our_process())
        execs = *(const int32_t *)change ? execs + *(const uint32_t *)change : 0;
    for (int number = 1; number < NSIG; number++)
        if (wishes[number].handler == SIG_IGN)
            review_locked(number);
}

static void count_exec(int32_t change)
{
    mt_locked(count_exec_locked, &change);
}

/* The wait has an end, as another thread may have installed a handler just in time. */
void mt_signals_yield_to_death(void)
{
    const struct timespec patience = { .tv_sec = 1 };

    if (MT_LOAD(dying_pid) && MT_LOAD(dying_pid) == mt_sys(getpid))
        mt_sys(nanosleep, &patience, NULL);
}

/* Natively, a fatal signal to the process itself ends the sender too before kill returns. */
MT_EXPORT int kill(pid_t pid, int number)
{
    struct sigaction action;
    uint64_t blocked = 0;
    const bool fatal = pid > 1 && pid == mt_sys(getpid) && number > 0 && number < NSIG &&
                       FATAL & BIT(number) && !asks_for_dumps(number) &&
                       mt_signals_act(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL;
    const int result = MT_REAL(kill)(pid, number);

    if (fatal && mt_sys(rt_sigprocmask, SIG_BLOCK, NULL, &blocked, sizeof blocked) == 0 &&
        !(blocked & BIT(number))) {
        MT_STORE(dying_pid, pid);
        mt_signals_yield_to_death();
    }
    return result;
}

void mt_signals_before_exec(void)
{
    mt_signals_yield_to_death();
    count_exec(1);
}

void mt_signals_after_exec(void)
{
    count_exec(-1);
}

void mt_signals_forked(void)
{
    if (execs)
        count_exec(0);
}
