/* No wrapped call is a cancellation point, and threads allocate for as long as they are ending. */
#include <limits.h>

#include "tests/programs/hosts/host.h"

static pthread_key_t key;
static volatile int got_through;

SITE static void in_cleanup(void *unused)
{
    HOLD(30);
    KEEP(unused);
}

SITE static void in_key_destructor(void *block)
{
    free(block);
    pthread_setspecific(key, HOLD(70)); /* brings this back in every round of destructors */
}

static void *end_thread(void *by_cancelling)
{
    pthread_setspecific(key, allocate_along(3));
    pthread_cleanup_push(in_cleanup, NULL);
    if (by_cancelling) {
        pthread_cancel(pthread_self());
        free(memcpy(allocate_along(1000), "copy", 5));
        free(HOLD((size_t)70 * MIB)); /* enough for a checkpoint */
        got_through++;
        pthread_testcancel();
    }
    pthread_exit(NULL);
    pthread_cleanup_pop(0);
}

int main(void)
{
    CHECK(pthread_key_create(&key, in_key_destructor) == 0);
    for (int round = 0; round < 10; round++) {
        CHECK(join_thread(start_thread(end_thread, &key)) == PTHREAD_CANCELED);
        CHECK(join_thread(start_thread(end_thread, NULL)) == NULL);
    }
    CHECK(got_through == 10);
    return say_ok();
}
