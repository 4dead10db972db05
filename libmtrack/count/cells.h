/*
 * Cells: the counters of one stack on one thread, for one kind of call and one scope.
 *
 * - Cells never move or disappear, so the id in a block's record is good until exit.
 * - Only the owner writes a cell. Other threads count their frees beside it, in a `remote`.
 * - Most stacks are rare, so a cell's counters are narrow. What does not fit goes beside it, into a
 *   `wide`, and the two add up.
 * - Those totals only grow: live == made - freed - the remote's bytes, read in that order. A reset
 *   therefore writes no counter; it keeps a baseline that readers subtract.
 */
#ifndef MT_COUNT_CELLS_H
#define MT_COUNT_CELLS_H

#include "libmtrack/count/blocks.h"
#include "libmtrack/count/frees.h"
#include "libmtrack/count/gauges.h"
#include "libmtrack/stack/tree.h"

struct mt_thread;

enum {
    MT_CHUNK_CELLS = 64,
    MT_CHUNK_LIMIT = (1 << MT_CELL_BITS) / MT_CHUNK_CELLS,
    MT_CELL_UNCOUNTED = 1, /* stands in the record of a block that is known but left out */
    /* A context: detail (12 bits), whether a scope is open, kind (3), category (16). */
    MT_CONTEXT_KIND_SHIFT = 16,
    MT_CONTEXT_SCOPED = 1 << 19,
    MT_CONTEXT_DETAIL_SHIFT = 20,
    MT_DETAIL_LIMIT = 1 << 12,
    /*
     * A narrow sum: calls (17 bits and the sign, which says "full"), temporary blocks (18), bytes
     * (28). Small calls cannot add more than half of the bytes that fit, nor may large ones.
     */
    MT_SUM_CALLS_SHIFT = 46,
    MT_SUM_TEMPORARY_SHIFT = 28,
    MT_SUM_BYTES_MASK = (1 << MT_SUM_TEMPORARY_SHIFT) - 1,
    MT_SUM_LARGE_LIMIT = 1 << 26,
    MT_SUM_SIZE_LIMIT = 1 << 20, /* larger calls would fill it too soon */
};

enum mt_flow {
    MT_FLOW_MADE,
    MT_FLOW_FREED,
    MT_FLOWS,
};

struct mt_cell {
    uint64_t sums[MT_FLOWS];
    uint32_t at_peak; /* the difference of the sums when peak number `peak` was reached */
    uint32_t peak;
    struct mt_gauges gauges;
};

/* Where a call is counted. */
struct mt_target {
    struct mt_cell *cell; /* NULL if it is not to be */
    uint32_t id;          /* then 0 for a foreign call, and MT_CELL_UNCOUNTED for a paused one */
};

/* Written by the owner; a mapping's, by the lock's holder. */
struct mt_wide {
    uint64_t calls[MT_FLOWS];
    uint64_t bytes[MT_FLOWS];
    uint64_t temporary;
    uint64_t at_peak;
    uint32_t peak;
};

/* What few cells need. */
struct mt_extra {
    uint64_t reallocs;
    uint64_t moved_bytes;
    uint64_t grown_bytes;
    uint64_t time_ns; /* any thread adds */
};

/* Any thread adds. The gauges are repeated so that it need not touch the owner's cache line. */
struct mt_remote {
    struct mt_frees frees;
    uint64_t at_peak;
    uint32_t peak;
    uint32_t gauges; /* site * MT_GAUGE_NO_SITE + category; 0 until first used */
};

struct mt_baseline {
    uint64_t calls;
    uint64_t bytes;
    uint64_t frees;
    uint64_t temporary;
    struct mt_extra extra;
};

/*
 * The last three arrays are made when first needed, and published under the lock. Totals must not
 * depend on that, so room for the wides is set aside with the chunk.
 */
struct mt_chunk {
    struct mt_cell cells[MT_CHUNK_CELLS];
    struct mt_branch keys[MT_CHUNK_CELLS]; /* `parent` is published last; 0 in a cell not in use */
    bool has_wides;                        /* until then they are untouched */
    struct mt_wide *wides;
    struct mt_extra *extras;
    struct mt_remote *remotes;
    struct mt_baseline *baselines;
};

struct mt_chunk_entry {
    struct mt_chunk *chunk;
    struct mt_thread *owner;
};

extern struct mt_chunk_entry mt_chunks[MT_CHUNK_LIMIT] MT_HIDDEN;
extern uint32_t mt_first_cell MT_HIDDEN; /* lower ids are uncounted, or from before a fork */
extern uint32_t mt_cell_end;             /* under the lock */

MT_INLINE struct mt_chunk *mt_chunk_of(uint32_t id)
{
    return mt_chunks[id / MT_CHUNK_CELLS].chunk;
}

MT_INLINE struct mt_cell *mt_cell(uint32_t id)
{
    return &mt_chunk_of(id)->cells[id % MT_CHUNK_CELLS];
}

MT_INLINE struct mt_branch *mt_cell_branch(uint32_t id)
{
    return &mt_chunk_of(id)->keys[id % MT_CHUNK_CELLS];
}

MT_INLINE struct mt_path *mt_cell_key(uint32_t id)
{
    return &mt_cell_branch(id)->path;
}

MT_INLINE struct mt_thread *mt_cell_owner(uint32_t id)
{
    return mt_chunks[id / MT_CHUNK_CELLS].owner;
}

MT_INLINE uint32_t mt_context(enum mt_kind kind, uint32_t detail)
{
    return detail << MT_CONTEXT_DETAIL_SHIFT | (uint32_t)kind << MT_CONTEXT_KIND_SHIFT;
}

MT_INLINE enum mt_kind mt_context_kind(uint32_t context)
{
    return context >> MT_CONTEXT_KIND_SHIFT & 7;
}

/* Before any change to a cell's live bytes. */
MT_INLINE void mt_cell_save_peak(struct mt_cell *cell)
{
    const uint32_t peak = MT_LOAD(mt_peak.number);

    if (cell->peak != peak) {
        MT_STORE(cell->at_peak, (uint32_t)(cell->sums[MT_FLOW_MADE] - cell->sums[MT_FLOW_FREED]));
        MT_STORE(cell->peak, peak);
    }
}

MT_INLINE bool mt_cell_has_room(const struct mt_cell *cell, enum mt_flow flow, uint64_t size)
{
    const uint64_t sum = cell->sums[flow];

    return mt_likely((int64_t)sum >= 0) &&
           (size < MT_SMALL_BELOW ||
            (size < MT_SUM_SIZE_LIMIT && (sum & MT_SUM_BYTES_MASK) + size < MT_SUM_LARGE_LIMIT));
}

/* Counts one call, for which there is room. */
MT_INLINE void mt_cell_add(struct mt_cell *cell, enum mt_flow flow, uint64_t size, bool temporary)
{
    mt_add(&cell->sums[flow], (uint64_t)1 << MT_SUM_CALLS_SHIFT |
                                  (uint64_t)temporary << MT_SUM_TEMPORARY_SHIFT | size);
}

/* Counts what the above cannot, and empties the narrow sums if they are filling up. */
MT_APART void mt_cell_add_wide(uint32_t id, enum mt_flow flow, uint64_t count, uint64_t bytes,
                               bool temporary);

/* Gives a new cell its key, and with that makes it visible. */
void mt_cell_start(uint32_t id, struct mt_path key, struct mt_gauges gauges);

/* The id of the first cell of a new chunk, or 0. A thread's first chunk is outside the cap. */
uint32_t mt_cells_add_chunk_locked(struct mt_thread *owner, bool first);

/* An array beside a chunk, made now. NULL without memory, which is counted as a gap. */
MT_SLOW void *mt_cells_make_beside(void *array_slot, size_t item_bytes);

MT_INLINE void *mt_cell_beside(void *array_slot, uint32_t id, size_t item_bytes)
{
    char *array = MT_ACQUIRE(*(void **)array_slot);

    if (mt_unlikely(!array) && !(array = mt_cells_make_beside(array_slot, item_bytes)))
        return NULL;
    return array + id % MT_CHUNK_CELLS * item_bytes;
}

struct mt_wide *mt_cell_wide(uint32_t id);

/* Each is NULL without memory. */
MT_INLINE struct mt_extra *mt_cell_extra(uint32_t id)
{
    return mt_cell_beside(&mt_chunk_of(id)->extras, id, sizeof(struct mt_extra));
}

MT_INLINE struct mt_remote *mt_cell_remote(uint32_t id)
{
    return mt_cell_beside(&mt_chunk_of(id)->remotes, id, sizeof(struct mt_remote));
}

/*
 * Reads a cell, or returns false if it is not in use. Counts are in count units, `site` is the
 * gauge, and `node` and `thread` are left out.
 */
bool mt_cell_read_locked(uint32_t id, struct mt_dump_row *row);

void mt_cells_reset_locked(void);
void mt_cells_forked_locked(void);

#endif
