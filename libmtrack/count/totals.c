#include "libmtrack/count/totals.h"

#include <string.h>

enum {
    PAST_BY_TID = 1000,
    PAST_LIMIT = PAST_BY_TID + 100,
    TALLY_WORDS = sizeof(struct mt_tally) / sizeof(uint64_t),
};

struct mt_past_thread mt_past_threads[PAST_LIMIT] MT_SPARSE;
uint32_t mt_past_thread_count;

static struct mt_tally tally_at_reset;
static struct mt_totals totals_at_reset;

/* Adds a state's figures. Live ones may wrap below zero while calls are under way. */
static void add_state(struct mt_totals *totals, const struct mt_thread *state)
{
    const struct mt_tally *tally = &state->tally;
    uint64_t calls[2] = { 0 };

    for (uint32_t kind = 0; kind < 2; kind++) {
        for (uint32_t bucket = 0; bucket < MT_SIZE_BUCKETS; bucket++)
            calls[kind] += MT_ACQUIRE(tally->sizes[kind][bucket]);
        totals->calls[kind] += calls[kind];
        totals->time_ns[kind] += MT_LOAD(tally->time_ns[kind]);
    }
    const uint64_t bytes = MT_ACQUIRE(tally->bytes[MT_KIND_HEAP]);
    const uint64_t frees = MT_LOAD(tally->frees) + mt_frees_count(&state->remote_frees);
    totals->bytes[MT_KIND_HEAP] += bytes;
    totals->bytes[MT_KIND_COPY] += MT_LOAD(tally->bytes[MT_KIND_COPY]);
    totals->frees += frees;
    totals->live_blocks += calls[MT_KIND_HEAP] - frees;
    totals->live_bytes +=
        bytes - MT_LOAD(tally->freed_bytes) - mt_frees_bytes(&state->remote_frees);
}

/* Adds or subtracts the cumulative figures. */
static void combine(struct mt_totals *totals, const struct mt_totals *other, int64_t sign)
{
    for (uint32_t kind = 0; kind < 2; kind++) {
        totals->calls[kind] += (uint64_t)sign * other->calls[kind];
        totals->bytes[kind] += (uint64_t)sign * other->bytes[kind];
        totals->time_ns[kind] += (uint64_t)sign * other->time_ns[kind];
    }
    totals->frees += (uint64_t)sign * other->frees;
}

static struct mt_totals since(struct mt_totals totals, const struct mt_totals *baseline)
{
    combine(&totals, baseline, -1);
    totals.frees = (uint64_t)MT_MAX((int64_t)totals.frees, 0);
    totals.live_blocks = (uint64_t)MT_MAX((int64_t)totals.live_blocks, 0);
    totals.live_bytes = (uint64_t)MT_MAX((int64_t)totals.live_bytes, 0);
    return totals;
}

struct mt_totals mt_totals_of_thread(const struct mt_thread *thread)
{
    struct mt_totals totals = { 0 };

    add_state(&totals, thread);
    for (const struct mt_thread *state = thread->inner; state; state = state->inner)
        add_state(&totals, state);
    return since(totals, &thread->baseline);
}

bool mt_totals_has_live_blocks(const struct mt_thread *thread)
{
    uint64_t live = 0;

    for (const struct mt_thread *state = thread; state; state = state->inner)
        live += state->tally.bytes[MT_KIND_HEAP] - state->tally.freed_bytes -
                mt_frees_bytes(&state->remote_frees);
    return live != 0;
}

struct mt_totals mt_totals_of_process_locked(void)
{
    struct mt_totals totals = { 0 };

    for (const struct mt_thread *state = mt_threads; state; state = state->next)
        add_state(&totals, state);
    return since(totals, &totals_at_reset);
}

struct mt_tally mt_totals_tally_locked(void)
{
    struct mt_tally sum;
    uint64_t *words = (uint64_t *)&sum;

    for (size_t i = 0; i < TALLY_WORDS; i++)
        words[i] = 0 - ((const uint64_t *)&tally_at_reset)[i];
    for (const struct mt_thread *state = mt_threads; state; state = state->next)
        for (size_t i = 0; i < TALLY_WORDS; i++)
            words[i] += MT_LOAD(((const uint64_t *)&state->tally)[i]);
    return sum;
}

static struct mt_past_thread *past_row_for(const struct mt_thread *thread)
{
    struct mt_past_thread *rows = mt_past_threads;
    struct mt_past_thread *row = rows + MT_MIN(mt_past_thread_count, PAST_BY_TID);

    while (row < rows + mt_past_thread_count && row < rows + PAST_LIMIT - 1 &&
           strcmp(row->name, thread->name) != 0)
        row++;
    if (row == rows + mt_past_thread_count) {
        *row = (struct mt_past_thread){ .tid = row < rows + PAST_BY_TID ? thread->tid : 0 };
        memcpy(row->name, row < rows + PAST_LIMIT - 1 ? thread->name : "(other threads)",
               sizeof row->name);
        mt_past_thread_count++;
        mt_memory_account_locked(MT_PART_THREADS, sizeof *row);
    }
    return row;
}

void mt_totals_hand_over_locked(struct mt_thread *thread)
{
    const struct mt_totals totals = mt_totals_of_thread(thread);
    struct mt_past_thread *row = past_row_for(thread);

    row->threads++;
    combine(&row->totals, &totals, 1);
    combine(&thread->baseline, &totals, 1);
    thread->reused = true;
    thread->inherited = mt_totals_has_live_blocks(thread);
}

void mt_totals_reset_locked(void)
{
    const struct mt_totals process = mt_totals_of_process_locked();
    const struct mt_tally tally = mt_totals_tally_locked();

    combine(&totals_at_reset, &process, 1);
    for (size_t i = 0; i < TALLY_WORDS; i++)
        ((uint64_t *)&tally_at_reset)[i] += ((const uint64_t *)&tally)[i];
    for (struct mt_thread *thread = mt_threads; thread; thread = thread->next) {
        const struct mt_totals totals = mt_totals_of_thread(thread);

        combine(&thread->baseline, &totals, 1);
    }
    mt_memory_account_locked(MT_PART_THREADS,
                             -(int64_t)(mt_past_thread_count * sizeof *mt_past_threads));
    mt_past_thread_count = 0;
}

void mt_totals_forked_locked(void)
{
    tally_at_reset = (struct mt_tally){ 0 };
    totals_at_reset = (struct mt_totals){ 0 };
    mt_past_thread_count = 0;
}
