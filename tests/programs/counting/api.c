#include "tests/programs/counting/scenario.h"

#include <signal.h>
#include <sys/mman.h>

ALLOCATOR(before)
ALLOCATOR(after)

static char bytes[4096];
static pthread_barrier_t barrier;

SCENARIO(labels)
{
    REPEAT(3000)
    {
        char label[] = "upload";

        mtrack_note_copy(turn % 3 ? label : "decode", 100);
        label[0] = '?';
        KEEP(label);
        memcpy(bytes, bytes + 100, 7);
    }
}

static void *work_across_a_reset(void *unused)
{
    struct mtrack_counters counters;

    REPEAT(5000)
    {
        free(before(40));
        memcpy(bytes, bytes + 100, 7);
    }
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    CHECK(mtrack_read_thread(&counters) && counters.allocs == 0 && counters.copies == 0);
    REPEAT(10)
    free(after(40));
    return unused;
}

SCENARIO(reset)
{
    void *freed_later = before(300);

    pthread_barrier_init(&barrier, NULL, 2);
    mtrack_pause();
    const pthread_t thread = spawn(work_across_a_reset, 0);
    mtrack_resume();
    KEEP(before(2000));
    free(before(1000000));
    mtrack_note_copy("early", 5);
    pthread_barrier_wait(&barrier);
    mtrack_reset();
    free(freed_later);
    pthread_barrier_wait(&barrier);
    join(thread);
}

static void *allocate_while_main_is_paused(void *unused)
{
    KEEP(after(11));
    return unused;
}

SCENARIO(paused)
{
    void *counted = before(500);
    void *left_out = NULL;

    REPEAT(4000)
    {
        if (turn == 3000) {
            mtrack_pause();
            mtrack_pause();
            mtrack_resume();
        }
        free(left_out);
        left_out = before(40);
        memcpy(bytes, bytes + 100, 7);
    }
    free(counted);
    KEEP(mmap(NULL, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    join(spawn(allocate_while_main_is_paused, 0));
    mtrack_resume();
    free(left_out);
    KEEP(after(100));
}

SCENARIO(pools)
{
    char *pool = before(4000);

    REPEAT(100)
    mtrack_pool_alloc(pool + 13 * turn, 13);
    REPEAT(30)
    mtrack_pool_free(pool + 13 * turn);
    mtrack_pool_alloc(pool + 13 * 99, 2000);
    mtrack_pool_free(pool + 1);
}

static int equals(struct mtrack_counters counters, struct mtrack_counters wanted)
{
    counters.avg_bytes = 0;
    return memcmp(&counters, &wanted, sizeof counters) == 0;
}

SCENARIO(reading)
{
    struct mtrack_counters counters;

    mtrack_reset();
    CHECK(mtrack_read_process(&counters));

    /* What the allocator's libraries hold from before main. */
    const uint64_t blocks = counters.live_blocks;
    const uint64_t held = counters.live_bytes;

    KEEP(before(1));
    mtrack_push("cache");
    KEEP(before(20));
    free(before(300));
    memcpy(bytes, bytes + 100, 7);
    mtrack_pop();
    REPEAT(2)
    {
        CHECK(mtrack_read_category("cache", &counters));
        CHECK(equals(counters, (struct mtrack_counters){ 2, 320, 1, 1, 20, 320, 0, 1, 7 }));
        CHECK(mtrack_read_thread(&counters));
        CHECK(equals(counters,
                     (struct mtrack_counters){ 3, 321, 1, blocks + 2, held + 21, 0, 0, 1, 7 }));
        CHECK(mtrack_read_process(&counters));
        CHECK(equals(counters, (struct mtrack_counters){ 3, 321, 1, blocks + 2, held + 21,
                                                         held + 321, 0, 1, 7 }));
    }
    CHECK(!mtrack_read_category("never used", &counters));
    CHECK(equals(counters, (struct mtrack_counters){ 0 }));
}

SITE static void copy_in_handler(int number)
{
    KEEP(memcpy(bytes, bytes + 100, (size_t)number));
}

SCENARIO(handler)
{
    signal(SIGINT, copy_in_handler);
    REPEAT(1000)
    raise(SIGINT);
}
