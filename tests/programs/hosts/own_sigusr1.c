/* Signals itself: first into a handler, then blocked and collected. No idle poll is cut short. */
#include <poll.h>

#include "tests/programs/hosts/host.h"

static volatile sig_atomic_t received;

static void count_signal(int number, siginfo_t *info, void *context)
{
    CHECK(number == SIGUSR1 && info->si_pid == getpid() && context);
    received++;
}

static void collect(int number)
{
    const struct timespec patience = { .tv_sec = 5 };
    sigset_t only, mask;

    sigemptyset(&only);
    sigaddset(&only, number);
    CHECK(sigprocmask(SIG_BLOCK, &only, NULL) == 0 && kill(getpid(), number) == 0);
    free(allocate_along((uint32_t)number));
    CHECK(poll(NULL, 0, 20) == 0 && sigtimedwait(&only, NULL, &patience) == number);
    CHECK(sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, number));
}

int main(void)
{
    struct sigaction action = { .sa_sigaction = count_signal, .sa_flags = SA_SIGINFO };

    CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
    for (int sent = 1; sent <= 5; sent++)
        CHECK(kill(getpid(), SIGUSR1) == 0 && received == sent);
    CHECK(sigaction(SIGUSR1, NULL, &action) == 0 && action.sa_sigaction == count_signal);
    collect(SIGUSR1);
    collect(SIGUSR2);
    collect(SIGTERM);
    CHECK(received == 5);
    landmark();
    return say_ok();
}
