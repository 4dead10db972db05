/* In each of 20 processes, threads allocate while one calls exit and two others call _exit. */
#include "tests/programs/hosts/host.h"

static pthread_barrier_t ready;

static void *churn(void *leaves)
{
    pthread_barrier_wait(&ready);
    for (uint32_t path = 0; !leaves || path < 200; path++)
        free(memcpy(allocate_along(path % 4096), "copy", 5));
    _exit(0);
}

static void race(void)
{
    landmark();
    pthread_barrier_init(&ready, NULL, 5);
    for (int i = 0; i < 4; i++)
        start_thread(churn, i % 2 ? &ready : NULL);
    pthread_barrier_wait(&ready);
    exit(0);
}

int main(void)
{
    for (int round = 0; round < 20; round++) {
        const pid_t child = fork();

        if (child == 0)
            race();
        CHECK(status_of(child) == 0);
    }
    return say_ok();
}
