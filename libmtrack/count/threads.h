/*
 * A thread's state: its counters, stacks and memo. It outlives the thread, whose blocks may still
 * be live, and in time serves another. It is written by its thread alone, except where noted.
 *
 * A signal handler that interrupts mtrack gets an inner state of its own, so nothing here has to
 * be re-entrant.
 */
#ifndef MT_COUNT_THREADS_H
#define MT_COUNT_THREADS_H

#include "libmtrack/base/self.h"
#include "libmtrack/count/cells.h"
#include "libmtrack/count/gauges.h"
#include "libmtrack/stack/memo.h"

enum {
    MT_SCOPE_LIMIT = 256,
    MT_THREAD_NAME_BYTES = 16,
};

enum mt_outcome {
    MT_REALLOC_IN_PLACE,
    MT_REALLOC_MOVED,
    MT_REALLOC_SHRUNK,
    MT_OUTCOMES,
};

/* Only grows. Counts are in count units. Arrays of two are by MT_KIND_HEAP and MT_KIND_COPY. */
struct mt_tally {
    uint64_t frees;
    uint64_t freed_bytes;
    uint64_t bytes[2];
    uint64_t sizes[2][MT_SIZE_BUCKETS];
    uint64_t time_ns[2];
    uint64_t reallocs[MT_OUTCOMES];
};

/* A tally in short, with the frees of other threads and the inner states' figures added. */
struct mt_totals {
    uint64_t calls[2];
    uint64_t bytes[2];
    uint64_t time_ns[2];
    uint64_t frees;
    uint64_t live_blocks;
    uint64_t live_bytes;
};

/* Why leaving takes the slow way. */
enum {
    MT_LEAVE_DETOUR = 1,
    MT_LEAVE_CHECKPOINT = 2,
    MT_LEAVE_PUBLISH = 4,
};

struct mt_thread {
    const void *stack_mark; /* where the call under way stands */
    int64_t budget;         /* traffic until the clock is read; a dump cuts it short */
    uint32_t scope;         /* the open scope's part of a context */
    uint32_t leaving;
    struct mt_vector shares; /* struct mt_share, by gauge */
    struct mt_gauges due;    /* with MT_LEAVE_PUBLISH */
    bool stale; /* the parent's, where a signal handler forked and may return into a call */
    struct mt_tally tally;
    struct mt_memo memo;

    struct mt_trail trail;
    struct mt_tree tree;
    uint32_t next_cell; /* a multiple of MT_CHUNK_CELLS when the chunk is used up */
    uint32_t spare_cells;
    uint32_t likely_cell; /* for the next walk to find */
    uint64_t clock_ms;
    uint64_t traffic; /* of the last few milliseconds */
    int64_t granted;  /* the budget when it was set */
    uint32_t scope_depth;
    uint16_t scopes[MT_SCOPE_LIMIT];

    /* Other threads add to this. */
    _Alignas(MT_CACHE_LINE) struct mt_frees remote_frees;

    /* Under the lock. */
    _Alignas(MT_CACHE_LINE) struct mt_thread *next;
    struct mt_thread *next_ended;
    struct mt_thread *inner;
    struct mt_thread *outermost;
    void *signal_stack;
    uint64_t serial;
    int32_t tid;
    bool ended;
    bool in_use;    /* by an ended thread's last calls too */
    bool reused;    /* its cells hold several threads' calls */
    bool inherited; /* blocks of earlier threads were live when this one took over */
    char name[MT_THREAD_NAME_BYTES];
    struct mt_totals baseline; /* at the thread's start, or the last reset */
    uint64_t dump_row; /* the writer's: this thread's row, and how many of its nodes are written */
    uint32_t dump_node_count;
};

extern struct mt_thread *mt_threads; /* every state, under the lock */
extern uint32_t mt_threads_running;
extern uint32_t mt_threads_most_running;

/* The cell for a call without a stack. */
MT_INLINE uint32_t mt_thread_spare_cell(const struct mt_thread *thread, uint32_t context,
                                        bool forking)
{
    return thread->spare_cells + 2 * mt_context_kind(context) + forking;
}

void mt_threads_start_locked(void);

/* Gives the calling thread its state, or that of a nested call, if it can. */
struct mt_thread *mt_thread_claim(uint32_t nesting);

/* For a thread past its destructors, after each call. */
void mt_thread_release(void);

void mt_threads_forked_locked(void);

#endif
