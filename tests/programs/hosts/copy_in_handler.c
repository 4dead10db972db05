/* A fast timer interrupts malloc, free and memcpy. Its handler copies, and at last calls _exit. */
#include <sys/time.h>

#include "tests/programs/hosts/host.h"

static volatile sig_atomic_t ticks;

SITE static void on_tick(int number)
{
    char copy[20];

    CHECK(number == SIGALRM &&
          strcmp(memcpy(copy, "nineteen characters", 20), "nineteen characters") == 0);
    if (++ticks == 300)
        _exit(say_ok());
}

static void *idle(void *unused)
{
    return unused;
}

int main(void)
{
    const struct itimerval often = { .it_interval.tv_usec = 250, .it_value.tv_usec = 250 };

    join_thread(start_thread(idle, NULL)); /* from now on the allocator takes its locks */
    signal(SIGALRM, on_tick);
    CHECK(setitimer(ITIMER_REAL, &often, NULL) == 0);
    for (uint32_t i = 0;; i++) {
        free(memcpy(HOLD(1500 + i % 4000), "payload", 8));
        free(allocate_along(i % 8192));
    }
}
