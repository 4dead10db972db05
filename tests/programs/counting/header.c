/* Calls all of mtrack.h, as strict C and as C++. The exit status is 8 under mtrack, else 0. */
#include "libmtrack/mtrack.h"

#include <stdlib.h>

static void *volatile kept;

int main(void)
{
    static char pool[16];
    struct mtrack_counters counters[3];
    int answers = mtrack_active();

    mtrack_reset();
    mtrack_push("scope");
    kept = malloc(100);
    mtrack_pop();
    mtrack_pause();
    kept = malloc(7);
    mtrack_resume();
    mtrack_note_copy("label", 30);
    mtrack_pool_alloc(pool, sizeof pool);
    mtrack_pool_free(pool);
    answers += mtrack_read_process(&counters[0]);
    answers += mtrack_read_category("scope", &counters[1]);
    answers += mtrack_read_thread(&counters[2]);
    answers += mtrack_dump();
    for (int i = 0; i < 3; i++)
        answers += (int)counters[i].allocs;
    return dlerror() ? 1 : answers;
}
