/* All of mtrack's thread-local data. It comes out of every thread's stack, so it stays small. */
#ifndef MT_BASE_SELF_H
#define MT_BASE_SELF_H

#include "libmtrack/base/compiler.h"

struct mt_thread;

struct mt_self {
    struct mt_thread *ready;  /* the common path's one test; NULL in every other state */
    const void *last_block;   /* the newest allocation, drawn or not */
    int64_t skips;            /* small calls until the next that is drawn for */
    int64_t skips_after;      /* and from that one to the end of its group */
    uint64_t random;          /* 0 until the first draw */
    struct mt_thread *thread; /* NULL until the first recorded call */
    const void *signal_stack; /* ours, if the thread had none */
    uint64_t signals;         /* the mask to restore after a series of locks */
    uint64_t serial;          /* == thread->serial unless another thread has taken it over */
    uint32_t paused;          /* open mtrack_pause() calls */
    uint8_t detours;          /* calls under way that did not take `ready` */
    bool direct;              /* `ready` is set, or the call that took it is under way */
    bool inside;              /* holds the lock: wrapped calls are mtrack's own */
    bool in_series;           /* signals stay blocked between locks */
    bool vforked;             /* called vfork, and may be the child */
    bool ended;               /* past its key destructors */
    bool daemonizing;         /* in daemon(), whose parent leaves without passing a wrapper */
};

extern MT_TLS struct mt_self mt_self MT_HIDDEN;

#endif
