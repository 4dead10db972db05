/* Uses its argument as a category, a copy label and a thread's name; has markup in a symbol too. */
#include "libmtrack/mtrack.h"
#include "tests/programs/check.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>

#ifdef __clang__
#define SYMBOL "a<i>symbol</i>"
#else
#define SYMBOL "\"a<i>symbol</i>\""
#endif

SITE static void marked(void) __asm__(SYMBOL);

static void marked(void)
{
    KEEP(malloc(100000));
}

static void *work(void *name)
{
    prctl(PR_SET_NAME, name);
    mtrack_push(name);
    marked();
    mtrack_note_copy(name, 1000000);
    mtrack_pop();
    mtrack_push("__proto__");
    KEEP(malloc(50000));
    mtrack_pop();
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;

    CHECK(argc == 2 && pthread_create(&thread, NULL, work, argv[1]) == 0);
    return pthread_join(thread, NULL);
}
