/*
 * --format pprof. Protocol buffers that follow each other are read as one message, so each sample
 * and location goes out as a Profile of its own and none is kept in memory.
 */
#include "tools/common/strings.h"
#include "tools/report/pprof.pb-c.h"
#include "tools/report/progress.h"
#include "tools/report/report.h"

#include <stdlib.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    GZIP_WINDOW = 16 + MAX_WBITS,
    CHUNK_BYTES = 1 << 16,
    MAPPING_SHIFT = 40, /* each module gets its own stretch of made-up addresses */
};

/* The first four are Go's. The list never varies, since only equal lists can be merged. */
static const struct {
    const char *name;
    enum mt_metric metric;
} MEASURES[] = {
    { "alloc_objects", MT_ALLOCS },      { "alloc_space", MT_ALLOC_BYTES },
    { "inuse_objects", MT_LIVE_BLOCKS }, { "inuse_space", MT_LIVE_BYTES },
    { "peak_space", MT_AT_PEAK_BYTES },  { "copy_objects", MT_COPIES },
    { "copy_space", MT_COPY_BYTES },     { "mapped_space", MT_MAPPED_BYTES },
};

struct writer {
    struct mt_report *report;
    FILE *out;
    z_stream gzip;
    MT_LIST(uint8_t) pending;
    struct mt_index texts, mappings, functions, labels;
    uint64_t *locations; /* by frame; 0 until written */
    MT_LIST(uint64_t) stack;
};

static void compress_pending(struct writer *writer, int flush)
{
    static uint8_t chunk[CHUNK_BYTES];

    writer->gzip.next_in = writer->pending.at;
    writer->gzip.avail_in = (uInt)writer->pending.count;
    do {
        writer->gzip.next_out = chunk;
        writer->gzip.avail_out = sizeof chunk;
        deflate(&writer->gzip, flush);
        (void)fwrite(chunk, 1, sizeof chunk - writer->gzip.avail_out, writer->out);
    } while (writer->gzip.avail_out == 0);
    writer->pending.count = 0;
}

static void emit(struct writer *writer, const Pb__Profile *part)
{
    const size_t size = pb__profile__get_packed_size(part);

    while (writer->pending.capacity <= writer->pending.count + size)
        writer->pending.at = mt_grow(writer->pending.at, &writer->pending.capacity, 1);
    writer->pending.count += pb__profile__pack(part, writer->pending.at + writer->pending.count);
    if (writer->pending.count >= CHUNK_BYTES)
        compress_pending(writer, Z_NO_FLUSH);
}

#define EMIT_ONE(writer, field, item)                                                              \
    do {                                                                                           \
        __typeof__(item) only = (item);                                                            \
        Pb__Profile part = PB__PROFILE__INIT;                                                      \
        part.n_##field = 1;                                                                        \
        part.field = &only;                                                                        \
        emit(writer, &part);                                                                       \
    } while (0)

static int64_t text_id(struct writer *writer, const char *text)
{
    const size_t known = writer->texts.count;
    const uint32_t number = MT_NUMBER(&writer->texts, (uintptr_t)(text && *text ? text : NULL));

    if (number == known)
        EMIT_ONE(writer, texts, (char *)mt_printable(text ? text : ""));
    return number;
}

/* Everything is marked as named, or pprof would try whatever binary is now at the path. */
static uint64_t mapping_id(struct writer *writer, const struct mt_module *module)
{
    const size_t known = writer->mappings.count;
    const uint64_t id = MT_NUMBER(&writer->mappings, (uintptr_t)module) + 1ULL;
    Pb__Mapping mapping = PB__MAPPING__INIT;

    if (id > known) {
        mapping.id = id;
        mapping.start = id << MAPPING_SHIFT;
        mapping.end = (id + 1) << MAPPING_SHIFT;
        mapping.path_text = text_id(writer, module->path);
        mapping.build_id_text = text_id(writer, module->build_id);
        mapping.has_functions = mapping.has_files = mapping.has_lines = mapping.has_inlining = true;
        EMIT_ONE(writer, mappings, &mapping);
    }
    return id;
}

static Pb__Line line_of(struct writer *writer, const char *name, const char *file, uint32_t number)
{
    const size_t known = writer->functions.count;
    Pb__Function function = PB__FUNCTION__INIT;
    Pb__Line line = PB__LINE__INIT;

    line.function_id = MT_NUMBER(&writer->functions, (uintptr_t)name, (uintptr_t)file) + 1ULL;
    line.line = number;
    if (line.function_id > known) {
        function.id = line.function_id;
        function.name_text = text_id(writer, name);
        function.file_text = text_id(writer, file);
        EMIT_ONE(writer, functions, &function);
    }
    return line;
}

static uint64_t frame_location(struct writer *writer, uint32_t number)
{
    if (writer->locations[number])
        return writer->locations[number];

    struct mt_code_map *code = writer->report->code;
    const struct mt_frame *frame = mt_frame_named(code, number);
    Pb__Line *lines = mt_zeroed(frame->symbol_count, sizeof *lines);
    Pb__Location location = PB__LOCATION__INIT;
    location.id = writer->locations[number] = number + 1ULL;
    location.mapping_id = frame->module ? mapping_id(writer, frame->module) : 0;
    location.address = (location.mapping_id << MAPPING_SHIFT) + frame->address;
    location.lines = mt_zeroed(frame->symbol_count, sizeof(Pb__Line *));
    for (uint32_t i = 0; i < frame->symbol_count; i++) {
        const struct mt_symbol *symbol = &frame->symbols[i];

        lines[i] = line_of(writer, mt_symbol_label(code, symbol), symbol->file, symbol->line);
        location.lines[location.n_lines++] = &lines[i];
    }
    EMIT_ONE(writer, locations, &location);
    free((void *)location.lines);
    free(lines);
    return location.id;
}

/* A frame that is only a name. Its id comes after those of the real frames. */
static uint64_t label_location(struct writer *writer, const char *label)
{
    const size_t known = writer->labels.count;
    const uint32_t number = MT_NUMBER(&writer->labels, (uintptr_t)label);
    const uint64_t id = writer->report->code->frames.count + number + 1;

    if (number == known) {
        Pb__Location location = PB__LOCATION__INIT;
        Pb__Line line = line_of(writer, label, NULL, 0);
        Pb__Line *lines = &line;

        location.id = id;
        location.n_lines = 1;
        location.lines = &lines;
        EMIT_ONE(writer, locations, &location);
    }
    return id;
}

static Pb__Label tag_of(struct writer *writer, const char *key, const char *value)
{
    Pb__Label tag = PB__LABEL__INIT;

    tag.key_text = text_id(writer, key);
    tag.value_text = text_id(writer, value);
    return tag;
}

static void write_sample(struct writer *writer, const struct mt_sample *sample, int64_t sign)
{
    const struct mt_node *nodes = writer->report->code->nodes.at;
    const char *gap = mt_stack_gap(writer->report->code, sample->node, sample->frames);
    int64_t values[MT_COUNT(MEASURES)];
    int64_t any = 0;

    for (size_t i = 0; i < MT_COUNT(MEASURES); i++)
        any |= values[i] = sign * (int64_t)mt_sample_figure(sample, MEASURES[i].metric);
    if (!any)
        return;
    writer->stack.count = 0;
    if (sample->detail)
        MT_APPEND(writer->stack, label_location(writer, sample->detail));
    for (uint32_t i = 0, node = sample->node; i < sample->frames; i++, node = nodes[node].parent)
        MT_APPEND(writer->stack, frame_location(writer, nodes[node].frame));
    if (gap || !writer->stack.count)
        MT_APPEND(writer->stack, label_location(writer, mt_gap_label(gap)));

    const struct mt_site *site = &writer->report->sites.at[sample->site];
    const char *site_name =
        site->address ? mt_address_label(site->module, site->address) : site->function;
    Pb__Label tags[] = { tag_of(writer, "category", sample->category),
                         tag_of(writer, "site", site_name) };
    Pb__Label *present[MT_COUNT(tags)];
    Pb__Sample message = PB__SAMPLE__INIT;
    for (size_t i = 0; i < MT_COUNT(tags); i++)
        if (tags[i].value_text)
            present[message.n_labels++] = &tags[i];
    message.labels = present;
    message.n_location_ids = writer->stack.count;
    message.location_ids = writer->stack.at;
    message.n_values = MT_COUNT(values);
    message.values = values;
    EMIT_ONE(writer, samples, &message);
}

static Pb__Measure measure_of(struct writer *writer, const char *name, enum mt_metric metric)
{
    Pb__Measure measure = PB__MEASURE__INIT;

    measure.name_text = text_id(writer, name);
    measure.unit_text =
        text_id(writer, mt_metrics[metric].unit == MT_UNIT_BYTES ? "bytes" : "count");
    return measure;
}

static int64_t nanoseconds(uint64_t milliseconds)
{
    return (int64_t)mt_smaller(milliseconds, INT64_MAX / 1000000) * 1000000;
}

static void write_head(struct writer *writer)
{
    const struct mt_report *report = writer->report;
    const struct mt_profile *profile = report->profiles[MT_SIDE_NOW];
    const struct mt_dump_process *facts = &profile->processes.at[profile->largest].facts;
    Pb__Profile head = PB__PROFILE__INIT;

    text_id(writer, NULL);
    for (size_t i = 0; i < MT_COUNT(MEASURES); i++) {
        Pb__Measure measure = measure_of(writer, MEASURES[i].name, MEASURES[i].metric);

        EMIT_ONE(writer, measures, &measure);
        if (MEASURES[i].metric == report->options->metric ||
            (MEASURES[i].metric == MT_ALLOC_BYTES && !head.default_measure_text))
            head.default_measure_text = measure.name_text;
    }
    Pb__Measure period = measure_of(writer, "space", MT_ALLOC_BYTES);
    head.period_measure = &period;
    head.period = (int64_t)profile->sample_bytes;
    head.start_ns = nanoseconds(facts->start_unix_ms);
    head.duration_ns = nanoseconds(facts->elapsed_ms);
    head.has_period = head.has_start_ns = head.has_duration_ns = true;
    head.has_default_measure_text = true;
    emit(writer, &head);
    for (size_t i = 0; i < report->notices.count; i++)
        EMIT_ONE(writer, comment_texts, text_id(writer, report->notices.at[i]));
    for (size_t i = 0; i < report->code->modules.count; i++) /* the program must come first */
        if (report->code->modules.at[i]->is_program)
            mapping_id(writer, report->code->modules.at[i]);
}

void mt_write_pprof(struct mt_report *report, FILE *out)
{
    struct writer writer = { .report = report, .out = out };

    if (deflateInit2(&writer.gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL - 1,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        mt_must(NULL);
    writer.locations = mt_zeroed(report->code->frames.count, sizeof *writer.locations);
    write_head(&writer);
    for (enum mt_side side = 0; side < MT_SIDES && report->profiles[side]; side++) {
        const struct mt_profile *profile = report->profiles[side];

        for (size_t i = 0; i < profile->samples.count; i++) {
            mt_progress("writing stacks", i, profile->samples.count);
            write_sample(&writer, &profile->samples.at[i], side == MT_SIDE_BASE ? -1 : 1);
        }
    }
    compress_pending(&writer, Z_FINISH);
    deflateEnd(&writer.gzip);
    mt_index_free(&writer.texts);
    mt_index_free(&writer.mappings);
    mt_index_free(&writer.functions);
    mt_index_free(&writer.labels);
    free(writer.locations);
    free(writer.pending.at);
    free(writer.stack.at);
}
