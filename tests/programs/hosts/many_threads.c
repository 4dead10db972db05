/* 2,000 threads on small stacks, all running at once. */
#include "tests/programs/hosts/host.h"

enum {
    THREADS = 2000
};

static pthread_barrier_t all_running;

SITE static void *hold_and_wait(void *unused)
{
    void *block = HOLD(100);

    pthread_barrier_wait(&all_running);
    free(block);
    return unused;
}

int main(void)
{
    static pthread_t threads[THREADS];
    pthread_attr_t small;

    pthread_attr_init(&small);
    CHECK(pthread_attr_setstacksize(&small, 65536) == 0);
    pthread_barrier_init(&all_running, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], &small, hold_and_wait, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
    return say_ok();
}
