/* A thread with the smallest stack, 4 KiB of it in use, allocates and then ends the process. */
#include <limits.h>

#include "tests/programs/hosts/host.h"

SITE static void *cramped(void *unused)
{
    char page[4096];

    memset(page, '#', sizeof page);
    char *copy = memcpy(HOLD(sizeof page), page, sizeof page);
    copy = must_exist(realloc(copy, 9000));
    CHECK(copy[sizeof page - 1] == '#');
    _exit(say_ok());
    return unused;
}

int main(void)
{
    pthread_attr_t smallest;
    pthread_t thread;

    pthread_attr_init(&smallest);
    CHECK(pthread_attr_setstacksize(&smallest, PTHREAD_STACK_MIN) == 0);
    CHECK(pthread_create(&thread, &smallest, cramped, NULL) == 0);
    join_thread(thread);
    return 1;
}
