/* Every way to set or read a disposition. libc's versions call its sigaction, not ours. */
#include "libmtrack/base/self.h"
#include "preload/real.h"
#include "preload/signals.h"

#include <errno.h>

/* They are deprecated, but programs call them. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

sighandler_t bsd_signal(int number, sighandler_t handler);
int __sigaction(int number, const struct sigaction *action, struct sigaction *old);

static sigset_t interrupting; /* by siginterrupt, for signal */

MT_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    return mt_signals_act(number, action, old);
}

MT_EXPORT int __sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    return mt_signals_act(number, action, old);
}

static sighandler_t set_handler(int number, sighandler_t handler, uint32_t flags, bool masks_itself)
{
    struct sigaction action = { .sa_handler = handler, .sa_flags = (int)flags };
    struct sigaction old;

    if (handler == SIG_ERR) {
        errno = EINVAL;
        return SIG_ERR;
    }
    if (masks_itself && sigaddset(&action.sa_mask, number) != 0)
        return SIG_ERR;
    return mt_signals_act(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

MT_EXPORT sighandler_t signal(int number, sighandler_t handler)
{
    return set_handler(number, handler, sigismember(&interrupting, number) ? 0 : SA_RESTART, true);
}

MT_EXPORT sighandler_t bsd_signal(int number, sighandler_t handler)
{
    return signal(number, handler);
}

MT_EXPORT sighandler_t ssignal(int number, sighandler_t handler)
{
    return signal(number, handler);
}

/* What `signal` becomes in strict ISO C. */
MT_EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return set_handler(number, handler, SA_RESETHAND | SA_NODEFER | SA_INTERRUPT, false);
}

MT_EXPORT sighandler_t sysv_signal(int number, sighandler_t handler)
{
    return __sysv_signal(number, handler);
}

MT_EXPORT int sigignore(int number)
{
    return set_handler(number, SIG_IGN, 0, false) == SIG_ERR ? -1 : 0;
}

MT_EXPORT sighandler_t sigset(int number, sighandler_t handler)
{
    const struct sigaction action = { .sa_handler = handler };
    struct sigaction old;
    sigset_t just_this;
    sigset_t blocked;

    sigemptyset(&just_this);
    if (sigaddset(&just_this, number) != 0 ||
        mt_signals_act(number, handler == SIG_HOLD ? NULL : &action, &old) != 0 ||
        sigprocmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &just_this, &blocked) != 0)
        return SIG_ERR;
    return sigismember(&blocked, number) ? SIG_HOLD : old.sa_handler;
}

MT_EXPORT int siginterrupt(int number, int interrupts)
{
    struct sigaction action;

    if (mt_signals_act(number, NULL, &action) != 0)
        return -1;
    (interrupts ? sigaddset : sigdelset)(&interrupting, number);
    action.sa_flags = interrupts ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
    return mt_signals_act(number, &action, NULL);
}

/* Rust and others install a signal stack only where they find none, so ours is not shown. */
MT_EXPORT int sigaltstack(const stack_t *stack, stack_t *old)
{
    const int result = MT_REAL(sigaltstack)(stack, old);

    if (result == 0 && old && old->ss_sp == mt_self.signal_stack)
        *old = (stack_t){ .ss_flags = SS_DISABLE };
    return result;
}
