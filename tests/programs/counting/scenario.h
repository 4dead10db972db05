/* For programs that run `PROGRAM SCENARIO [NUMBER...]`. It defines main. */
#ifndef TESTS_PROGRAMS_COUNTING_SCENARIO_H
#define TESTS_PROGRAMS_COUNTING_SCENARIO_H

#include "libmtrack/mtrack.h"
#include "tests/programs/check.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The function keeps its name and frame, so it is also a call site. */
#define SCENARIO(name)                                                                             \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void offer_##name(int argc, char **argv)                   \
    {                                                                                              \
        if (argc > 1 && strcmp(argv[1], #name) == 0)                                               \
            chosen = name;                                                                         \
    }                                                                                              \
    SITE static void name(void)

#define REPEAT(times) for (size_t turn = 0; turn < (times); turn++)

/* A named call site that allocates. */
#define ALLOCATOR(name)                                                                            \
    SITE static void *name(size_t size)                                                            \
    {                                                                                              \
        void *block = malloc(size);                                                                \
                                                                                                   \
        CHECK(block);                                                                              \
        return block;                                                                              \
    }

static void (*chosen)(void);
static size_t numbers[2];

static inline pthread_t spawn(void *(*body)(void *), size_t argument)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, body, (void *)argument) == 0);
    return thread;
}

static inline void join(pthread_t thread)
{
    CHECK(pthread_join(thread, NULL) == 0);
}

int main(int argc, char **argv)
{
    CHECK(chosen && argc <= 4);
    for (int i = 2; i < argc; i++)
        numbers[i - 2] = strtoul(argv[i], NULL, 10);
    chosen();
    return 0;
}

#endif
