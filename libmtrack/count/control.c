#include "libmtrack/count/control.h"

#include "libmtrack/base/lock.h"
#include "libmtrack/base/sys.h"
#include "libmtrack/count/entry.h"
#include "libmtrack/count/gaps.h"
#include "libmtrack/count/history.h"
#include "libmtrack/count/labels.h"
#include "libmtrack/count/mappings.h"
#include "libmtrack/count/sample.h"
#include "libmtrack/count/totals.h"
#include "libmtrack/dump/schedule.h"
#include "libmtrack/process.h"

struct reading {
    uint16_t category;
    struct mtrack_counters *counters;
};

static void update_scope(struct mt_thread *thread)
{
    const uint32_t depth = MT_MIN(thread->scope_depth, (uint32_t)MT_SCOPE_LIMIT);

    thread->scope = depth ? MT_CONTEXT_SCOPED | thread->scopes[depth - 1] : 0;
}

void mt_control_push(const char *category)
{
    const uint16_t id = category ? mt_labels_add(&mt_categories, category) : 0;
    struct mt_thread *state = mt_enter(&id);

    if (!state)
        return;

    struct mt_thread *thread = state->outermost;
    if (thread->scope_depth < MT_SCOPE_LIMIT)
        thread->scopes[thread->scope_depth] = id ? id : MT_CATEGORY_UNKNOWN;
    else
        mt_gap(MT_GAP_SCOPES_TOO_DEEP);
    thread->scope_depth++;
    update_scope(thread);
    mt_leave(state);
}

void mt_control_pop(void)
{
    struct mt_thread *state = mt_enter(__builtin_frame_address(0));

    if (!state)
        return;
    if (state->outermost->scope_depth)
        state->outermost->scope_depth--;
    else
        mt_gap(MT_GAP_UNBALANCED_CALL);
    update_scope(state->outermost);
    mt_leave(state);
}

void mt_control_pause(void)
{
    mt_self.paused++;
    mt_divert();
}

void mt_control_resume(void)
{
    if (mt_self.paused)
        mt_self.paused--;
    else
        mt_gap(MT_GAP_UNBALANCED_CALL);
}

static void reset_locked(void *unused)
{
    (void)unused;
    mt_schedule_hold_threads_locked();
    mt_history_advance_locked(mt_clock_ms(), true);
    mt_gaps_clear();
    mt_cells_reset_locked();
    mt_totals_reset_locked();
    mt_gauges_reset_locked();
    mt_history_restart_recent_locked();
    mt_mapped.peak = mt_mapped.bytes;
    mt_process.resets++;
}

void mt_control_reset(void)
{
    if (!mt_locked(reset_locked, NULL))
        mt_gap(MT_GAP_UNRECORDED_CALL);
}

static struct mtrack_counters counters_of(struct mt_totals totals)
{
    return (struct mtrack_counters){
        .allocs = mt_sample_calls(totals.calls[MT_KIND_HEAP]),
        .alloc_bytes = totals.bytes[MT_KIND_HEAP],
        .frees = mt_sample_calls(totals.frees),
        .live_blocks = mt_sample_calls(totals.live_blocks),
        .live_bytes = totals.live_bytes,
        .copies = mt_sample_calls(totals.calls[MT_KIND_COPY]),
        .copy_bytes = totals.bytes[MT_KIND_COPY],
    };
}

static struct mt_totals totals_of_category(uint16_t category)
{
    struct mt_totals totals = { 0 };
    struct mt_dump_row row;

    for (uint32_t id = mt_first_cell; id < mt_cell_end; id++) {
        if (!mt_cell_read_locked(id, &row) || row.category != category || row.kind > MT_KIND_COPY)
            continue;
        totals.calls[row.kind] += row.calls;
        totals.bytes[row.kind] += row.bytes;
        totals.frees += row.frees;
        totals.live_blocks += row.live_blocks;
        totals.live_bytes += row.live_bytes;
    }
    return totals;
}

static void read_locked(void *argument)
{
    const struct reading *reading = argument;
    struct mtrack_counters *counters = reading->counters;

    mt_schedule_hold_threads_locked();
    *counters = counters_of(reading->category ? totals_of_category(reading->category)
                                              : mt_totals_of_process_locked());
    mt_history_advance_locked(mt_clock_ms(), false);
    mt_history_gather_locked(reading->category);
    counters->max_bytes = mt_gauge_max_locked(reading->category, counters->live_bytes);
    counters->avg_bytes = mt_history_average_locked(reading->category);
}

/* The caller's memory is touched outside the lock, where a fault is the program's as usual. */
static int read_gauge(uint16_t category, struct mtrack_counters *counters)
{
    struct mtrack_counters copy = { 0 };
    const bool done = mt_locked(read_locked, &(struct reading){ category, &copy });

    *counters = copy;
    return done;
}

int mt_control_read_process(struct mtrack_counters *counters)
{
    return read_gauge(MT_GAUGE_PROCESS, counters);
}

int mt_control_read_category(const char *category, struct mtrack_counters *counters)
{
    const uint16_t id = category ? mt_labels_find(&mt_categories, category) : 0;

    return id && read_gauge(id, counters);
}

int mt_control_read_thread(struct mtrack_counters *counters)
{
    struct mt_thread *state = mt_enter(__builtin_frame_address(0));

    if (!state)
        return 0;

    const struct mt_totals totals = mt_totals_of_thread(state->outermost);
    mt_leave(state);
    *counters = counters_of(totals);
    return 1;
}
