/* A new thread takes its state at once: without our signal stack, an overflow would leave no dump.
 */
#include "libmtrack/count/record.h"
#include "preload/real.h"
#include "preload/start.h"

#include <pthread.h>
#include <threads.h>

/* A C11 body returns an int, which is passed on all the same. */
typedef void *thread_body(void *argument);

/* Hands a body to a thread that is starting. The slot is free while `body` is NULL. */
static struct launch {
    thread_body *body;
    void *argument;
} launches[256];

static void *begin(void *slot)
{
    struct launch *launch = slot;
    const struct launch taken = { MT_LOAD(launch->body), launch->argument };

    MT_PUBLISH(launch->body, NULL);
    mt_record_poll();
    return taken.body(taken.argument);
}

/* Or NULL. A sanitizer has its own malloc, and has to see a thread before that calls anything. */
static struct launch *prepare(thread_body *body, void *argument)
{
    mt_start();
    for (size_t i = 0; i < MT_LENGTH(launches) && !mt_host.has_own_malloc; i++) {
        thread_body *none = NULL;

        if (__atomic_compare_exchange_n(&launches[i].body, &none, body, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED)) {
            launches[i].argument = argument;
            return &launches[i];
        }
    }
    return NULL;
}

static int launched(struct launch *launch, int error)
{
    if (error)
        MT_PUBLISH(launch->body, NULL);
    return error;
}

MT_EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, thread_body *body,
                             void *argument)
{
    struct launch *launch = prepare(body, argument);

    return launch ? launched(launch, MT_REAL(pthread_create)(thread, attributes, begin, launch))
                  : MT_REAL(pthread_create)(thread, attributes, body, argument);
}

MT_EXPORT int thrd_create(thrd_t *thread, thrd_start_t body, void *argument)
{
    struct launch *launch = prepare((thread_body *)(void (*)(void))body, argument);

    return launch
               ? launched(launch,
                          MT_REAL(thrd_create)(thread, (thrd_start_t)(void (*)(void))begin, launch))
               : MT_REAL(thrd_create)(thread, body, argument);
}
