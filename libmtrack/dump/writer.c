#include "libmtrack/dump/writer.h"

#include "libmtrack/base/sys.h"
#include "libmtrack/base/text.h"
#include "libmtrack/count/gaps.h"
#include "libmtrack/count/history.h"
#include "libmtrack/count/labels.h"
#include "libmtrack/count/mappings.h"
#include "libmtrack/count/sample.h"
#include "libmtrack/count/sites.h"
#include "libmtrack/count/totals.h"
#include "libmtrack/process.h"
#include "libmtrack/stack/frames.h"

#include <string.h>
#include <sys/prctl.h>

enum {
    ROUNDED_COUNTS = 5,
    ROWS_IN_A_BATCH = 32,
    MOST_RECENT_BITS = 10,
};

/* A dump has a node for each frame. Paths that start alike mostly share theirs. */
static struct {
    uint32_t nodes;
    uint32_t recent_bits;
    struct written {
        uint64_t frames;
        uint32_t start;
        uint32_t id;
    } recent[1 << MOST_RECENT_BITS];
} speller MT_SPARSE;

static struct mt_encoder encoder MT_SPARSE;

/* By gauge, from the rows; zero between dumps. */
static uint64_t live_bytes[MT_GAUGE_LIMIT] MT_SPARSE;

static void put(enum mt_table table, const void *row)
{
    mt_encoder_row(&encoder, table, row);
}

static void put_code(void)
{
    for (const struct mt_module *module = mt_modules; module; module = module->next)
        put(MT_TABLE_MODULES, &module->record);
    for (uint32_t id = 1; id <= mt_frame_count; id++) {
        const struct mt_frame *frame = mt_frame(id);

        put(MT_TABLE_FRAMES, &(struct mt_dump_frame){ frame->module ? frame->module->id : 0,
                                                      mt_frame_address(frame) });
    }
}

/* Gives the frames a node each, below `start`, and returns the innermost's. */
static uint32_t put_frames(uint32_t start, uint64_t frames)
{
    struct written *recent =
        &speller.recent[mt_hash(frames + ((uint64_t)start << 24)) >> (64 - speller.recent_bits)];

    if (recent->frames == frames && recent->start == start)
        return recent->id;

    uint64_t outer = frames;
    const uint32_t frame = mt_codes_pop(&outer);
    put(MT_TABLE_NODES,
        &(struct mt_dump_node){ outer ? put_frames(start, outer) : start, frame, 0 });
    *recent = (struct written){ frames, start, ++speller.nodes };
    return recent->id;
}

static uint32_t put_path(const struct mt_thread *thread, const struct mt_path *path)
{
    const uint32_t start = mt_tree_path(&thread->tree, path->parent)->dump_row;

    return path->frames ? put_frames(start, path->frames) : start;
}

/* A thread's nodes are written as its cells call for them, which is the order of their making. */
static uint32_t put_stack(struct mt_thread *thread, const struct mt_path *stack)
{
    while (thread->dump_node_count < MT_MAX(stack->parent, MT_CUTS)) {
        const uint32_t id = ++thread->dump_node_count;
        struct mt_path *node = mt_tree_path(&thread->tree, id);

        if (!node->frames)
            put(MT_TABLE_NODES, &(struct mt_dump_node){ .cut = id - MT_ROOT(0) });
        node->dump_row = node->frames ? put_path(thread, node) : ++speller.nodes;
    }
    return put_path(thread, stack);
}

static void put_thread(struct mt_dump_thread row, const struct mt_totals *totals, const char *name)
{
    row.allocs = mt_sample_calls(totals->calls[MT_KIND_HEAP]);
    row.alloc_bytes = totals->bytes[MT_KIND_HEAP];
    row.live_bytes = totals->live_bytes;
    row.copies = mt_sample_calls(totals->calls[MT_KIND_COPY]);
    row.copy_bytes = totals->bytes[MT_KIND_COPY];
    row.alloc_time_ns = totals->time_ns[MT_KIND_HEAP];
    row.copy_time_ns = totals->time_ns[MT_KIND_COPY];
    row.name = mt_text_of(name);
    put(MT_TABLE_THREADS, &row);
}

static void refresh_name(struct mt_thread *thread)
{
    char path[64];
    char name[MT_THREAD_NAME_BYTES + 1];

    if (thread == mt_self.thread) {
        mt_sys(prctl, PR_GET_NAME, thread->name);
        return;
    }
    mt_join(path, "/proc/self/task/", mt_digits((uint64_t)thread->tid).text, "/comm");
    mt_sys_read_file(path, name, sizeof name);
    if (*name) {
        name[strlen(name) - 1] = '\0'; /* the newline */
        mt_join(thread->name, name);
    }
}

/* Live bytes that several threads left in one state are nobody's in particular. */
static void put_threads(void)
{
    struct mt_totals shared = { 0 };
    uint64_t rows = 0;

    for (struct mt_thread *thread = mt_threads; thread; thread = thread->next) {
        if (thread != thread->outermost)
            continue;

        struct mt_totals totals = mt_totals_of_thread(thread);
        if (thread->inherited) {
            shared.live_bytes += totals.live_bytes;
            totals.live_bytes = 0;
        }
        if (!thread->ended)
            refresh_name(thread);
        put_thread((struct mt_dump_thread){ .tid = (uint64_t)thread->tid,
                                            .threads = 1,
                                            .ended = thread->ended },
                   &totals, thread->name);
        rows++;
        thread->dump_row = thread->reused ? 0 : rows;
    }
    for (const struct mt_past_thread *past = mt_past_threads;
         past < mt_past_threads + mt_past_thread_count; past++)
        put_thread((struct mt_dump_thread){ .tid = (uint64_t)past->tid,
                                            .threads = past->threads,
                                            .ended = true },
                   &past->totals, past->name);
    if (shared.live_bytes)
        put_thread((struct mt_dump_thread){ .ended = true }, &shared, "(several threads)");
}

/* Makes a sampled count whole. The fraction goes to the next row, so that sums stay true. */
static void round_count(uint64_t *count, int64_t *carry)
{
    if (!*count)
        return;

    const int64_t exact = (int64_t)*count + *carry;
    *count = mt_sample_calls((uint64_t)exact);
    *carry = exact - (int64_t)(*count * mt_settings.count_unit);
}

/*
 * Returns whether the cell has anything to show: a stale state's has only a call of the parent's.
 * Writes its path, but not yet its row.
 */
static bool make_row(int64_t carries[2][ROUNDED_COUNTS], uint32_t id, struct mt_dump_row *row)
{
    struct mt_thread *owner = mt_cell_owner(id);

    if (owner->outermost->stale || !mt_cell_read_locked(id, row) ||
        !(row->calls | row->frees | row->live_blocks | row->live_bytes | row->at_peak_bytes |
          row->reallocs))
        return false;
    if (row->kind == MT_KIND_HEAP) {
        live_bytes[MT_GAUGE_PROCESS] += row->live_bytes;
        live_bytes[row->category] += row->live_bytes;
        live_bytes[row->site] += row->live_bytes;
    }
    if (mt_settings.sample_below && row->kind <= MT_KIND_COPY) {
        uint64_t *const counts[ROUNDED_COUNTS] = { &row->calls, &row->frees, &row->live_blocks,
                                                   &row->temporary, &row->reallocs };

        for (size_t i = 0; i < ROUNDED_COUNTS; i++)
            round_count(counts[i], &carries[row->kind][i]);
    }
    row->node = put_stack(owner, mt_cell_key(id));
    row->site -= MT_GAUGE_NO_SITE;
    row->thread = owner->outermost->dump_row;
    return true;
}

/* In batches, as each change of table starts a record. */
static void put_rows(void)
{
    int64_t carries[2][ROUNDED_COUNTS] = { { 0 } };
    struct mt_dump_row rows[ROWS_IN_A_BATCH];

    speller.nodes = 0;
    speller.recent_bits = MT_MIN(32U - (uint32_t)__builtin_clz(mt_cell_end - mt_first_cell + 1),
                                 (uint32_t)MOST_RECENT_BITS);
    memset(speller.recent, 0, sizeof *speller.recent << speller.recent_bits);
    for (struct mt_thread *thread = mt_threads; thread; thread = thread->next)
        thread->dump_node_count = 0;
    for (uint32_t id = mt_first_cell; id < mt_cell_end;) {
        size_t count = 0;

        for (; id < mt_cell_end && count < MT_LENGTH(rows); id++)
            count += make_row(carries, id, &rows[count]);
        for (size_t i = 0; i < count; i++)
            put(MT_TABLE_ROWS, &rows[i]);
    }
}

static void put_gauges(void)
{
    for (uint32_t gauge = MT_GAUGE_NO_SITE + 1; gauge < mt_gauge_count; gauge++) {
        mt_gauge_collect_locked(gauge);
        put(MT_TABLE_SITES,
            &(struct mt_dump_site){ mt_gauge_max_locked(gauge, live_bytes[gauge]) });
    }
    for (uint32_t id = 1; id <= mt_categories.count; id++) {
        const struct mt_series *series = mt_history_series(id);
        const uint64_t max = mt_gauge_max_locked(id, live_bytes[id]);
        const uint64_t recent = MT_MAX(series ? series->recent_max : 0, live_bytes[id]);

        put(MT_TABLE_CATEGORIES,
            &(struct mt_dump_category){ live_bytes[id], max, MT_MIN(recent, max),
                                        mt_history_average_locked(id),
                                        mt_text_of(mt_categories.names[id]) });
    }
}

static void put_names(void)
{
    for (const struct mt_category_rule *rule = mt_category_rules;
         rule < mt_category_rules + mt_category_rule_count; rule++)
        put(MT_TABLE_RULES,
            &(struct mt_dump_rule){ rule->matched, mt_text_of(mt_categories.names[rule->category]),
                                    rule->glob });
    for (uint32_t id = 1; id <= mt_copy_labels.count; id++)
        put(MT_TABLE_LABELS, &(struct mt_dump_label){ mt_text_of(mt_copy_labels.names[id]) });
}

static void put_count(enum mt_table table, const char *name, uint64_t count)
{
    put(table, &(struct mt_dump_count){ count, mt_text_of(name) });
}

static void put_counts(void)
{
    static const char *const OUTCOMES[MT_OUTCOMES] = { "in_place", "moved", "shrunk" };
    const struct mt_tally tally = mt_totals_tally_locked();

    for (uint32_t gap = 0; gap < MT_GAP_COUNT; gap++)
        if (MT_LOAD(mt_gaps[gap]))
            put_count(MT_TABLE_GAPS, mt_gap_names[gap], MT_LOAD(mt_gaps[gap]));
    for (uint32_t outcome = 0; outcome < MT_OUTCOMES; outcome++)
        put_count(MT_TABLE_REALLOCS, OUTCOMES[outcome], mt_sample_calls(tally.reallocs[outcome]));
    for (uint32_t kind = 0; kind < MT_LENGTH(tally.sizes); kind++)
        for (uint32_t bucket = 0; bucket < MT_SIZE_BUCKETS; bucket++)
            if (tally.sizes[kind][bucket])
                put(MT_TABLE_SIZES, &(struct mt_dump_size){
                                        kind, bucket, mt_sample_calls(tally.sizes[kind][bucket]) });
}

static void put_timeline(void)
{
    const struct mt_series *heap = mt_history_series(MT_GAUGE_PROCESS);
    const uint64_t points = mt_history.elapsed_ms / mt_history.point_ms + 1;

    for (uint64_t at = 0; at < points; at++)
        put(MT_TABLE_POINTS,
            &(struct mt_dump_point){ at * mt_history.point_ms, heap ? heap->highs[at] : 0,
                                     mt_history.mapped_highs[at], mt_history.rss_highs[at] });
    for (uint32_t id = 1; id <= mt_categories.count; id++) {
        const struct mt_series *series = mt_history_series(id);

        for (uint64_t at = 0; series && at < points; at++)
            if (series->highs[at])
                put(MT_TABLE_LEVELS, &(struct mt_dump_level){ at + 1, id, series->highs[at] });
    }
}

static void put_process(const struct mt_occasion *occasion)
{
    struct mt_dump_process process = mt_process;
    const uint64_t threads = mt_threads_most_running;

    process.sequence = mt_process.sequence++;
    process.trigger = occasion->trigger;
    process.status = occasion->status;
    process.elapsed_ms = mt_history.elapsed_ms;
    process.peak_bytes = mt_gauge_max_locked(MT_GAUGE_PROCESS, live_bytes[MT_GAUGE_PROCESS]);
    process.max_slack_bytes = threads > 1 ? threads * MT_GAUGE_SLACK : 0;
    process.mapped_peak_bytes = mt_mapped.peak;
    process.rss_bytes = mt_history.rss.bytes;
    process.rss_peak_bytes = mt_history.rss.peak_bytes;
    process.rss_file_bytes = mt_history.rss.file_bytes;
    process.allocator_used_bytes = occasion->allocator_used_bytes;
    process.allocator_resident_bytes = occasion->allocator_resident_bytes;
    process.allocator_metadata_bytes = occasion->allocator_metadata_bytes;
    put(MT_TABLE_PROCESS, &process);
}

/* The buffers are static; what this dump has touched of them stays resident. */
static void put_own_memory(void)
{
    static size_t accounted;
    const size_t touched = MT_ENCODER_FLUSH_BYTES + mt_gauge_count * sizeof *live_bytes;

    mt_memory_account_locked(MT_PART_DUMP, (int64_t)(touched - accounted));
    accounted = touched;
    for (const struct mt_usage *usage = mt_usage; usage < mt_usage + MT_PART_COUNT; usage++)
        put(MT_TABLE_PARTS,
            &(struct mt_dump_part){ usage->live, usage->max, mt_text_of(usage->name) });
}

int mt_writer_write_locked(const struct mt_occasion *occasion, mt_sink *sink, void *context)
{
    const uint64_t began = mt_clock_ns(CLOCK_MONOTONIC);

    mt_encoder_start(&encoder, sink, context);
    put_code();
    put_threads();
    put_rows();
    put_gauges();
    put_names();
    put_counts();
    put_timeline();
    put_process(occasion);
    memset(live_bytes, 0, mt_gauge_count * sizeof *live_bytes);
    put_own_memory();
    put(MT_TABLE_COST, &(struct mt_dump_cost){ mt_clock_ns(CLOCK_MONOTONIC) - began });
    return mt_encoder_finish(&encoder);
}
