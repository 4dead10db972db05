#include "tests/programs/counting/scenario.h"

#include <sched.h>

ALLOCATOR(produce)

static pthread_barrier_t barrier;

static void *work_under_a_name(void *argument)
{
    static const char *const NAMES[] = { "reader", "writer", "sleeper" };
    const size_t number = (size_t)argument;
    char bytes[100] = "";

    REPEAT(1000 * (number + 1))
    {
        free(produce(50));
        KEEP(memcpy(bytes, bytes + 50, 10));
    }
    pthread_setname_np(pthread_self(), NAMES[number]);

    void *result = produce(7);
    if (number == 2) {
        pthread_barrier_wait(&barrier);
        for (;;)
            pause();
    }
    return result;
}

/* Two threads end, and main frees the first one's last block; the third is running at exit. */
SCENARIO(named)
{
    void *result;

    pthread_barrier_init(&barrier, NULL, 2);
    pthread_join(spawn(work_under_a_name, 0), &result);
    free(result);
    join(spawn(work_under_a_name, 1));
    spawn(work_under_a_name, 2);
    pthread_barrier_wait(&barrier);
}

static void *work_briefly(void *number)
{
    pthread_setname_np(pthread_self(), "brief");
    free(produce(100));
    return (size_t)number % 10 ? NULL : produce(3);
}

SCENARIO(thousands)
{
    REPEAT(3000)
    join(spawn(work_briefly, turn));
}

enum {
    IN_FLIGHT = 64,
    MESSAGES = 50000,
};

static void *queue[IN_FLIGHT];

static void *consume(void *unused)
{
    REPEAT(MESSAGES)
    {
        void **slot = &queue[turn % IN_FLIGHT];

        while (!__atomic_load_n(slot, __ATOMIC_ACQUIRE))
            sched_yield();
        free(*slot);
        __atomic_store_n(slot, NULL, __ATOMIC_RELEASE);
    }
    return unused;
}

/* Never more than IN_FLIGHT blocks of numbers[0] bytes are live, and once exactly that many. */
SCENARIO(pipeline)
{
    pthread_t consumer = 0;

    mtrack_push("queue");
    REPEAT(MESSAGES)
    {
        void **slot = &queue[turn % IN_FLIGHT];

        if (turn == IN_FLIGHT) {
            mtrack_pause();
            consumer = spawn(consume, 0);
            mtrack_resume();
        }
        while (__atomic_load_n(slot, __ATOMIC_ACQUIRE))
            sched_yield();
        __atomic_store_n(slot, produce(numbers[0]), __ATOMIC_RELEASE);
    }
    join(consumer);
}

enum {
    CROWD = 16,
    EACH = 5000,
};

static void *hold_then_free_a_neighbours(void *argument)
{
    static void *blocks[CROWD][EACH];
    const size_t number = (size_t)argument;

    mtrack_push("crowd");
    for (size_t round = 0; round < 3; round++) {
        REPEAT(EACH)
        blocks[number][turn] = produce(200);
        pthread_barrier_wait(&barrier);
        REPEAT(EACH)
        free(blocks[(number + round) % CROWD][turn]);
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

SCENARIO(crowd)
{
    pthread_t threads[CROWD];

    pthread_barrier_init(&barrier, NULL, CROWD);
    REPEAT(CROWD)
    threads[turn] = spawn(hold_then_free_a_neighbours, turn);
    REPEAT(CROWD)
    join(threads[turn]);
}

__attribute__((weak)) int mallctl(const char *name, void *old, size_t *old_size, void *, size_t);

static uint64_t jemallocs_count(void)
{
    uint64_t bytes;

    CHECK(mallctl("thread.allocated", &bytes, &(size_t){ sizeof bytes }, NULL, 0) == 0);
    return bytes;
}

/* Powers of two, which jemalloc does not round up. */
static void *allocate_whole_classes(void *number)
{
    const uint64_t before = jemallocs_count();

    REPEAT(50000 * ((size_t)number + 1))
    free(produce((size_t)8 << turn % 10));

    const uint64_t bytes = jemallocs_count() - before;
    mtrack_pause();
    printf("%d %zu\n", gettid(), (size_t)bytes);
    return NULL;
}

/* Prints each thread's id, and the bytes that jemalloc says it allocated. */
SCENARIO(against_jemalloc)
{
    pthread_t threads[4];

    REPEAT(4)
    threads[turn] = spawn(allocate_whole_classes, turn);
    REPEAT(4)
    join(threads[turn]);
}
