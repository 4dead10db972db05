/*
 * operator new and operator delete, by their mangled names.
 *
 * The C++ library's versions end in malloc and free, which count the block, so those calls just
 * pass through. An allocator's own versions may call nothing that we see, so they are counted
 * here. Nothing is held across the real call, which may throw or run a new_handler.
 */
#include "preload/heap.h"

/* Any form's further arguments (alignment, a nothrow tag) travel in registers. */
typedef void *new_function(size_t size, uintptr_t second, uintptr_t third);

MT_INLINE bool is_allocators(const void *function)
{
    return mt_code_holds(mt_host.allocator_code, (uintptr_t)function);
}

/* Over glibc a failure shows in the malloc beneath. An allocator's own new just throws. */
struct attempt {
    const struct mt_caller *caller; /* NULL once it has returned */
    size_t size;
};

MT_INLINE void count_if_thrown(const struct attempt *attempt)
{
    if (attempt->caller)
        mt_heap_allocated(attempt->caller, NULL, attempt->size, 0);
}

MT_INLINE void *try_new(const struct mt_caller *caller, new_function *real, size_t size,
                        uintptr_t second, uintptr_t third)
{
    __attribute__((cleanup(count_if_thrown))) struct attempt attempt = { caller, size };
    void *block = real(size, second, third);

    attempt.caller = NULL;
    return block;
}

#define NEW(name)                                                                                  \
    new_function name;                                                                             \
    MT_EXPORT void *name(size_t size, uintptr_t second, uintptr_t third)                           \
    {                                                                                              \
        new_function *real = MT_REAL(name);                                                        \
                                                                                                   \
        if (!is_allocators((const void *)real))                                                    \
            return real(size, second, third);                                                      \
        MT_HEAP_ALLOCATE(size, try_new(MT_CALLER, real, size, second, third));                     \
    }

#define DELETE(name)                                                                               \
    mt_release name;                                                                               \
    MT_EXPORT void name(void *block, uintptr_t second, uintptr_t third)                            \
    {                                                                                              \
        mt_release *real = MT_REAL(name);                                                          \
                                                                                                   \
        if (!is_allocators((const void *)real)) {                                                  \
            real(block, second, third);                                                            \
            return;                                                                                \
        }                                                                                          \
        mt_heap_release_by(MT_CALLER, (void *)real, block, second, third);                         \
    }

MT_NEWS(NEW)
MT_DELETES(DELETE)
