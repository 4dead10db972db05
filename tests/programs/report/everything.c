/* Touches every kind of counter once. Its argument names a thread, a category and a label. */
#include "libmtrack/mtrack.h"
#include "tests/programs/check.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>

SITE static void *work(void *name)
{
    prctl(PR_SET_NAME, name);
    mtrack_push(name);
    KEEP(malloc(300000));
    mtrack_pop();
    mtrack_note_copy(name, 4096);
    return NULL;
}

SITE static void map_arena(void)
{
    const size_t size = 32 << 20;
    char *arena = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    CHECK(arena != MAP_FAILED);
    for (size_t at = 0; at < size; at += 4096)
        arena[at] = 1;
    mtrack_pool_alloc(arena, 640);
}

SITE static void ask_too_much(void)
{
    volatile size_t size = SIZE_MAX;

    KEEP(malloc(size));
}

SITE static void resize(void)
{
    void *block = malloc(1000);
    void *smaller = realloc(block, 500);

    CHECK(smaller);
    free(smaller);
}

int main(int argc, char **argv)
{
    pthread_t thread;

    CHECK(argc == 2);
    CHECK(pthread_create(&thread, NULL, work, argv[1]) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    map_arena();
    ask_too_much();
    resize();
    return 0;
}
