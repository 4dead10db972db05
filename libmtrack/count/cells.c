#include "libmtrack/count/cells.h"

#include "libmtrack/count/gaps.h"
#include "libmtrack/count/gauges.h"

#include <assert.h>

static_assert(sizeof(struct mt_cell) == MT_CACHE_LINE, "a call should touch one line of its cell");

struct mt_chunk_entry mt_chunks[MT_CHUNK_LIMIT];
uint32_t mt_first_cell = MT_CHUNK_CELLS;
uint32_t mt_cell_end = MT_CHUNK_CELLS;

static struct mt_chunk *chunk_of(uint32_t id)
{
    return mt_chunks[id / MT_CHUNK_CELLS].chunk;
}

uint32_t mt_cells_add_chunk_locked(struct mt_thread *owner, bool first)
{
    const uint32_t id = mt_cell_end;
    const uint32_t limit = first ? MT_CHUNK_LIMIT : MT_CHUNK_LIMIT / 4 * 3;
    struct mt_chunk *chunk =
        id / MT_CHUNK_CELLS < limit
            ? mt_memory_take_locked(first ? MT_PART_THREADS : MT_PART_COUNTERS, sizeof *chunk)
            : NULL;

    if (!chunk)
        return 0;
    mt_chunks[id / MT_CHUNK_CELLS] = (struct mt_chunk_entry){ chunk, owner };
    mt_cell_end += MT_CHUNK_CELLS;
    return id;
}

MT_INLINE void *beside(void *array_slot, uint32_t id, size_t item_bytes)
{
    char *array = MT_ACQUIRE(*(void **)array_slot);

    if (mt_unlikely(!array))
        array = mt_memory_fill(array_slot, MT_PART_EXTRAS, MT_CHUNK_CELLS * item_bytes);
    if (mt_likely(array))
        return array + id % MT_CHUNK_CELLS * item_bytes;
    mt_gap(MT_GAP_UNRECORDED_CALL);
    return NULL;
}

struct mt_extra *mt_cell_extra(uint32_t id)
{
    return beside(&chunk_of(id)->extras, id, sizeof(struct mt_extra));
}

struct mt_remote *mt_cell_remote(uint32_t id)
{
    return beside(&chunk_of(id)->remotes, id, sizeof(struct mt_remote));
}

/* Either may have wrapped: a free that is taken back counts as less than none. */
static uint64_t less(uint64_t more, uint64_t fewer)
{
    return (int64_t)(more - fewer) > 0 ? more - fewer : 0;
}

bool mt_cell_read_locked(uint32_t id, struct mt_dump_row *row)
{
    static const struct mt_extra NO_EXTRA;
    static const struct mt_remote NO_REMOTE;
    static const struct mt_baseline NO_BASELINE;
    const struct mt_chunk *chunk = chunk_of(id);
    const uint32_t at = id % MT_CHUNK_CELLS;
    const struct mt_cell *cell = &chunk->cells[at];
    const uint32_t node = MT_ACQUIRE(cell->node);

    if (!node)
        return false;

    const struct mt_extra *extra = chunk->extras ? &chunk->extras[at] : &NO_EXTRA;
    const struct mt_remote *remote = chunk->remotes ? &chunk->remotes[at] : &NO_REMOTE;
    const struct mt_baseline *base = chunk->baselines ? &chunk->baselines[at] : &NO_BASELINE;
    const enum mt_kind kind = mt_context_kind(cell->context);
    const bool holds = kind != MT_KIND_COPY && kind != MT_KIND_FAILURE;
    const uint32_t peak = MT_LOAD(mt_peak.number);
    const uint64_t calls = MT_ACQUIRE(cell->calls);
    const uint64_t bytes = MT_ACQUIRE(cell->bytes);
    const uint64_t frees = MT_LOAD(cell->frees) + mt_frees_count(&remote->frees);
    const uint64_t held = bytes - MT_LOAD(cell->freed_bytes);
    const uint64_t freed_by_others = mt_frees_bytes(&remote->frees);
    const uint64_t at_peak =
        less(MT_LOAD(cell->peak) == peak ? MT_LOAD(cell->at_peak) : held,
             MT_LOAD(remote->peak) == peak ? MT_LOAD(remote->at_peak) : freed_by_others);

    *row = (struct mt_dump_row){
        .node = node,
        .calls = calls - base->calls,
        .bytes = bytes - base->bytes,
        .category = mt_cell_category(cell),
        .site = cell->site,
        .kind = kind,
        .frees = less(frees, base->frees),
        .live_blocks = holds && kind != MT_KIND_MAPPING ? less(calls, frees) : 0,
        .live_bytes = holds ? less(held, freed_by_others) : 0,
        .at_peak_bytes = kind == MT_KIND_HEAP ? at_peak : 0,
        .temporary = MT_LOAD(cell->temporary) - base->temporary,
        .reallocs = MT_LOAD(extra->reallocs) - base->extra.reallocs,
        .realloc_moved_bytes = MT_LOAD(extra->moved_bytes) - base->extra.moved_bytes,
        .realloc_grown_bytes = MT_LOAD(extra->grown_bytes) - base->extra.grown_bytes,
        .time_ns = MT_LOAD(extra->time_ns) - base->extra.time_ns,
        .detail = cell->context >> MT_CONTEXT_DETAIL_SHIFT,
    };
    return true;
}

void mt_cells_reset_locked(void)
{
    for (uint32_t id = mt_first_cell; id < mt_cell_end; id++) {
        struct mt_chunk *chunk = chunk_of(id);
        struct mt_dump_row row;

        if (!mt_cell_read_locked(id, &row))
            continue;
        if (!chunk->baselines)
            chunk->baselines =
                mt_memory_take_locked(MT_PART_EXTRAS, MT_CHUNK_CELLS * sizeof *chunk->baselines);
        if (!chunk->baselines) {
            mt_gap(MT_GAP_UNRECORDED_CALL);
            continue;
        }
        struct mt_baseline *base = &chunk->baselines[id % MT_CHUNK_CELLS];
        base->calls += row.calls;
        base->bytes += row.bytes;
        base->frees += row.frees;
        base->temporary += row.temporary;
        base->extra.reallocs += row.reallocs;
        base->extra.moved_bytes += row.realloc_moved_bytes;
        base->extra.grown_bytes += row.realloc_grown_bytes;
        base->extra.time_ns += row.time_ns;
    }
}

void mt_cells_forked_locked(void)
{
    mt_first_cell = mt_cell_end;
    mt_memory_disown_locked(MT_PART_COUNTERS);
    mt_memory_disown_locked(MT_PART_EXTRAS);
}
