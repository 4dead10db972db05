/* Shared by the programs that are hard on profilers. Each prints "ok" if nothing disturbed it. */
#ifndef TESTS_PROGRAMS_HOSTS_HOST_H
#define TESTS_PROGRAMS_HOSTS_HOST_H

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "tests/programs/check.h"

#define INLINE static inline __attribute__((always_inline))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Allocates in the caller's own frame, and on its own line. */
#define HOLD(size) must_exist(malloc(size))

enum {
    MIB = 1 << 20,
    LANDMARK_BYTES = 1234567,
};

INLINE void *must_exist(void *block)
{
    CHECK(block);
    KEEP(block);
    return block;
}

/* The block that tests look for to see that recording went on to the end. */
SITE static void landmark(void)
{
    HOLD(LANDMARK_BYTES);
}

/* Allocates 16 bytes under a stack that spells `path` in binary, so each path has its own. */
SITE static void *allocate_along(uint32_t path)
{
    void *block;

    if (path <= 1) {
        block = malloc(16);
    } else if (path & 1) {
        block = allocate_along(path >> 1);
        __asm__ volatile("nop"); /* keeps the two calls apart */
    } else {
        block = allocate_along(path >> 1);
    }
    KEEP(block);
    return block;
}

static inline pthread_t start_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

static inline void *join_thread(pthread_t thread)
{
    void *result;

    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

static inline int status_of(pid_t child)
{
    int status = -1;

    CHECK(child > 0);
    while (waitpid(child, &status, 0) != child)
        CHECK(errno == EINTR);
    return status;
}

static inline void *map_pages(size_t bytes)
{
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    CHECK(pages != MAP_FAILED);
    return pages;
}

/* Plugins lie beside the program, and only its RUNPATH leads there. */
static inline void *load_plugin(const char *name, int flags)
{
    return must_exist(dlopen(name, RTLD_NOW | flags));
}

/* Looks up a function that the caller has declared. */
#define FUNCTION(plugin, name) ((__typeof__(&(name)))must_exist(dlsym(plugin, #name)))

static inline int say_ok(void)
{
    return write(STDOUT_FILENO, "ok\n", 3) != 3;
}

#endif
