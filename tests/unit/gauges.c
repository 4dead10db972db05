/* Live bytes, maxima and "at the peak", as a dump shows them. */
#include "libmtrack/count/gauges.h"
#include "libmtrack/count/control.h"
#include "tests/unit/unit.h"

#include <pthread.h>

static const char *const NAMES[] = { "a", "b", "c" };
static pthread_barrier_t barrier;

static uint64_t at_peak_of(const struct mt_dump *dump, const char *name)
{
    const uint64_t id = (uint64_t)(category(dump, name) - dump->categories) + 1;
    uint64_t bytes = 0;

    for (size_t i = 0; i < dump->rows_count; i++)
        bytes += dump->rows[i].category == id ? dump->rows[i].at_peak_bytes : 0;
    return bytes;
}

TEST(with_one_thread_every_maximum_equals_a_models)
{
    uint64_t sizes[90] = { 0 };
    uint64_t live[3] = { 0 };
    uint64_t max[3] = { 0 };
    uint64_t at_peak[3] = { 0 };
    uint64_t peak = 0;
    uint64_t random = 1;

    start();
    for (uint32_t step = 1; step <= 30000; step++) {
        const uint32_t slot = draw(&random, MT_LENGTH(sizes));
        const uint32_t kind = slot % 3;

        if (sizes[slot]) {
            release(place(slot));
            live[kind] -= sizes[slot];
            sizes[slot] = 0;
        } else {
            live[kind] += sizes[slot] = 1 + draw(&random, step < 10000 ? 300 : 2 * step);
            mt_control_push(NAMES[kind]);
            allocate(place(slot), sizes[slot]);
            mt_control_pop();
        }
        max[kind] = MT_MAX(max[kind], live[kind]);
        if (live[0] + live[1] + live[2] > peak) {
            peak = live[0] + live[1] + live[2];
            memcpy(at_peak, live, sizeof live);
        }
        pass_ms(step % 100 == 0);
        if (step % 500)
            continue;

        const struct mt_dump *dump = snapshot();
        EQUAL(dump->process->peak_bytes, peak);
        EQUAL(dump->process->max_slack_bytes, 0);
        for (uint32_t i = 0; i < 3; i++) {
            EQUAL(category(dump, NAMES[i])->live_bytes, live[i]);
            EQUAL(category(dump, NAMES[i])->max_bytes, max[i]);
            EQUAL(at_peak_of(dump, NAMES[i]), at_peak[i]);
        }
    }
}

TEST(a_buffer_that_comes_and_goes_soon_writes_nothing_shared)
{
    const uint64_t buffer = 32UL * KIB;
    uint64_t held = 0;

    start();
    for (uint32_t slot = 1; slot < 100; slot++) {
        int64_t published[3];

        allocate(place(slot), 1000);
        held += 1000;
        for (size_t round = 0; round < MT_LENGTH(published); round++) {
            allocate(place(0), buffer);
            published[round] = mt_published[MT_GAUGE_PROCESS];
            release(place(0));
            EXPECT(round == 0 || mt_published[MT_GAUGE_PROCESS] == published[round]);
        }
        EXPECT(published[1] == published[2]);
    }
    EQUAL(snapshot()->process->peak_bytes, held + buffer);
}

TEST(a_reset_lowers_maxima_and_keeps_blocks)
{
    start();
    allocate(place(0), 100);
    allocate(place(1), 60000);
    release(place(1));
    mt_control_reset();
    allocate(place(1), 7);
    release(place(0));

    const struct mt_dump *dump = snapshot();
    const struct mt_dump_row heap = total(dump, MT_KIND_HEAP);
    EQUAL(dump->process->peak_bytes, 107);
    EQUAL(heap.at_peak_bytes, 107);
    EQUAL(heap.calls, 1);
    EQUAL(heap.frees, 1);
    EQUAL(heap.live_bytes, 7);
    EQUAL(dump->gaps_count, 0);
}

static void hold_together(uint32_t number)
{
    for (uint32_t i = 0; i < 1000; i++)
        allocate(place(number * 100) + 2048UL * i, 2000);
    pthread_barrier_wait(&barrier);
    for (uint32_t i = 0; i < 1000; i++)
        release(place((number + 1) % 4 * 100) + 2048UL * i);
}

TEST(with_threads_the_peak_is_within_its_bound_and_never_too_high)
{
    const uint64_t peak = 4UL * 1000 * 2000;

    start();
    pthread_barrier_init(&barrier, NULL, 4);
    run_threads(4, hold_together);

    const struct mt_dump *dump = snapshot();
    const uint64_t slack = dump->process->max_slack_bytes;
    EQUAL(slack, 4UL * MT_GAUGE_SLACK);
    ck_assert_uint_le(dump->process->peak_bytes, peak);
    ck_assert_uint_ge(dump->process->peak_bytes, peak - slack);
    ck_assert_uint_le(total(dump, MT_KIND_HEAP).at_peak_bytes, peak);
    ck_assert_uint_ge(total(dump, MT_KIND_HEAP).at_peak_bytes, peak - slack);
    EQUAL(total(dump, MT_KIND_HEAP).live_bytes, 0);
}
