#include "libmtrack/dump/schedule.h"

#include "libmtrack/base/lock.h"
#include "libmtrack/base/sys.h"
#include "libmtrack/count/gaps.h"
#include "libmtrack/count/history.h"
#include "libmtrack/count/mappings.h"
#include "libmtrack/count/threads.h"
#include "libmtrack/dump/file.h"
#include "libmtrack/settings.h"

#include <errno.h>

enum {
    FIRST_CHECKPOINT = 64 << 20,
    CHECKPOINT_MARGIN = 1 << 20, /* for what other threads have pending */
    LOOKS_IN_A_TICK = 128,
};

uint64_t mt_schedule_next_ms;
uint64_t mt_checkpoint_above[MT_GROWTHS];

static uint64_t next_interval_ms;
static bool closed; /* the final dump is written; another might be cut short, and be left behind */

struct call {
    const struct mt_occasion *occasion;
    int error;
};

static void arm_checkpoints(void)
{
    for (uint32_t growth = 0; growth < MT_GROWTHS; growth++)
        MT_STORE(mt_checkpoint_above[growth], FIRST_CHECKPOINT);
}

void mt_schedule_start_locked(void)
{
    closed = false;
    next_interval_ms =
        mt_settings.interval_ms ? mt_history.start_ms + mt_settings.interval_ms : UINT64_MAX;
    MT_STORE(mt_schedule_next_ms, mt_history.start_ms + 1);
    arm_checkpoints();
}

void mt_schedule_hold_threads_locked(void)
{
    MT_STORE(mt_schedule_next_ms, 0);
    for (struct mt_thread *thread = mt_threads; thread; thread = thread->next)
        MT_STORE(thread->budget, 0);
}

int mt_schedule_dump_locked(const struct mt_occasion *occasion)
{
    const bool ends = occasion->trigger <= MT_TRIGGER_DEATH;
    const bool checkpoint = occasion->trigger == MT_TRIGGER_CHECKPOINT;

    if (closed || !mt_lock_is_our_process())
        return ESRCH;
    mt_schedule_hold_threads_locked();
    mt_history_advance_locked(mt_clock_ms(), true);

    const int error =
        mt_file_write_locked(occasion, ends || checkpoint, checkpoint || occasion->provisional);
    if (error)
        mt_gap(MT_GAP_FAILED_DUMP);
    else if (!checkpoint)
        mt_history_restart_recent_locked();
    closed = ends && !occasion->provisional;
    return error;
}

static void dump_locked(void *argument)
{
    struct call *call = argument;

    call->error = mt_schedule_dump_locked(call->occasion);
}

int mt_schedule_dump(const struct mt_occasion *occasion)
{
    struct call call = { occasion, EBUSY };

    if (!mt_lock_is_our_process())
        return ESRCH;
    if (!mt_locked(dump_locked, &call))
        mt_gap(MT_GAP_FAILED_DUMP);
    return call.error;
}

static void run_locked(void *unused)
{
    const uint64_t now = mt_clock_ms();
    const uint64_t rest =
        MT_MIN(mt_settings.tick_ms / LOOKS_IN_A_TICK, 8) + mt_threads_running / 16;

    (void)unused;
    if (now < mt_schedule_next_ms)
        return;
    mt_history_advance_locked(now, false);
    if (now >= next_interval_ms) {
        mt_schedule_dump_locked(&(struct mt_occasion){ .trigger = MT_TRIGGER_INTERVAL });
        while (next_interval_ms <= mt_clock_ms())
            next_interval_ms += mt_settings.interval_ms;
    }
    MT_STORE(mt_schedule_next_ms, MT_MIN(now + MT_MAX(rest, 1), next_interval_ms));
}

void mt_schedule_run(void)
{
    mt_locked(run_locked, NULL);
}

/* The next comes before this one can have fallen below 80% of the peak. */
static void checkpoint_locked(void *unused)
{
    const uint64_t levels[MT_GROWTHS] = { mt_gauge_level_locked(MT_GAUGE_PROCESS),
                                          mt_mapped.bytes };
    bool due = false;

    (void)unused;
    for (uint32_t growth = 0; growth < MT_GROWTHS; growth++) {
        if (levels[growth] <= mt_checkpoint_above[growth])
            continue;
        MT_STORE(mt_checkpoint_above[growth],
                 levels[growth] + levels[growth] / 4 - CHECKPOINT_MARGIN);
        due = true;
    }
    if (due)
        mt_schedule_dump_locked(&(struct mt_occasion){ .trigger = MT_TRIGGER_CHECKPOINT });
}

void mt_schedule_checkpoint(void)
{
    mt_locked(checkpoint_locked, NULL);
}

/* That dump replaced any checkpoint, so a process that has grown gets a new one. */
static void revoke_locked(void *wrote)
{
    closed = false;
    if (!*(const bool *)wrote)
        return;
    mt_file_remove_last_locked();
    if (mt_checkpoint_above[MT_GROWTH_HEAP] > FIRST_CHECKPOINT ||
        mt_checkpoint_above[MT_GROWTH_MAPPED] > FIRST_CHECKPOINT)
        mt_schedule_dump_locked(&(struct mt_occasion){ .trigger = MT_TRIGGER_CHECKPOINT });
}

void mt_schedule_revoke(bool wrote)
{
    mt_locked(revoke_locked, &wrote);
}
