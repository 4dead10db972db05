/* Threads share one arena, so the address that a realloc gives up is soon the block of another. */
#include <malloc.h>

#include "tests/programs/hosts/host.h"

SITE static void *resize_often(void *unused)
{
    for (int round = 0; round < 25000; round++) {
        char *block = HOLD(2000), *neighbour = HOLD(2000);

        free(must_exist(realloc(block, 6000)));
        free(neighbour);
    }
    return unused;
}

int main(void)
{
    pthread_t threads[4];

    mallopt(M_ARENA_MAX, 1);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start_thread(resize_often, NULL);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
    return say_ok();
}
