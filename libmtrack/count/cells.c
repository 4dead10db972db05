#include "libmtrack/count/cells.h"

#include "libmtrack/base/lock.h"
#include "libmtrack/count/gaps.h"
#include "libmtrack/count/gauges.h"

#include <assert.h>

static_assert(MT_CACHE_LINE % sizeof(struct mt_cell) == 0, "a call should touch one line");

enum {
    WIDES_BYTES = MT_CHUNK_CELLS * sizeof(struct mt_wide),
};

static const uint64_t HALF_FULL_OF_CALLS = (uint64_t)1 << 62;

struct mt_chunk_entry mt_chunks[MT_CHUNK_LIMIT] MT_SPARSE;
uint32_t mt_first_cell = MT_CHUNK_CELLS;
uint32_t mt_cell_end = MT_CHUNK_CELLS;

uint32_t mt_cells_add_chunk_locked(struct mt_thread *owner, bool first)
{
    const uint32_t id = mt_cell_end;
    const uint32_t limit = first ? MT_CHUNK_LIMIT : MT_CHUNK_LIMIT / 4 * 3;
    struct mt_chunk *chunk =
        id / MT_CHUNK_CELLS < limit
            ? mt_memory_take_locked(first ? MT_PART_THREADS : MT_PART_COUNTERS, sizeof *chunk)
            : NULL;

    if (!chunk || !(chunk->wides = mt_memory_set_aside_locked(WIDES_BYTES)))
        return 0;
    mt_chunks[id / MT_CHUNK_CELLS] = (struct mt_chunk_entry){ chunk, owner };
    mt_cell_end += MT_CHUNK_CELLS;
    return id;
}

void *mt_cells_make_beside(void *array_slot, size_t item_bytes)
{
    void *array = mt_memory_fill(array_slot, MT_PART_EXTRAS, MT_CHUNK_CELLS * item_bytes);

    if (!array)
        mt_gap(MT_GAP_UNRECORDED_CALL);
    return array;
}

static void account_wides_locked(void *unused)
{
    (void)unused;
    mt_memory_account_locked(MT_PART_COUNTERS, WIDES_BYTES);
}

struct mt_wide *mt_cell_wide(uint32_t id)
{
    struct mt_chunk *chunk = mt_chunk_of(id);

    if (mt_unlikely(!chunk->has_wides)) {
        MT_STORE(chunk->has_wides, true);
        mt_locked(account_wides_locked, NULL);
    }
    return chunk->wides + id % MT_CHUNK_CELLS;
}

void mt_cell_start(uint32_t id, struct mt_path key, struct mt_gauges gauges)
{
    mt_cell(id)->gauges = gauges;
    mt_cell_key(id)->frames = key.frames;
    mt_cell_key(id)->context = key.context;
    MT_PUBLISH(mt_cell_key(id)->parent, key.parent);
}

/* A cell's narrow and wide counters together, with `at_peak` as of peak number `peak`. */
MT_INLINE struct mt_wide sum_up(const struct mt_cell *cell, const struct mt_wide *wide,
                                uint32_t peak)
{
    const uint32_t spare_bits = 32 - MT_SUM_TEMPORARY_SHIFT;
    struct mt_wide all = { .temporary = MT_LOAD(wide->temporary), .peak = peak };
    uint32_t narrow[MT_FLOWS];
    uint64_t broad[MT_FLOWS];

#pragma GCC unroll 2
    for (enum mt_flow flow = 0; flow < MT_FLOWS; flow++) {
        const uint64_t sum = MT_ACQUIRE(cell->sums[flow]);

        narrow[flow] = sum & MT_SUM_BYTES_MASK;
        all.calls[flow] = (sum >> MT_SUM_CALLS_SHIFT) + MT_ACQUIRE(wide->calls[flow]);
        broad[flow] = MT_ACQUIRE(wide->bytes[flow]);
        all.bytes[flow] = narrow[flow] + broad[flow];
        all.temporary += sum % ((uint64_t)1 << MT_SUM_CALLS_SHIFT) >> MT_SUM_TEMPORARY_SHIFT;
    }

    const uint32_t held = MT_LOAD(cell->peak) == peak
                              ? MT_LOAD(cell->at_peak)
                              : narrow[MT_FLOW_MADE] - narrow[MT_FLOW_FREED];
    all.at_peak = (uint64_t)((int32_t)(held << spare_bits) >> spare_bits) +
                  (MT_LOAD(wide->peak) == peak ? MT_LOAD(wide->at_peak)
                                               : broad[MT_FLOW_MADE] - broad[MT_FLOW_FREED]);
    return all;
}

/* Under the lock, so that no reader finds the calls in both places or in neither. */
static void spill_locked(void *id)
{
    struct mt_cell *cell = mt_cell(*(const uint32_t *)id);
    struct mt_wide *wide = mt_cell_wide(*(const uint32_t *)id);

    *wide = sum_up(cell, wide, MT_LOAD(mt_peak.number));
    cell->sums[MT_FLOW_MADE] = cell->sums[MT_FLOW_FREED] = cell->at_peak = 0;
}

void mt_cell_add_wide(uint32_t id, enum mt_flow flow, uint64_t count, uint64_t bytes,
                      bool temporary)
{
    const uint64_t sum = mt_cell(id)->sums[flow];
    struct mt_wide *wide = mt_cell_wide(id);

    if (sum >= HALF_FULL_OF_CALLS || (sum & MT_SUM_BYTES_MASK) >= MT_SUM_LARGE_LIMIT / 2)
        mt_locked(spill_locked, &id);

    const uint32_t peak = MT_LOAD(mt_peak.number);
    if (wide->peak != peak) {
        MT_STORE(wide->at_peak, wide->bytes[MT_FLOW_MADE] - wide->bytes[MT_FLOW_FREED]);
        MT_STORE(wide->peak, peak);
    }
    mt_add(&wide->calls[flow], count);
    mt_add(&wide->bytes[flow], bytes);
    mt_add(&wide->temporary, count * temporary);
}

/* Either may have wrapped: a free that is taken back counts as less than none. */
static uint64_t less(uint64_t more, uint64_t fewer)
{
    return (int64_t)(more - fewer) > 0 ? more - fewer : 0;
}

bool mt_cell_read_locked(uint32_t id, struct mt_dump_row *row)
{
    static const struct mt_wide NO_WIDE;
    static const struct mt_extra NO_EXTRA;
    static const struct mt_remote NO_REMOTE;
    static const struct mt_baseline NO_BASELINE;
    const struct mt_chunk *chunk = mt_chunk_of(id);
    const uint32_t at = id % MT_CHUNK_CELLS;
    const struct mt_cell *cell = &chunk->cells[at];
    const struct mt_path *key = &chunk->keys[at].path;

    if (!MT_ACQUIRE(key->parent))
        return false;

    const struct mt_extra *extra = chunk->extras ? &chunk->extras[at] : &NO_EXTRA;
    const struct mt_remote *remote = chunk->remotes ? &chunk->remotes[at] : &NO_REMOTE;
    const struct mt_baseline *base = chunk->baselines ? &chunk->baselines[at] : &NO_BASELINE;
    const enum mt_kind kind = mt_context_kind(key->context);
    const bool holds = kind != MT_KIND_COPY && kind != MT_KIND_FAILURE;
    const uint32_t peak = MT_LOAD(mt_peak.number);
    const struct mt_wide own =
        sum_up(cell, MT_LOAD(chunk->has_wides) ? &chunk->wides[at] : &NO_WIDE, peak);
    const uint64_t calls = own.calls[MT_FLOW_MADE];
    const uint64_t frees = own.calls[MT_FLOW_FREED] + mt_frees_count(&remote->frees);
    const uint64_t held = own.bytes[MT_FLOW_MADE] - own.bytes[MT_FLOW_FREED];
    const uint64_t freed_by_others = mt_frees_bytes(&remote->frees);
    const uint64_t at_peak = less(
        own.at_peak, MT_LOAD(remote->peak) == peak ? MT_LOAD(remote->at_peak) : freed_by_others);

    *row = (struct mt_dump_row){
        .node = 0, /* with none left out, compilers do not clear the row first */
        .calls = calls - base->calls,
        .bytes = own.bytes[MT_FLOW_MADE] - base->bytes,
        .category = cell->gauges.category,
        .site = cell->gauges.site,
        .thread = 0,
        .kind = kind,
        .frees = less(frees, base->frees),
        .live_blocks = holds && kind != MT_KIND_MAPPING ? less(calls, frees) : 0,
        .live_bytes = holds ? less(held, freed_by_others) : 0,
        .at_peak_bytes = kind == MT_KIND_HEAP ? at_peak : 0,
        .temporary = own.temporary - base->temporary,
        .reallocs = MT_LOAD(extra->reallocs) - base->extra.reallocs,
        .realloc_moved_bytes = MT_LOAD(extra->moved_bytes) - base->extra.moved_bytes,
        .realloc_grown_bytes = MT_LOAD(extra->grown_bytes) - base->extra.grown_bytes,
        .time_ns = MT_LOAD(extra->time_ns) - base->extra.time_ns,
        .detail = key->context >> MT_CONTEXT_DETAIL_SHIFT,
    };
    return true;
}

void mt_cells_reset_locked(void)
{
    for (uint32_t id = mt_first_cell; id < mt_cell_end; id++) {
        struct mt_chunk *chunk = mt_chunk_of(id);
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
