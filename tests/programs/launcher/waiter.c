/*
 * Holds 12,345 bytes, prints its pid, and waits until standard input closes. It prints the number
 * of each signal that it handles. An argument picks something to do first.
 */
#include "tests/programs/check.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

enum {
    REQUEST_SIGNAL = 60
};

static void announce(int number)
{
    const char line[] = { (char)('0' + number / 10), (char)('0' + number % 10), '\n' };

    CHECK(write(STDOUT_FILENO, line, sizeof line) == sizeof line);
}

SITE static void hold(void)
{
    KEEP(malloc(12345));
}

static void *wait_for_the_end(void *first_thread)
{
    char byte;

    if (first_thread)
        CHECK(pthread_join(*(pthread_t *)first_thread, NULL) == 0);
    printf("%d\n", getpid());
    fflush(stdout);
    while (read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR)
        continue;
    exit(0);
}

int main(int argc, char **argv)
{
    static pthread_t first, second;
    const char *mode = argc > 1 ? argv[1] : "";
    const unsigned long request = 1UL << (REQUEST_SIGNAL - 1), default_action[4] = { 0 };

    hold();
    if (!strcmp(mode, "handle")) {
        signal(SIGUSR1, announce);
        signal(SIGINT, announce);
        signal(SIGTERM, announce);
        signal(SIGHUP, announce);
    } else if (!strcmp(mode, "block")) {
        CHECK(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &request, NULL, sizeof request) == 0);
    } else if (!strcmp(mode, "uncatch")) {
        CHECK(syscall(SYS_rt_sigaction, REQUEST_SIGNAL, default_action, NULL, sizeof request) == 0);
    } else if (!strcmp(mode, "thread")) {
        first = pthread_self();
        CHECK(pthread_create(&second, NULL, wait_for_the_end, &first) == 0);
        pthread_exit(NULL);
    }
    wait_for_the_end(NULL);
}
