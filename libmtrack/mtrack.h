/*
 * mtrack's interface for the program that it watches. Include it and link nothing: without the
 * preload every call does nothing. Any thread may call any function, from C or C++.
 */
#ifndef MTRACK_H
#define MTRACK_H

#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Under MTRACK_SAMPLE these are estimates. */
struct mtrack_counters {
    uint64_t allocs;
    uint64_t alloc_bytes;
    uint64_t frees;
    uint64_t live_blocks;
    uint64_t live_bytes;
    uint64_t max_bytes; /* 0 for a thread */
    uint64_t avg_bytes; /* over the last 64 ticks; 0 for a thread */
    uint64_t copies;
    uint64_t copy_bytes;
};

/* What the library exports, under the name mtrack_api_1. Call the functions below instead. */
struct mtrack_api {
    void (*push)(const char *category);
    void (*pop)(void);
    void (*note_copy)(const char *label, size_t bytes);
    int (*dump)(void);
    void (*reset)(void);
    void (*pause)(void);
    void (*resume)(void);
    void (*pool_alloc)(const void *block, size_t bytes);
    void (*pool_free)(const void *block);
    int (*read_process)(struct mtrack_counters *counters);
    int (*read_category)(const char *category, struct mtrack_counters *counters);
    int (*read_thread)(struct mtrack_counters *counters);
};

#ifndef MTRACK_LIBRARY

static const struct mtrack_api *mtrack_api_;

/* Before other constructors, so that no later call has to touch the loader or dlerror(). */
__attribute__((constructor(101))) static void mtrack_connect_(void)
{
    void *api = dlsym(NULL, "mtrack_api_1"); /* NULL is RTLD_DEFAULT */

    if (!api)
        (void)dlerror();
    __builtin_memcpy(&mtrack_api_, &api, sizeof api);
}

/* Always inlined, so that the caller is the innermost frame in unoptimised builds too. */
#define MTRACK_FUNCTION_ static __inline__ __attribute__((always_inline, artificial, unused))

/* 1 if the program runs under mtrack, else 0. */
MTRACK_FUNCTION_ int mtrack_active(void)
{
    return mtrack_api_ != NULL;
}

/* Until the matching pop, what this thread allocates belongs to `category`. The name is copied. */
MTRACK_FUNCTION_ void mtrack_push(const char *category)
{
    if (mtrack_api_)
        mtrack_api_->push(category);
}

MTRACK_FUNCTION_ void mtrack_pop(void)
{
    if (mtrack_api_)
        mtrack_api_->pop();
}

/* Counts a copy that mtrack cannot see, under `label`. The label is copied. */
MTRACK_FUNCTION_ void mtrack_note_copy(const char *label, size_t bytes)
{
    if (mtrack_api_)
        mtrack_api_->note_copy(label, bytes);
    __asm__ volatile(""); /* a tail call would hide the caller */
}

/* Writes a dump now. Returns 1 if it was written, else 0. */
MTRACK_FUNCTION_ int mtrack_dump(void)
{
    return mtrack_api_ ? mtrack_api_->dump() : 0;
}

/* Clears every cumulative counter and lowers every maximum to what is live. */
MTRACK_FUNCTION_ void mtrack_reset(void)
{
    if (mtrack_api_)
        mtrack_api_->reset();
}

/* Until the matching resume, this thread's allocations, copies and mappings are left out. */
MTRACK_FUNCTION_ void mtrack_pause(void)
{
    if (mtrack_api_)
        mtrack_api_->pause();
}

MTRACK_FUNCTION_ void mtrack_resume(void)
{
    if (mtrack_api_)
        mtrack_api_->resume();
}

/* Announces a block of the program's own pool. Pools have their own figures, beside the heap's. */
MTRACK_FUNCTION_ void mtrack_pool_alloc(const void *block, size_t bytes)
{
    if (mtrack_api_)
        mtrack_api_->pool_alloc(block, bytes);
    __asm__ volatile("");
}

MTRACK_FUNCTION_ void mtrack_pool_free(const void *block)
{
    if (mtrack_api_)
        mtrack_api_->pool_free(block);
}

/* Each of these three fills `counters` and returns 1, or zeroes them and returns 0. */
MTRACK_FUNCTION_ int mtrack_read_process(struct mtrack_counters *counters)
{
    __builtin_memset(counters, 0, sizeof *counters);
    return mtrack_api_ ? mtrack_api_->read_process(counters) : 0;
}

MTRACK_FUNCTION_ int mtrack_read_category(const char *category, struct mtrack_counters *counters)
{
    __builtin_memset(counters, 0, sizeof *counters);
    return mtrack_api_ ? mtrack_api_->read_category(category, counters) : 0;
}

/* The calling thread's. Frees and live figures are those of the blocks that it allocated. */
MTRACK_FUNCTION_ int mtrack_read_thread(struct mtrack_counters *counters)
{
    __builtin_memset(counters, 0, sizeof *counters);
    return mtrack_api_ ? mtrack_api_->read_thread(counters) : 0;
}

#undef MTRACK_FUNCTION_
#endif

#ifdef __cplusplus
}
#endif

#endif
