/*
 * The one lock, for everything off the common path: learning, growing a table, dumping.
 *
 * Its holder has every signal blocked, runs on mtrack's own stack, calls nothing of the host's and
 * waits for no other thread, so anyone may wait for it, a signal handler too. The one exception is
 * fork, which holds it while taking libc's locks. A waiter gives that a moment, then gives up.
 */
#ifndef MT_BASE_LOCK_H
#define MT_BASE_LOCK_H

#include "libmtrack/base/self.h"

/* Runs work(argument) under the lock and keeps errno. Returns false if it could not run. */
bool mt_locked(void (*work)(void *), void *argument);

/*
 * The same, but signals stay blocked until the series is ended, which spares the locks in between
 * their two system calls each. It must end before any of the host's code runs.
 */
bool mt_locked_in_series(void (*work)(void *), void *argument);
MT_APART void mt_lock_end_series_slow(void);

MT_INLINE void mt_lock_end_series(void)
{
    if (mt_unlikely(mt_self.in_series))
        mt_lock_end_series_slow();
}

/* Around fork. `in_child` runs under the lock in the child; the parent passes NULL. */
void mt_lock_before_fork(void);
void mt_lock_after_fork(void (*in_child)(void *));

/* False in a child that ran no fork handlers: one of vfork, or of a raw clone. */
bool mt_lock_is_our_process(void);
void mt_lock_adopt_process(void);

#endif
