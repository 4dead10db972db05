/*
 * The functions that we stand in front of. Each is looked up on its first call, as the next
 * definition after ours. The first look-up of all also starts the library, since calls arrive
 * before any constructor has run.
 */
#ifndef MT_PRELOAD_REAL_H
#define MT_PRELOAD_REAL_H

#include "libmtrack/base/compiler.h"

#include <link.h>

/* clang-format off */
#define MT_REALS(X)                                                                                \
    X(free) X(malloc) X(calloc) X(realloc) X(memmove) X(reallocarray) X(posix_memalign)            \
    X(aligned_alloc) X(memalign) X(valloc) X(pvalloc) X(mallocx) X(rallocx) X(xallocx) X(dallocx)  \
    X(sdallocx)                                                                                    \
    X(wmemcpy) X(wmemmove) X(stpcpy) X(strncpy) X(strcat) X(strncat) X(strdup) X(strndup)          \
    X(__memcpy_chk) X(__memmove_chk) X(__mempcpy_chk) X(__wmemcpy_chk) X(__wmemmove_chk)           \
    X(__strcpy_chk) X(__stpcpy_chk) X(__strncpy_chk) X(__strcat_chk) X(__strncat_chk)              \
    X(mmap) X(munmap) X(mremap) X(mprotect) X(sigaction) X(sigaltstack) X(sigprocmask) X(kill)     \
    X(dlclose) X(pipe2)                                                                            \
    X(exit) X(_exit) X(quick_exit) X(daemon) X(_Fork) X(vfork) X(clone) X(syscall)                 \
    X(__register_atfork) X(pthread_create) X(thrd_create) X(execve) X(execvpe) X(execveat)         \
    X(fexecve) X(posix_spawn) X(posix_spawnp) X(system) X(popen)                                   \
    MT_NEWS(X) MT_DELETES(X) /* last, for mt_real_operators */

#define MT_NEWS(X)                                                                                 \
    X(_Znwm) X(_Znam) X(_ZnwmRKSt9nothrow_t) X(_ZnamRKSt9nothrow_t) X(_ZnwmSt11align_val_t)        \
    X(_ZnamSt11align_val_t) X(_ZnwmSt11align_val_tRKSt9nothrow_t)                                  \
    X(_ZnamSt11align_val_tRKSt9nothrow_t)

#define MT_DELETES(X)                                                                              \
    X(_ZdlPv) X(_ZdaPv) X(_ZdlPvm) X(_ZdaPvm) X(_ZdlPvRKSt9nothrow_t) X(_ZdaPvRKSt9nothrow_t)      \
    X(_ZdlPvSt11align_val_t) X(_ZdaPvSt11align_val_t) X(_ZdlPvmSt11align_val_t)                    \
    X(_ZdaPvmSt11align_val_t) X(_ZdlPvSt11align_val_tRKSt9nothrow_t)                               \
    X(_ZdaPvSt11align_val_tRKSt9nothrow_t)
/* clang-format on */

enum mt_real {
#define X(name) MT_REAL_##name,
    MT_REALS(X)
#undef X
    MT_REAL_COUNT
};

extern void *mt_reals[MT_REAL_COUNT] MT_HIDDEN;

/* A second name for a wrapper. gcc wants it to have the first one's attributes. */
#if __has_attribute(copy)
#define MT_ALIAS(name) __attribute__((alias(#name), copy(name)))
#else
#define MT_ALIAS(name) __attribute__((alias(#name)))
#endif

/* NULL if no module defines it. */
MT_SLOW void *mt_real_find(enum mt_real id);

MT_INLINE void *mt_real(enum mt_real id)
{
    void *function = MT_ACQUIRE(mt_reals[id]);

    return mt_likely(function) ? function : mt_real_find(id);
}

#define MT_REAL(name) ((__typeof__(&(name)))mt_real(MT_REAL_##name))

/* Looks up those as far as memmove, at start. */
void mt_real_find_first(void);

/* For one of those, once a setting shows that the library has started. */
#define MT_STARTED_REAL(name) ((__typeof__(&(name)))MT_LOAD(mt_reals[MT_REAL_##name]))

/* The first module after ours that defines `name`, and in `*function` its definition; or NULL. */
const struct link_map *mt_real_next(const char *name, void **function);

/* The names of operator new and delete. Each ends in a NUL, and the list in another. */
const char *mt_real_operators(void);

/* Forgets the definitions in modules that are gone. `freed` is a block of the loader's, or NULL. */
void mt_real_note_unload(const void *freed);

#endif
