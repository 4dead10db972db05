/* A cell's counters are narrow. What outgrows them must still add up. */
#include "libmtrack/count/cells.h"
#include "tests/unit/unit.h"

#include <pthread.h>

enum {
    SLOTS = 16,
};

struct model {
    uint64_t sizes[SLOTS];
    struct mt_dump_row row;
    uint32_t newest; /* slot */
};

/* Frees the slot's block, or else gives it one of `size`. All come from one stack. */
SITE static void toggle(struct model *model, uint32_t slot, uint64_t size)
{
    struct mt_dump_row *row = &model->row;

    if (model->sizes[slot]) {
        release(place(slot));
        row->frees++;
        row->temporary += slot == model->newest;
        row->live_bytes -= model->sizes[slot];
        model->sizes[slot] = 0;
        return;
    }
    allocate(place(slot), size);
    model->sizes[slot] = size;
    model->newest = slot;
    row->calls++;
    row->bytes += size;
    row->live_bytes += size;
    row->at_peak_bytes = MT_MAX(row->at_peak_bytes, row->live_bytes);
}

static void expect_model(const struct model *model)
{
    const struct mt_dump *dump = snapshot();

    EXPECT(dump->rows_count == 1 && dump->gaps_count == 0);
    EQUAL(dump->rows->calls, model->row.calls);
    EQUAL(dump->rows->bytes, model->row.bytes);
    EQUAL(dump->rows->frees, model->row.frees);
    EQUAL(dump->rows->temporary, model->row.temporary);
    EQUAL(dump->rows->live_bytes, model->row.live_bytes);
    EQUAL(dump->rows->at_peak_bytes, model->row.at_peak_bytes);
}

/* Each limit on sizes comes twice: once to raise the peak, and once to stay below it. */
TEST(a_cell_equals_a_model_past_every_limit_of_its_sums)
{
    static const uint64_t LIMITS[] = { MT_SMALL_BELOW - 1,      40,
                                       MT_SUM_SIZE_LIMIT - 1,   3000,
                                       2UL * MT_SUM_SIZE_LIMIT, 1UL << 40,
                                       MT_SUM_SIZE_LIMIT,       300 };
    const uint32_t steps = 300000;
    struct model model = { 0 };
    uint64_t random = 1;

    start();
    for (uint32_t step = 0; step < steps * MT_LENGTH(LIMITS); step++) {
        const uint64_t limit = LIMITS[step / steps];

        toggle(&model, draw(&random, SLOTS), limit - draw(&random, 1000) * (limit / 1500));
        if (step % 25000 == 24999)
            expect_model(&model);
    }
}

TEST(copies_add_up_past_the_same_limits)
{
    static const uint64_t SIZES[] = { 511, 511, 511, 70000, 1UL << 33 };
    const uint64_t calls = 1000000;
    uint64_t bytes = 0;

    start();
    for (uint64_t call = 0; call < calls; call++) {
        const uint64_t size = SIZES[call < calls / 2 ? 0 : call % MT_LENGTH(SIZES)];

        copy(size);
        bytes += size;
    }

    const struct mt_dump_row copies = total(snapshot(), MT_KIND_COPY);
    EQUAL(copies.calls, calls);
    EQUAL(copies.bytes, bytes);
}

static pthread_barrier_t turn;

static void copy_while_a_fork_is_stuck(uint32_t number)
{
    if (number == 0) {
        copy(1);
        pthread_barrier_wait(&turn);
        pthread_barrier_wait(&turn);
        copy(2UL * MT_SUM_SIZE_LIMIT);
        pthread_barrier_wait(&turn);
        return;
    }
    pthread_barrier_wait(&turn);
    mt_lock_before_fork();
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    mt_lock_after_fork(NULL);
}

TEST(a_call_too_large_for_its_cell_is_counted_without_the_lock)
{
    start();
    pthread_barrier_init(&turn, NULL, 2);
    run_threads(2, copy_while_a_fork_is_stuck);

    const struct mt_dump_row copies = total(snapshot(), MT_KIND_COPY);
    EQUAL(copies.calls, 2);
    EQUAL(copies.bytes, 2UL * MT_SUM_SIZE_LIMIT + 1);
}
