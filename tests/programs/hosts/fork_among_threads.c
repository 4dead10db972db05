/* Forks 30 times while threads allocate. The fork handlers and the children allocate too. */
#include <stdatomic.h>

#include "tests/programs/hosts/host.h"

static atomic_bool finished;
static pthread_barrier_t running;

static void in_handler(void)
{
    free(allocate_along(5));
}

static void *churn(void *unused)
{
    pthread_barrier_wait(&running);
    for (uint32_t path = 0; !finished; path++)
        free(memcpy(allocate_along(path % 4096), "payload", 8));
    return unused;
}

SITE static void child_work(void *inherited)
{
    free(inherited);
    HOLD(500);
    exit(0);
}

SITE static void *before_forking(void)
{
    return HOLD(900);
}

int main(void)
{
    void *inherited = before_forking();

    CHECK(pthread_atfork(in_handler, in_handler, in_handler) == 0);
    pthread_barrier_init(&running, NULL, 3);
    const pthread_t first = start_thread(churn, NULL), second = start_thread(churn, NULL);
    pthread_barrier_wait(&running);
    for (int i = 0; i < 30; i++) {
        const pid_t child = fork();

        if (child == 0)
            child_work(inherited);
        CHECK(status_of(child) == 0);
    }
    finished = 1;
    join_thread(first);
    join_thread(second);
    return say_ok();
}
