/* A timer jumps out of a loop of copies, wherever that is, as timeouts in C often do. */
#include <setjmp.h>
#include <sys/time.h>

#include "tests/programs/hosts/host.h"

static sigjmp_buf timeout;

static void give_up(int number)
{
    siglongjmp(timeout, number);
}

SITE static void copy_at_length(int depth)
{
    char padding[3000];

    if (depth > 0)
        copy_at_length(depth - 1);
    else
        for (uint32_t left = UINT32_MAX; left > 0; left--)
            KEEP(memcpy(padding, "payload", 8));
    KEEP(padding);
}

SITE static void between_timeouts(int depth)
{
    char padding[3000];

    if (depth > 0)
        between_timeouts(depth - 1);
    else
        HOLD(10);
    KEEP(padding);
}

int main(void)
{
    const struct itimerval soon = { .it_value.tv_usec = 100 };

    signal(SIGALRM, give_up);
    for (volatile int round = 0; round < 500; round++) {
        if (sigsetjmp(timeout, 1) == 0) {
            CHECK(setitimer(ITIMER_REAL, &soon, NULL) == 0);
            copy_at_length(round / 20);
        }
        between_timeouts(30);
    }
    return say_ok();
}
