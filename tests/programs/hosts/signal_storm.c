/* Two signals, whose handlers copy and interrupt each other, rain on threads that come and go. */
#include <stdatomic.h>
#include <sys/time.h>

#include "tests/programs/hosts/host.h"

enum {
    COPIES = 20000
};

static atomic_long ticks;

SITE static void on_tick(int number)
{
    char copy[sizeof number];

    for (int i = 0; i < 10; i++)
        if (ticks++ < COPIES)
            KEEP(memcpy(copy, &number, sizeof number));
}

SITE static void *brief_work(void *unused)
{
    for (uint32_t path = 0; path < 100; path++)
        free(memcpy(allocate_along(path), "payload", 8));
    return unused;
}

static void rain(int number)
{
    const struct itimerspec often = { .it_interval.tv_nsec = 97000 + number * 1000,
                                      .it_value.tv_nsec = 1 };
    struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = number };
    timer_t timer;

    signal(number, on_tick);
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &often, NULL) == 0);
}

int main(void)
{
    sigset_t all, none;
    pthread_attr_t unblocked;

    sigfillset(&all);
    sigemptyset(&none);
    CHECK(sigprocmask(SIG_SETMASK, &all, NULL) == 0 && pthread_attr_init(&unblocked) == 0);
    CHECK(pthread_attr_setsigmask_np(&unblocked, &none) == 0);
    rain(SIGALRM);
    rain(SIGUSR2);
    while (ticks < COPIES) {
        pthread_t threads[3];

        for (size_t i = 0; i < COUNT_OF(threads); i++)
            CHECK(pthread_create(&threads[i], &unblocked, brief_work, NULL) == 0);
        for (size_t i = 0; i < COUNT_OF(threads); i++)
            join_thread(threads[i]);
    }
    return say_ok();
}
