#ifndef MT_BASE_COMPILER_H
#define MT_BASE_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MT_EXPORT __attribute__((visibility("default")))
#define MT_INLINE static inline __attribute__((always_inline))
#define MT_SLOW __attribute__((cold, noinline))
#define MT_APART __attribute__((noinline)) /* off the common path, but too frequent to be cold */
#define MT_TLS __thread __attribute__((tls_model("initial-exec")))

/* On a variable's declaration: the hot path reaches it without the global offset table. */
#define MT_HIDDEN __attribute__((visibility("hidden")))

/* On a large variable that is mostly untouched, so that the small ones can share a few pages. */
#define MT_SPARSE __attribute__((section(".bss.sparse")))

#define mt_likely(condition) __builtin_expect(!!(condition), 1)
#define mt_unlikely(condition) __builtin_expect(!!(condition), 0)

/* Lays this branch out first, without making the other one cold. */
#define mt_first(condition) __builtin_expect_with_probability(!!(condition), 1, 0.6)

#define MT_LENGTH(array) (sizeof(array) / sizeof *(array))
#define MT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define MT_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Fields that several threads touch. MT_PUBLISH pairs with MT_ACQUIRE; the rest are relaxed. */
#define MT_LOAD(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)
#define MT_STORE(field, value) __atomic_store_n(&(field), (value), __ATOMIC_RELAXED)
#define MT_ACQUIRE(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define MT_PUBLISH(field, value) __atomic_store_n(&(field), (value), __ATOMIC_RELEASE)
#define MT_SWAP(field, value) __atomic_exchange_n(&(field), (value), __ATOMIC_RELAXED)
#define MT_ADD_SHARED(field, value) __atomic_add_fetch(&(field), (value), __ATOMIC_RELAXED)

/* Orders memory accesses as a signal handler on this thread sees them. */
#define mt_signal_fence() __atomic_signal_fence(__ATOMIC_SEQ_CST)

/* After a call, stops it becoming a jump. */
#define mt_keep_frame() __asm__ volatile("")

/* The high bits of the result depend on every bit of `value`. */
MT_INLINE uint64_t mt_hash(uint64_t value)
{
    return value * 0x9e3779b97f4a7c15U;
}

#endif
