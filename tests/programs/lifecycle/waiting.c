/* waiting read|malloc|handle: says "ok", and waits in that way for a byte on its input. */
#include <poll.h>

#include "tests/programs/lifecycle/scenario.h"

static void acknowledge(int number)
{
    KEEP(number);
    say_ok();
}

static int input_is_ready(void)
{
    return poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1, 0) == 1;
}

static void *idle(void *unused)
{
    return unused;
}

int main(int argc, char **argv)
{
    const char *secret = getenv("SECRET");
    char byte;

    CHECK(argc == 2);
    landmark();
    if (secret)
        KEEP(strdup(secret));
    if (ASKED("handle"))
        signal(SIGUSR1, acknowledge);
    if (ASKED("malloc"))
        join_thread(start_thread(idle, NULL)); /* from now on the allocator takes its locks */
    say_ok();
    while (ASKED("malloc") && !input_is_ready())
        for (size_t size = 2000; size < 9000; size++)
            free(HOLD(size));
    CHECK(read(STDIN_FILENO, &byte, 1) == 1);
    return say_ok();
}
