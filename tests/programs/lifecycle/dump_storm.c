/*
 * Asks for 10,000 dumps while 8 threads allocate, copy and fork, and waits for the file of each.
 * Requests are SIGRTMIN, which queues. Prints how many rounds the threads did and how many children
 * they made.
 */
#include <limits.h>
#include <sched.h>
#include <stdatomic.h>

#include "tests/programs/lifecycle/scenario.h"

enum {
    THREADS = 8,
    REQUESTS = 10000
};

static atomic_bool finished;
static atomic_ulong rounds, children;
static void *_Atomic passed_on;

SITE static void one_round(void)
{
    free(atomic_exchange(&passed_on, memcpy(HOLD(48), "nine long", 10)));
}

static void *work(void *unused)
{
    for (uint32_t round = 1; !finished; round++) {
        one_round();
        rounds++;
        free(allocate_along(round % 16));
        if (round % 64 == 0)
            sched_yield();
        if (round % 16384 == 100 && round < 1000000) {
            const pid_t child = fork();

            if (child == 0) {
                one_round();
                _exit(0);
            }
            CHECK(status_of(child) == 0);
            children++;
        }
    }
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    char path[PATH_MAX];

    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(work, NULL);
    for (int request = 0; request < REQUESTS + 3; request++) {
        if (request < REQUESTS)
            CHECK(pthread_kill(threads[request % THREADS], SIGRTMIN) == 0);
        /* Four requests are under way at any time, so that they meet each other. */
        snprintf(path, sizeof path, "dump_storm.%d.%d.mtrack", getpid(), request - 3);
        while (request >= 3 && access(path, F_OK) != 0)
            sched_yield();
    }
    finished = 1;
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
    free(passed_on);
    printf("%lu %lu\n", rounds, children);
    return 0;
}
