#include "tools/report/code.h"

#include "tools/common/strings.h"
#include "tools/report/binary.h"
#include "tools/report/progress.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    PLACE_LIMIT = 16,
    INLINING_LIMIT = 512,
    WRAPPER_BYTES_LIMIT = MT_TEXT_LIMIT,
};

const char *mt_name_of_text(struct mt_text text)
{
    return mt_string_of_bytes(text.bytes, mt_smaller(text.length, MT_NAME_LIMIT));
}

void mt_code_start(struct mt_code_map *code)
{
    *code = (struct mt_code_map){ .search.sysroot = "", .wrappers = "" };
    for (uint32_t cut = 0; cut < MT_CUTS; cut++)
        MT_APPEND(code->nodes, (struct mt_node){ .parent = cut, .cut = cut });
}

void mt_code_add_wrappers(struct mt_code_map *code, const char *globs)
{
    const char *item = mt_format("\n%.*s\n", WRAPPER_BYTES_LIMIT, globs);

    if (*globs && strlen(code->wrappers) < WRAPPER_BYTES_LIMIT && !strstr(code->wrappers, item))
        code->wrappers = mt_format("%s%s", code->wrappers, item);
}

static struct mt_module *new_module(const struct mt_dump_module *row, const char *build_id)
{
    struct mt_module *module = mt_zeroed(1, sizeof *module);
    const char *name = mt_format("%.*s", NAME_MAX, mt_name_of_file(row->path.bytes));
    const char *version = strstr(name, ".so.");

    *module = (struct mt_module){
        .name = name,
        .path = mt_string(row->path.bytes),
        .build_id = build_id,
        .raw_id = { memcpy(mt_zeroed(row->build_id.length, 1), row->build_id.bytes,
                           row->build_id.length),
                    row->build_id.length },
        .lineage = version ? mt_string_of_bytes(name, (size_t)(version - name) + 3) : name,
        .file_bytes = row->file_bytes,
        .file_mtime = row->file_mtime,
        .is_runtime = mt_name_is_runtime_module(row->path.bytes),
    };
    return module;
}

static struct mt_module *add_module(struct mt_code_map *code, const struct mt_dump_module *row)
{
    const char *id = mt_format_hex(row->build_id.bytes, row->build_id.length);
    const uint32_t number =
        *id ? MT_NUMBER(&code->module_index, 0, (uintptr_t)id, 0)
            : MT_NUMBER(&code->module_index, (uintptr_t)mt_string(row->path.bytes), row->file_bytes,
                        row->file_mtime);

    if (number == code->modules.count)
        MT_APPEND(code->modules, new_module(row, id));

    struct mt_module *module = code->modules.at[number];
    size_t place = 0;
    while (place < module->places.count && strcmp(module->places.at[place], row->path.bytes) != 0)
        place++;
    if (place == module->places.count && place < PLACE_LIMIT)
        MT_APPEND(module->places, mt_must(strdup(row->path.bytes)));
    module->is_program |= row->role == MT_MODULE_PROGRAM;
    return module;
}

static void set_symbols(struct mt_code_map *code, uint32_t number, struct mt_symbols *symbols)
{
    struct mt_frame *frame = &code->frames.at[number];
    const size_t bytes = symbols->list.count * sizeof *frame->symbols;

    free(frame->symbols);
    frame->symbols = memcpy(mt_zeroed(bytes, 1), symbols->list.at, bytes);
    frame->symbol_count = (uint32_t)symbols->list.count;
    for (uint32_t i = 0; i < frame->symbol_count; i++)
        frame->symbols[i].frame = number;
    symbols->list.count = 0;
    code->named++;
}

static const char *text_or_null(struct mt_text text)
{
    return text.length ? mt_name_of_text(text) : NULL;
}

/* What a packed dump says of a frame stands, even that it has no name. */
static void add_packed_symbols(struct mt_code_map *code, const struct mt_dump *dump,
                               const uint32_t *frames)
{
    struct mt_symbols symbols = { 0 };

    for (size_t i = 0; i < dump->symbols_count; i++) {
        const struct mt_dump_symbol *row = &dump->symbols[i];

        if (!row->frame || frames[row->frame - 1] == MT_NO_FRAME)
            continue;
        if (symbols.list.count < INLINING_LIMIT)
            MT_APPEND(symbols.list, (struct mt_symbol){ .function = text_or_null(row->function),
                                                        .file = text_or_null(row->file),
                                                        .line = (uint32_t)row->line });
        if (i + 1 < dump->symbols_count && row[1].frame == row->frame)
            continue;
        const struct mt_frame *frame = &code->frames.at[frames[row->frame - 1]];
        if (!frame->symbols || !frame->symbols[0].function)
            set_symbols(code, frames[row->frame - 1], &symbols);
        symbols.list.count = 0;
    }
    free(symbols.list.at);
}

uint32_t *mt_code_add_frames(struct mt_code_map *code, const struct mt_dump *dump,
                             enum mt_side side)
{
    struct mt_module **modules = mt_zeroed(dump->modules_count + 1, sizeof(struct mt_module *));
    uint32_t *frames = mt_zeroed(dump->frames_count, sizeof *frames);

    for (size_t i = 0; i < dump->frames_count; i++) {
        const struct mt_dump_frame *row = &dump->frames[i];

        frames[i] = MT_NO_FRAME;
        if (row->module && dump->modules[row->module - 1].role == MT_MODULE_MTRACK)
            continue;
        if (row->module && !modules[row->module]) {
            modules[row->module] = add_module(code, &dump->modules[row->module - 1]);
            modules[row->module]->sides |= 1U << side;
        }
        frames[i] = MT_NUMBER(&code->frame_index, (uintptr_t)modules[row->module], row->address);
        if (frames[i] == code->frames.count)
            MT_APPEND(code->frames,
                      (struct mt_frame){ .module = modules[row->module], .address = row->address });
    }
    free((void *)modules);
    add_packed_symbols(code, dump, frames);
    return frames;
}

static uint32_t add_node(struct mt_code_map *code, uint32_t parent, uint32_t frame)
{
    const uint32_t node = MT_CUTS + mt_edges_number(&code->node_edges, parent, frame);

    if (node == code->nodes.count) {
        const struct mt_node outer = code->nodes.at[parent];

        MT_APPEND(code->nodes, (struct mt_node){ parent, frame, outer.depth + 1, outer.cut });
    }
    return node;
}

uint32_t *mt_code_add_stacks(struct mt_code_map *code, const struct mt_dump *dump,
                             enum mt_side side)
{
    uint32_t *frames = mt_code_add_frames(code, dump, side);
    uint32_t *nodes = mt_zeroed(dump->nodes_count, sizeof *nodes);

    for (size_t i = 0; i < dump->nodes_count; i++) {
        const struct mt_dump_node *row = &dump->nodes[i];

        if (!row->parent)
            nodes[i] = row->cut < MT_CUTS ? (uint32_t)row->cut : MT_CUT_NO_UNWIND_INFO;
        else if (frames[row->frame - 1] == MT_NO_FRAME)
            nodes[i] = nodes[row->parent - 1];
        else
            nodes[i] = add_node(code, nodes[row->parent - 1], frames[row->frame - 1]);
    }
    free(frames);
    return nodes;
}

static void name_frame(struct mt_code_map *code, uint32_t number)
{
    static struct mt_symbols symbols;
    const struct mt_frame *frame = &code->frames.at[number];

    mt_progress("naming code", code->named, code->frames.count);
    /* A return address may already belong to the next line, inlined call or function. */
    if (frame->module)
        mt_binary_describe(frame->module, &code->search, frame->address - 1, &symbols);
    else
        MT_APPEND(symbols.list, (struct mt_symbol){ 0 });
    set_symbols(code, number, &symbols);
}

const struct mt_frame *mt_frame_named(struct mt_code_map *code, uint32_t frame)
{
    if (!code->frames.at[frame].symbols)
        name_frame(code, frame);
    return &code->frames.at[frame];
}

const char *mt_address_label(const struct mt_module *module, uint64_t address)
{
    return module ? mt_format("%s+0x%" PRIx64, module->name, address)
                  : mt_format("0x%" PRIx64, address);
}

const char *mt_symbol_label(const struct mt_code_map *code, const struct mt_symbol *symbol)
{
    struct mt_frame *frame = &code->frames.at[symbol->frame];

    if (symbol->function)
        return symbol->function;
    if (!frame->label)
        frame->label = mt_address_label(frame->module, frame->address);
    return frame->label;
}

const struct mt_symbol *mt_walk_next(struct mt_walk *walk)
{
    const struct mt_node *node = &walk->code->nodes.at[walk->node];

    if (!walk->frames || !node->depth)
        return NULL;
    const struct mt_frame *frame = mt_frame_named(walk->code, node->frame);
    const struct mt_symbol *symbol = &frame->symbols[walk->inlined++];
    if (walk->inlined == frame->symbol_count)
        *walk = (struct mt_walk){ walk->code, node->parent, walk->frames - 1, 0 };
    return symbol;
}

const char *mt_stack_gap(const struct mt_code_map *code, uint32_t node, uint32_t frames)
{
    static const char *const KINDS[MT_CUTS] = {
        [MT_CUT_NO_UNWIND_INFO] = "no_unwind_info",
        [MT_CUT_DEPTH] = "depth_limit",
        [MT_CUT_NO_MEMORY] = "no_memory_for_stack",
        [MT_CUT_FORK] = "fork_in_progress",
    };

    return KINDS[code->nodes.at[node].depth > frames ? MT_CUT_DEPTH : code->nodes.at[node].cut];
}

const char *mt_gap_label(const char *gap)
{
    return mt_format("[%s]", gap ? gap : "no_stack");
}
