#include "libmtrack/count/entry.h"

#include "libmtrack/base/lock.h"
#include "libmtrack/base/sys.h"
#include "libmtrack/count/gaps.h"
#include "libmtrack/dump/schedule.h"
#include "libmtrack/settings.h"

#include <signal.h>

enum {
    NESTING_LIMIT = 8,
    /*
     * Reading the clock on every call would double the cost. A quiet thread does so all the same; a
     * busy one waits for a small part of its recent traffic, which bounds what can be misdated.
     */
    BUDGET_PART = 64,
    LARGEST_BUDGET = 128 * 1024,
    LARGEST_WITH_INTERVAL = 4 * 1024,
};

struct mt_code_range mt_foreign_code[4];

/* Whether the call that holds the thread's state was left by a longjmp from a signal handler. */
static bool was_abandoned(const void *stack_mark)
{
    const uintptr_t held_at = (uintptr_t)mt_self.thread->stack_mark;
    stack_t signal_stack = { 0 };

    return held_at && (uintptr_t)stack_mark + MT_SIGNAL_FRAME_BYTES > held_at &&
           mt_sys(sigaltstack, NULL, &signal_stack) == 0 && !(signal_stack.ss_flags & SS_ONSTACK);
}

static void forget_abandoned_calls(void)
{
    for (struct mt_thread *thread = mt_self.thread; thread; thread = thread->inner)
        mt_publish_due(thread);
    mt_self.direct = false;
    mt_self.detours = 0;
}

struct mt_thread *mt_enter_slow(const void *stack_mark)
{
    if (mt_self.inside)
        return NULL;
    mt_divert(); /* from a stale state */
    if (mt_self.vforked && mt_lock_is_our_process())
        mt_self.vforked = false;
    if (mt_self.vforked && !mt_self.thread)
        return NULL;
    if ((mt_self.direct || mt_self.detours) && mt_self.thread && !mt_self.ended &&
        was_abandoned(stack_mark))
        forget_abandoned_calls();

    const uint32_t nesting = (uint32_t)mt_self.direct + mt_self.detours;
    if (nesting == 0 && mt_self.thread && !mt_self.ended)
        mt_self.thread->stack_mark = stack_mark;
    mt_signal_fence();
    mt_self.detours++;
    mt_signal_fence();

    struct mt_thread *thread = nesting < NESTING_LIMIT ? mt_thread_claim(nesting) : NULL;
    if (!thread) {
        mt_self.detours--;
        mt_gap(MT_GAP_UNRECORDED_CALL);
        return NULL;
    }
    /* A call that is deeper than the abandoned ones shows it by having no signal on its stack. */
    if (nesting >= 2 && !mt_self.ended && mt_walk_is_plain(&thread->trail, MT_CALLER)) {
        forget_abandoned_calls();
        return mt_enter_slow(stack_mark);
    }
    thread->stack_mark = stack_mark;
    thread->scope = thread->outermost->scope;
    thread->leaving = MT_LEAVE_DETOUR;
    return thread;
}

/* Each step leaves a state in which a signal handler finds itself nested, until the last. */
static void end_detour(struct mt_thread *thread)
{
    const bool outermost = thread == thread->outermost;
    const bool direct =
        thread == mt_self.thread && !mt_self.ended && !mt_self.paused && !mt_self.vforked;

    if (!outermost && ((const struct mt_share *)thread->shares.items)->pending)
        mt_gauges_flush(&thread->shares);
    if (outermost && mt_self.ended)
        mt_thread_release();
    mt_self.direct |= direct;
    mt_signal_fence();
    mt_self.detours--;
    mt_signal_fence();
    if (direct)
        mt_self.ready = thread;
}

void mt_publish(struct mt_thread *thread)
{
    struct mt_share *shares = thread->shares.items;

    thread->leaving &= ~(uint32_t)MT_LEAVE_PUBLISH;
    mt_gauge_publish(shares, thread->due.site);
    mt_gauge_publish(shares, thread->due.category);
    mt_gauge_publish(shares, MT_GAUGE_PROCESS);
    if (MT_LOAD(mt_published[MT_GAUGE_PROCESS]) >
        (int64_t)MT_LOAD(mt_checkpoint_above[MT_GROWTH_HEAP]))
        thread->leaving |= MT_LEAVE_CHECKPOINT;
}

void mt_leave_slow(struct mt_thread *thread)
{
    mt_publish_due(thread);

    const uint32_t reasons = thread->leaving;
    thread->leaving = 0;
    if (reasons & MT_LEAVE_DETOUR)
        end_detour(thread);
    else
        mt_self.ready = thread;
    if (reasons & MT_LEAVE_CHECKPOINT)
        mt_schedule_checkpoint();
}

void mt_divert(void)
{
    if (mt_self.ready) {
        mt_occupy(mt_self.ready, NULL);
        mt_self.direct = false;
    }
}

void mt_read_clock(struct mt_thread *thread, int64_t budget)
{
    const uint64_t now = mt_clock_ms();
    const uint64_t halvings = (now - thread->clock_ms + 3) / 4;

    thread->traffic += (uint64_t)(thread->granted - budget);
    thread->traffic = halvings < 4 ? thread->traffic >> halvings : 0;
    thread->clock_ms = now;
    thread->granted = (int64_t)MT_MIN(
        thread->traffic / BUDGET_PART,
        (uint64_t)(mt_settings.interval_ms ? LARGEST_WITH_INTERVAL : LARGEST_BUDGET));
    MT_STORE(thread->budget, thread->stale ? 0 : thread->granted);
    if (now >= MT_LOAD(mt_schedule_next_ms) && !mt_self.vforked)
        mt_schedule_run();
}
