/* Overflows the static tables of libc, which then allocates with its locks held. */
#include "tests/programs/hosts/host.h"

char *library_greeting;

static void idle(void)
{
}

__attribute__((constructor)) static void library_start(void)
{
    for (int i = 0; i < 80; i++) {
        pthread_key_t key;

        CHECK(atexit(idle) == 0 && pthread_atfork(idle, idle, idle) == 0);
        CHECK(pthread_key_create(&key, NULL) == 0 && pthread_setspecific(key, "value") == 0);
    }
    library_greeting = must_exist(strdup("hello"));
}

__attribute__((destructor)) static void library_stop(void)
{
    free(HOLD(77));
    CHECK(strcmp(library_greeting, "hello") == 0);
    free(library_greeting);
}
