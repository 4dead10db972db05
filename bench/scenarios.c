/* scenarios NAME COUNT: does one thing COUNT times and next to nothing else. */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>

#include "libmtrack/mtrack.h"
#include "tests/programs/check.h"

enum {
    MIB = 1 << 20,
    BATCH = 1024,
    MOST_THREADS = 64,
};

static size_t count;
static char source[MIB], target[MIB];

static void pair(size_t size)
{
    void *block = malloc(size);

    KEEP(block);
    free(block);
}

SITE static void *churn(void *unused)
{
    void *held[16] = { NULL };

    for (size_t i = 0; i < count; i++) {
        free(held[i % 16]);
        held[i % 16] = malloc(16 + i % 7 * 16);
    }
    for (size_t i = 0; i < 16; i++)
        free(held[i]);
    return unused;
}

static void churn_in_threads(size_t threads)
{
    pthread_t ids[MOST_THREADS];

    count /= threads;
    for (size_t i = 0; i < threads; i++)
        CHECK(pthread_create(&ids[i], NULL, churn, NULL) == 0);
    for (size_t i = 0; i < threads; i++)
        pthread_join(ids[i], NULL);
}

static void pairs(void)
{
    churn(NULL);
}

static void one_thread(void)
{
    churn_in_threads(1);
}

static void two_threads(void)
{
    churn_in_threads(2);
}

static void many_threads(void)
{
    churn_in_threads(MOST_THREADS);
}

static void *batches[4][BATCH];
static sem_t filled, emptied;

/* Left alone, the two share a core in some runs, which quarters the native time. */
static void keep_to_core(uint32_t number)
{
    cpu_set_t cores;

    CHECK(sched_getaffinity(0, sizeof cores, &cores) == 0);
    number %= (uint32_t)CPU_COUNT(&cores);
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &cores) && number-- != 0)
            CPU_CLR(core, &cores);
    CHECK(sched_setaffinity(0, sizeof cores, &cores) == 0);
}

static void *consume(void *unused)
{
    keep_to_core(1);
    for (size_t batch = 0; batch < count / BATCH; batch++) {
        sem_wait(&filled);
        for (size_t i = 0; i < BATCH; i++)
            free(batches[batch % 4][i]);
        sem_post(&emptied);
    }
    return unused;
}

static void producer_consumer(void)
{
    pthread_t consumer;

    sem_init(&filled, 0, 0);
    sem_init(&emptied, 0, 4);
    CHECK(pthread_create(&consumer, NULL, consume, NULL) == 0);
    keep_to_core(0);
    for (size_t batch = 0; batch < count / BATCH; batch++) {
        sem_wait(&emptied);
        for (size_t i = 0; i < BATCH; i++)
            batches[batch % 4][i] = malloc(16 + i % 7 * 16);
        sem_post(&filled);
    }
    pthread_join(consumer, NULL);
}

/* The same on one core. */
static void taking_turns(void)
{
    keep_to_core(0);
    producer_consumer();
}

static void buffers(void)
{
    for (size_t i = 0; i < count; i++)
        pair(30000 + i % 1000);
}

static void aligned_blocks(void)
{
    for (size_t i = 0; i < count; i++) {
        void *block = aligned_alloc(64, 64);

        KEEP(block);
        free(block);
    }
}

static void small_copies(void)
{
    for (size_t i = 0; i < count; i++)
        memcpy(target, source, 8 + i % 32);
}

static void large_copies(void)
{
    for (size_t i = 0; i < count; i++)
        memcpy(target, source, MIB);
}

SITE static void descend(uint32_t depth)
{
    if (depth > 0)
        descend(depth - 1);
    else
        pairs();
    KEEP(depth);
}

static void deep_stacks(void)
{
    descend(100);
}

static void realloc_growth(void)
{
    char *buffer = NULL;

    for (size_t i = 1; i <= count; i++) {
        char *grown = realloc(buffer, i * 8);

        CHECK(grown);
        buffer = grown;
    }
    free(buffer);
}

static void hold_chain(size_t blocks, size_t size, void (*meanwhile)(void))
{
    void **chain = NULL;

    for (size_t i = 0; i < blocks; i++) {
        void **link = malloc(size);

        CHECK(link);
        *link = chain;
        chain = link;
    }
    if (meanwhile)
        meanwhile();
    while (chain) {
        void **next = *chain;

        free(chain);
        chain = next;
    }
}

static void live_blocks(void)
{
    hold_chain(count, 24, NULL);
}

/* Blocks of 4 MiB with one page of each in use. */
static void sparse_heap(void)
{
    hold_chain(count, (size_t)4 * MIB, NULL);
}

/* Stacks for coroutines, each with a guard page. */
static void mappings(void)
{
    for (size_t i = 0; i < count; i++) {
        void *stack = mmap(NULL, 16384, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        CHECK(stack != MAP_FAILED && mprotect(stack, 4096, PROT_NONE) == 0);
    }
}

static void fork_children(size_t children)
{
    for (size_t i = 0; i < children; i++) {
        const pid_t child = fork();

        if (child == 0) {
            pair(100 + i);
            _exit(0);
        }
        CHECK(child > 0 && waitpid(child, NULL, 0) == child);
    }
}

static void fork_twenty(void)
{
    fork_children(20);
}

static void large_fork(void)
{
    hold_chain(count, 100, fork_twenty);
}

static void processes(void)
{
    fork_children(count - 1);
}

SITE static void branch(size_t path)
{
    if (path <= 1) {
        pair(32);
    } else if (path & 1) {
        branch(path >> 1);
        __asm__ volatile("nop"); /* keeps the two calls apart */
    } else {
        branch(path >> 1);
    }
    KEEP(path);
}

static void stacks(void)
{
    for (size_t path = count; path < 2 * count; path++)
        branch(path);
}

/* Prints the seconds that a dump of COUNT stacks holds the program up. */
static void dump_pause(void)
{
    struct timespec before, after;

    stacks();
    clock_gettime(CLOCK_MONOTONIC, &before);
    CHECK(mtrack_dump());
    clock_gettime(CLOCK_MONOTONIC, &after);
    printf("%.6f\n",
           (double)(after.tv_sec - before.tv_sec) + (double)(after.tv_nsec - before.tv_nsec) / 1e9);
}

static void scopes(void)
{
    for (size_t i = 0; i < count; i++) {
        mtrack_push(i % 2 ? "requests" : "responses");
        pair(64);
        mtrack_pop();
    }
}

static void noted_copies(void)
{
    for (size_t i = 0; i < count; i++)
        mtrack_note_copy("packet", 64);
}

static void pool_blocks(void)
{
    for (size_t i = 0; i < count; i++) {
        mtrack_pool_alloc(target + i % 4096 * 64, 64);
        mtrack_pool_free(target + i % 4096 * 64);
    }
}

static void counter_reads(void)
{
    struct mtrack_counters counters;

    for (size_t i = 0; i < count; i++) {
        pair(64);
        mtrack_read_thread(&counters);
        mtrack_read_process(&counters);
    }
}

/* clang-format off */
#define SCENARIO(name) { #name, name }
static const struct {
    const char *name;
    void (*run)(void);
} SCENARIOS[] = {
    SCENARIO(pairs), SCENARIO(one_thread), SCENARIO(two_threads), SCENARIO(many_threads),
    SCENARIO(producer_consumer), SCENARIO(small_copies), SCENARIO(large_copies),
    SCENARIO(deep_stacks), SCENARIO(realloc_growth), SCENARIO(live_blocks), SCENARIO(sparse_heap),
    SCENARIO(large_fork), SCENARIO(processes), SCENARIO(stacks), SCENARIO(dump_pause),
    SCENARIO(scopes), SCENARIO(noted_copies), SCENARIO(pool_blocks), SCENARIO(counter_reads),
    SCENARIO(mappings), SCENARIO(buffers), SCENARIO(aligned_blocks), SCENARIO(taking_turns),
};
/* clang-format on */

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 3 && i < sizeof SCENARIOS / sizeof *SCENARIOS; i++) {
        if (strcmp(argv[1], SCENARIOS[i].name) == 0) {
            count = strtoul(argv[2], NULL, 10);
            SCENARIOS[i].run();
            return 0;
        }
    }
    errx(2, "usage: scenarios NAME COUNT");
}
