/* The ways in which a process exits. */
#include "preload/exit.h"

#include "libmtrack/base/lock.h"
#include "preload/jemalloc.h"
#include "preload/real.h"
#include "preload/signals.h"
#include "preload/start.h"

#include <stdlib.h>
#include <unistd.h>

static int quick_exit_status;

static void dump_exit(int status)
{
    mt_schedule_dump(&(struct mt_occasion){ .trigger = MT_TRIGGER_EXIT, .status = status & 0xff });
    mt_signals_yield_to_death();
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
    mt_signals_yield_to_death();
}

static void on_quick_exit(void)
{
    dump_exit(MT_LOAD(quick_exit_status));
}

void mt_exit_install(void)
{
    on_exit(on_normal_exit, NULL);
    (void)at_quick_exit(on_quick_exit);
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
