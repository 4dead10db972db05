#include "tools/report/page/flame.h"

#include "tools/common/strings.h"

#include <stdlib.h>

struct builder {
    struct mt_flame flame;
    struct mt_code_map *code;
    struct mt_index label_index;
    struct mt_edges box_edges;
    uint32_t *box_of_node;  /* of the node's whole stack; 0 until known */
    uint32_t *frame_labels; /* for each frame, where its labels start in `runs`; 0 until known */
    MT_LIST(uint32_t) runs; /* a count, then that many labels, outermost first */
    MT_LIST(uint32_t) path; /* scratch */
};

/* For a box that is no function. */
static uint32_t note_label(struct builder *builder, const char *name)
{
    const uint32_t label = MT_NUMBER(&builder->label_index, (uintptr_t)name, 0);

    if (label == builder->flame.labels.count)
        MT_APPEND(builder->flame.labels, (struct mt_flame_label){ name, "", MT_FLAME_PLUMBING });
    return label;
}

static uint32_t symbol_label(struct builder *builder, const struct mt_module *module,
                             const struct mt_symbol *symbol)
{
    const char *name = mt_symbol_label(builder->code, symbol);

    if (!module)
        return note_label(builder, name);

    const uint32_t label =
        MT_NUMBER(&builder->label_index, (uintptr_t)name, (uintptr_t)module->lineage);

    if (label == builder->flame.labels.count) {
        const enum mt_code class = mt_name_classify(symbol->function, builder->code->wrappers);
        struct mt_flame_label made = { name, module->name, MT_FLAME_LIBRARY };

        if (symbol->file)
            made.place = mt_format("%s, %s", mt_name_of_file(symbol->file), module->name);
        if (module->is_runtime || class == MT_CODE_RUNTIME || class == MT_CODE_WRAPPER)
            made.origin = MT_FLAME_PLUMBING;
        else if (module->is_program)
            made.origin = MT_FLAME_PROGRAM;
        MT_APPEND(builder->flame.labels, made);
    }
    return label;
}

static uint32_t child(struct builder *builder, uint32_t parent, uint32_t label)
{
    const uint32_t box = mt_edges_number(&builder->box_edges, parent, label) + 1;

    if (box == builder->flame.boxes.count)
        MT_APPEND(builder->flame.boxes, (struct mt_flame_box){ parent, label });
    return box;
}

/* Goes down from `box` through the function of a frame and those inlined into it. */
static uint32_t descend(struct builder *builder, uint32_t box, uint32_t frame_number)
{
    uint32_t *start = &builder->frame_labels[frame_number];

    if (!*start) {
        const struct mt_frame *frame = mt_frame_named(builder->code, frame_number);

        *start = (uint32_t)builder->runs.count;
        MT_APPEND(builder->runs, frame->symbol_count);
        for (uint32_t i = frame->symbol_count; i-- > 0;)
            MT_APPEND(builder->runs, symbol_label(builder, frame->module, &frame->symbols[i]));
    }
    for (uint32_t i = 1; i <= builder->runs.at[*start]; i++)
        box = child(builder, box, builder->runs.at[*start + i]);
    return box;
}

/* Whole stacks share their callers' boxes, so each node costs one step however deep it is. */
static uint32_t add_stack(struct builder *builder, const struct mt_sample *sample)
{
    const struct mt_node *nodes = builder->code->nodes.at;
    const bool whole = sample->frames >= nodes[sample->node].depth;
    const char *gap = mt_stack_gap(builder->code, sample->node, sample->frames);
    uint32_t node = sample->node, box = 0;

    while (nodes[node].depth && builder->path.count < sample->frames &&
           !(whole && builder->box_of_node[node])) {
        MT_APPEND(builder->path, node);
        node = nodes[node].parent;
    }
    if (whole && builder->box_of_node[node])
        box = builder->box_of_node[node];
    else if (gap)
        box = child(builder, 0, note_label(builder, mt_format("[%s]", gap)));
    while (builder->path.count) {
        node = builder->path.at[--builder->path.count];
        box = descend(builder, box, nodes[node].frame);
        if (whole)
            builder->box_of_node[node] = box;
    }
    return sample->detail ? child(builder, box, note_label(builder, sample->detail)) : box;
}

struct mt_flame mt_flame_build(struct mt_report *report)
{
    struct builder builder = {
        .code = report->code,
        .box_of_node = mt_zeroed(report->code->nodes.count, sizeof(uint32_t)),
        .frame_labels = mt_zeroed(report->code->frames.count + 1, sizeof(uint32_t)),
    };

    MT_APPEND(builder.runs, 0);
    MT_APPEND(builder.flame.boxes, (struct mt_flame_box){ 0, note_label(&builder, "all") });
    for (int side = 0; side < MT_SIDES && report->profiles[side]; side++) {
        const struct mt_profile *profile = report->profiles[side];

        builder.flame.ends[side] = mt_zeroed(profile->samples.count + 1, sizeof(uint32_t));
        for (size_t i = 0; i < profile->samples.count; i++)
            builder.flame.ends[side][i] = add_stack(&builder, &profile->samples.at[i]);
    }
    mt_index_free(&builder.label_index);
    mt_edges_free(&builder.box_edges);
    free(builder.box_of_node);
    free(builder.frame_labels);
    free(builder.runs.at);
    free(builder.path.at);
    return builder.flame;
}

void mt_flame_free(struct mt_flame *flame)
{
    free(flame->labels.at);
    free(flame->boxes.at);
    for (int side = 0; side < MT_SIDES; side++)
        free(flame->ends[side]);
}
