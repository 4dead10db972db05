/*
 * Cells: the counters of one stack on one thread, for one kind of call and one scope.
 *
 * - Cells never move or disappear, so the id in a block's record is good until exit.
 * - Only the owner writes a cell. Other threads count their frees beside it, in a `remote`.
 * - Counters only grow: live == bytes - freed_bytes - the remote's bytes, read in that order. A
 *   reset therefore writes no counter; it keeps a baseline that readers subtract.
 */
#ifndef MT_COUNT_CELLS_H
#define MT_COUNT_CELLS_H

#include "libmtrack/count/blocks.h"
#include "libmtrack/count/frees.h"
#include "libmtrack/dump/format.h"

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
};

struct mt_cell {
    uint64_t calls;
    uint64_t bytes;
    uint64_t frees;
    uint64_t freed_bytes;
    uint64_t temporary;
    uint64_t at_peak; /* bytes - freed_bytes when peak number `peak` was reached */
    uint32_t peak;
    uint32_t site; /* its gauge */
    uint32_t context;
    uint32_t node; /* published last; 0 in a cell that is not in use yet */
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

/* The arrays beside the cells are made when first needed, and published under the lock. */
struct mt_chunk {
    struct mt_cell cells[MT_CHUNK_CELLS];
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

MT_INLINE struct mt_cell *mt_cell(uint32_t id)
{
    return &mt_chunks[id / MT_CHUNK_CELLS].chunk->cells[id % MT_CHUNK_CELLS];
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

MT_INLINE uint16_t mt_cell_category(const struct mt_cell *cell)
{
    return (uint16_t)cell->context;
}

/* The id of the first cell of a new chunk, or 0. A thread's first chunk is outside the cap. */
uint32_t mt_cells_add_chunk_locked(struct mt_thread *owner, bool first);

/* NULL without memory. */
struct mt_extra *mt_cell_extra(uint32_t id);
struct mt_remote *mt_cell_remote(uint32_t id);

/*
 * Reads a cell, or returns false if it is not in use. Counts are in count units, `node` is the
 * owner's, `site` is the gauge and `thread` is left out.
 */
bool mt_cell_read_locked(uint32_t id, struct mt_dump_row *row);

void mt_cells_reset_locked(void);
void mt_cells_forked_locked(void);

#endif
