#include "libmtrack/base/lock.h"

#include "libmtrack/base/sys.h"

#include <errno.h>
#include <linux/futex.h>

enum {
    FREE,
    HELD,
    AWAITED,
};

enum {
    NAP_NS = 50 * 1000 * 1000,
    FORK_PATIENCE_NAPS = 5,
    STACK_BYTES = 512 * 1024, /* the demangler's worst case, twice over */
};

MT_TLS struct mt_self mt_self;

static uint32_t state;
static uint32_t forks; /* odd while a fork holds the lock */
static uint32_t stuck; /* the value of `forks` on which someone gave up */
static int64_t our_pid;

/* The holder's. */
static struct mt_thread *was_ready;
static uint64_t old_signals;
static _Alignas(16) char stack[STACK_BYTES] MT_SPARSE;

static bool acquire(bool for_fork)
{
    const struct timespec nap = { 0, NAP_NS };
    uint32_t expected = FREE;
    uint32_t naps = 0;

    if (__atomic_compare_exchange_n(&state, &expected, HELD, false, __ATOMIC_ACQUIRE,
                                    __ATOMIC_RELAXED))
        return true;
    while (__atomic_exchange_n(&state, AWAITED, __ATOMIC_ACQUIRE) != FREE) {
        const uint32_t fork = MT_LOAD(forks);

        if (fork % 2 && !for_fork && (naps >= FORK_PATIENCE_NAPS || MT_LOAD(stuck) == fork)) {
            MT_STORE(stuck, fork);
            return false;
        }
        if (mt_sys(futex, &state, FUTEX_WAIT_PRIVATE, AWAITED, &nap) != -ETIMEDOUT)
            continue;
        if (!mt_self.vforked && !mt_lock_is_our_process())
            return false; /* a raw clone left the holder behind */
        naps = fork % 2 && fork == MT_LOAD(forks) ? naps + 1 : 0;
    }
    return true;
}

static void unblock(uint64_t signals)
{
    if (!mt_self.in_series)
        mt_sys_restore_signals(signals);
}

static bool enter(bool for_fork)
{
    if (mt_self.inside)
        return false;

    const uint64_t signals = mt_self.in_series ? 0 : mt_sys_block_signals();
    if (!acquire(for_fork)) {
        unblock(signals);
        return false;
    }
    old_signals = signals;
    was_ready = mt_self.ready;
    mt_self.ready = NULL;
    mt_self.inside = true;
    return true;
}

static void leave(void)
{
    const uint64_t signals = old_signals;

    mt_self.inside = false;
    mt_self.ready = mt_self.direct ? was_ready : NULL;
    if (__atomic_exchange_n(&state, FREE, __ATOMIC_RELEASE) == AWAITED)
        mt_sys(futex, &state, FUTEX_WAKE_PRIVATE, 1);
    unblock(signals);
}

static void run(void (*work)(void *), void *argument)
{
    const int saved_errno = errno;

#ifdef MT_SANITIZED /* a sanitizer must know the stack that it runs on */
    (void)stack;
    work(argument);
#else
    mt_arch_call_on(argument, work, stack + sizeof stack);
#endif
    errno = saved_errno;
}

bool mt_locked(void (*work)(void *), void *argument)
{
    if (!enter(false))
        return false;
    run(work, argument);
    leave();
    return true;
}

bool mt_locked_in_series(void (*work)(void *), void *argument)
{
    if (!mt_self.in_series && !mt_self.inside) {
        mt_self.signals = mt_sys_block_signals();
        mt_self.in_series = true;
    }
    return mt_locked(work, argument);
}

void mt_lock_end_series_slow(void)
{
    mt_self.in_series = false;
    mt_sys_restore_signals(mt_self.signals);
}

void mt_lock_before_fork(void)
{
    if (enter(true))
        MT_STORE(forks, forks + 1);
}

void mt_lock_after_fork(void (*in_child)(void *))
{
    if (!mt_self.inside)
        return;
    MT_STORE(forks, forks + 1);
    if (in_child)
        run(in_child, NULL);
    leave();
}

bool mt_lock_is_our_process(void)
{
    return mt_sys(getpid) == MT_LOAD(our_pid);
}

void mt_lock_adopt_process(void)
{
    MT_STORE(our_pid, mt_sys(getpid));
}
