/* A new thread takes its state at once: without our signal stack, an overflow would leave no dump.
 */
#include "libmtrack/count/record.h"
#include "preload/real.h"
#include "preload/start.h"

#include <pthread.h>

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

/* A sanitizer has its own malloc, and has to see a thread before that calls anything. */
MT_EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, thread_body *body,
                             void *argument)
{
    __typeof__(&pthread_create) real = MT_REAL(pthread_create);

    for (size_t i = 0; i < MT_LENGTH(launches) && !mt_host.has_own_malloc; i++) {
        thread_body *none = NULL;

        if (!__atomic_compare_exchange_n(&launches[i].body, &none, body, false, __ATOMIC_ACQUIRE,
                                         __ATOMIC_RELAXED))
            continue;
        launches[i].argument = argument;

        const int error = real(thread, attributes, begin, &launches[i]);
        if (error)
            MT_PUBLISH(launches[i].body, NULL);
        return error;
    }
    return real(thread, attributes, body, argument);
}
