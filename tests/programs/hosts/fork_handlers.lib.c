/* A library whose lock is held across fork, by handlers older than those of any preload. */
#include "tests/programs/hosts/host.h"

pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;
void (*before_locking)(void);

static void take(void)
{
    before_locking();
    pthread_mutex_lock(&library_lock);
}

static void release(void)
{
    pthread_mutex_unlock(&library_lock);
}

SITE static void release_in_child(void)
{
    HOLD(55);
    release();
}

__attribute__((constructor)) static void register_handlers(void)
{
    CHECK(pthread_atfork(take, release, release_in_child) == 0);
}
