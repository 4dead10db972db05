/* growth heap|realloc|mapped|threads MIB kill|exit: grows that far, a quarter MiB at a time. */
#include "tests/programs/lifecycle/scenario.h"

enum {
    STEP = MIB / 4
};

static size_t goal;

SITE static void *grow_heap(void *unused)
{
    for (size_t held = 0; held < goal; held += STEP)
        HOLD(STEP);
    return unused;
}

SITE static void grow_realloc(void)
{
    void *buffer = NULL;

    for (size_t held = STEP; held <= goal; held += STEP)
        buffer = must_exist(realloc(buffer, held));
}

SITE static void grow_mapped(void)
{
    for (size_t held = 0; held < goal; held += STEP)
        KEEP(map_pages(STEP));
}

int main(int argc, char **argv)
{
    CHECK(argc == 4);
    goal = strtoul(argv[2], NULL, 10) * MIB;
    if (ASKED("heap"))
        grow_heap(NULL);
    if (ASKED("realloc"))
        grow_realloc();
    if (ASKED("mapped"))
        grow_mapped();
    if (ASKED("threads")) {
        goal /= 2;
        const pthread_t other = start_thread(grow_heap, NULL);
        grow_heap(NULL);
        join_thread(other);
    }
    if (strcmp(argv[3], "kill") == 0)
        raise(SIGKILL);
    return 0;
}
