/* A timer interrupts wrapped calls, and its handler forks. Both sides return into the call. */
#include <sys/time.h>

#include "tests/programs/hosts/host.h"

static volatile sig_atomic_t children, is_child;

static void on_tick(int number)
{
    if (number != SIGALRM || children == 50)
        return;
    const pid_t child = _Fork();

    is_child = child == 0;
    CHECK(is_child || status_of(child) == 0);
    children++;
}

int main(void)
{
    const struct itimerval once = { .it_value.tv_usec = 100 };

    signal(SIGALRM, on_tick);
    for (uint32_t path = 0; children < 50 && !is_child;) {
        const int before = children;

        CHECK(setitimer(ITIMER_REAL, &once, NULL) == 0);
        while (children == before)
            free(memcpy(allocate_along(path++ % 8192), "payload", 8));
    }
    for (uint32_t path = 0; path < 500; path++)
        free(allocate_along(path));
    landmark();
    return is_child ? 0 : say_ok();
}
