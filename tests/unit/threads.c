/* Recording from several threads at once. */
#include "libmtrack/count/control.h"
#include "tests/unit/unit.h"

#include <sched.h>

enum {
    ROUNDS = 20000,
    IN_FLIGHT = 64,
};

static uint64_t produced;
static uint64_t consumed;

/* Thread 0 allocates, thread 1 frees, and any other takes dumps meanwhile. */
static void pipeline(uint32_t number)
{
    for (uint64_t i = 0; number == 0 && i < ROUNDS; i++) {
        while (i - MT_ACQUIRE(consumed) >= IN_FLIGHT)
            sched_yield();
        allocate(place(i % IN_FLIGHT), 4000);
        copy(10);
        MT_PUBLISH(produced, i + 1);
    }
    for (uint64_t i = 0; number == 1 && i < ROUNDS; i++) {
        while (MT_ACQUIRE(produced) == i)
            sched_yield();
        release(place(i % IN_FLIGHT));
        pass_ms(i % 64 == 0);
        MT_PUBLISH(consumed, i + 1);
    }
    for (uint32_t i = 0; number > 1 && i < 300 && MT_ACQUIRE(consumed) < ROUNDS; i++) {
        const struct mt_dump *dump = snapshot();

        EXPECT(total(dump, MT_KIND_HEAP).live_bytes <= IN_FLIGHT * 4000UL);
        EXPECT(dump->process->peak_bytes <= IN_FLIGHT * 4000UL);
        sched_yield();
    }
}

TEST(blocks_freed_by_another_thread_are_counted_exactly_while_dumps_are_taken)
{
    start();
    run_threads(3, pipeline);

    const struct mt_dump *dump = snapshot();
    const struct mt_dump_row heap = total(dump, MT_KIND_HEAP);
    EQUAL(heap.calls, ROUNDS);
    EQUAL(heap.bytes, ROUNDS * 4000UL);
    EQUAL(heap.frees, ROUNDS);
    EQUAL(heap.live_bytes, 0);
    EQUAL(total(dump, MT_KIND_COPY).bytes, ROUNDS * 10UL);
    EQUAL(dump->gaps_count, 0);
    ck_assert_uint_ge(dump->process->peak_bytes, 4000);
}

static void swap_blocks(uint32_t number)
{
    static uintptr_t shelf[16];
    uint64_t random = number;

    mt_control_push(number % 2 ? "odd" : "even");
    for (uint32_t i = 0; i < ROUNDS; i++) {
        const uintptr_t block = place(number * 100) + 48UL * i;

        allocate(block, 40);

        const uintptr_t old =
            __atomic_exchange_n(&shelf[draw(&random, MT_LENGTH(shelf))], block, __ATOMIC_ACQ_REL);
        if (old)
            release(old);
    }
    mt_control_pop();
}

TEST(threads_that_free_each_others_blocks_lose_no_count)
{
    start();
    run_threads(6, swap_blocks);

    const struct mt_dump *dump = snapshot();
    EQUAL(total(dump, MT_KIND_HEAP).calls, 6UL * ROUNDS);
    EQUAL(total(dump, MT_KIND_HEAP).live_blocks, 16);
    EQUAL(category(dump, "odd")->live_bytes + category(dump, "even")->live_bytes, 16UL * 40);
    EQUAL(dump->threads_count, 6);
    for (size_t i = 0; i < dump->threads_count; i++) {
        EQUAL(dump->threads[i].allocs, ROUNDS);
        EQUAL(dump->threads[i].ended, 1);
    }
}

static void keep_one(uint32_t number)
{
    (void)number;
    allocate(place(0) + 32 * MT_ADD_SHARED(produced, 1), 32);
}

TEST(ended_threads_keep_their_figures_when_their_states_are_reused)
{
    struct mt_dump_thread sum = { 0 };

    start();
    for (uint32_t round = 0; round < 100; round++)
        run_threads(4, keep_one);

    const struct mt_dump *dump = snapshot();
    for (size_t i = 0; i < dump->threads_count; i++) {
        sum.threads += dump->threads[i].threads;
        sum.allocs += dump->threads[i].allocs;
        sum.live_bytes += dump->threads[i].live_bytes;
    }
    EQUAL(sum.threads, 400);
    EQUAL(sum.allocs, 400);
    EQUAL(sum.live_bytes, 400UL * 32);
    EQUAL(dump->process->peak_bytes, 400UL * 32);
}
