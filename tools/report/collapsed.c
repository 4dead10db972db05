/* --format collapsed: a line for each distinct list of function names, root first. */
#include "tools/common/strings.h"
#include "tools/report/progress.h"
#include "tools/report/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A list of names: the last one, after its parent's. */
struct path {
    uint32_t parent;
    uint32_t name;
    uint64_t weights[MT_SIDES];
};

struct tree {
    struct mt_code_map *code;
    MT_LIST(struct path) paths; /* the first is the empty list */
    MT_LIST(struct mt_text) names;
    struct mt_edges path_edges;
    struct mt_index name_index;
    uint32_t *path_of_node; /* for the whole stack; 0 until known */
    MT_LIST(uint32_t) scratch;
};

/* The format has no escapes, so a semicolon in a name becomes a colon. */
static uint32_t number_name(struct tree *tree, const char *name)
{
    const uint32_t number = MT_NUMBER(&tree->name_index, (uintptr_t)name);

    if (number == tree->names.count) {
        char *text = mt_must(strdup(*name ? mt_printable(name) : "(empty)"));

        for (char *at = text; (at = strchr(at, ';'));)
            *at = ':';
        MT_APPEND(tree->names, (struct mt_text){ mt_string(text), strlen(text) });
        free(text);
    }
    return number;
}

static uint32_t extend(struct tree *tree, uint32_t path, const char *text)
{
    const uint32_t name = number_name(tree, text);
    const uint32_t number = mt_edges_number(&tree->path_edges, path, name) + 1;

    if (number == tree->paths.count)
        MT_APPEND(tree->paths, (struct path){ .parent = path, .name = name });
    return number;
}

static uint32_t path_of(struct tree *tree, const struct mt_sample *sample)
{
    const struct mt_node *nodes = tree->code->nodes.at;
    const bool is_whole = nodes[sample->node].depth == sample->frames;
    const char *gap = mt_stack_gap(tree->code, sample->node, sample->frames);
    uint32_t path = 0;

    for (uint32_t node = sample->node; tree->scratch.count < sample->frames;
         node = nodes[node].parent) {
        if (is_whole && (path = tree->path_of_node[node]))
            break;
        MT_APPEND(tree->scratch, node);
    }
    if (!path && (gap || !sample->frames))
        path = extend(tree, 0, mt_gap_label(gap));
    while (tree->scratch.count) {
        const uint32_t node = tree->scratch.at[--tree->scratch.count];
        const struct mt_frame *frame = mt_frame_named(tree->code, nodes[node].frame);

        for (uint32_t i = frame->symbol_count; i-- > 0;)
            path = extend(tree, path, mt_symbol_label(tree->code, &frame->symbols[i]));
        if (is_whole)
            tree->path_of_node[node] = path;
    }
    return sample->kind == MT_KIND_COPY && sample->detail ? extend(tree, path, sample->detail)
                                                          : path;
}

static void weigh(struct tree *tree, const struct mt_sample *sample, enum mt_side side,
                  uint64_t weight)
{
    if (!weight)
        return;
    const uint32_t path = path_of(tree, sample);
    tree->paths.at[path].weights[side] = mt_sum(tree->paths.at[path].weights[side], weight);
}

/* A maximum belongs to a site, not a stack: it goes to the stack that allocated most. */
static void weigh_maxima(struct tree *tree, struct mt_report *report, enum mt_side side)
{
    const struct mt_table_of_rows *table = mt_report_table(report, MT_GROUP_SITE);

    for (size_t i = 0; i < table->rows.count; i++) {
        const struct mt_row *row = &table->rows.at[i];
        const struct mt_sample *best = mt_row_heaviest(report, table, row, side, MT_MAX_BYTES);

        if (best)
            weigh(tree, best, side, row->figures[side][MT_MAX_BYTES]);
    }
}

static void write_path(struct tree *tree, uint32_t path, bool is_diff, FILE *out)
{
    const uint64_t *weights = tree->paths.at[path].weights;

    if (!weights[MT_SIDE_NOW] && !weights[MT_SIDE_BASE])
        return;
    for (; path; path = tree->paths.at[path].parent)
        MT_APPEND(tree->scratch, tree->paths.at[path].name);
    while (tree->scratch.count) {
        const struct mt_text name = tree->names.at[tree->scratch.at[--tree->scratch.count]];

        (void)fwrite_unlocked(name.bytes, 1, name.length, out);
        (void)putc_unlocked(tree->scratch.count ? ';' : ' ', out);
    }
    if (is_diff)
        (void)fprintf(out, "%" PRIu64 " ", weights[MT_SIDE_BASE]);
    (void)fprintf(out, "%" PRIu64 "\n", weights[MT_SIDE_NOW]);
}

void mt_write_collapsed(struct mt_report *report, FILE *out)
{
    const enum mt_metric chosen = report->options->metric;
    const enum mt_metric metric = chosen == MT_METRIC_COUNT ? MT_ALLOC_BYTES : chosen;
    struct tree tree = { .code = report->code,
                         .path_of_node = mt_zeroed(report->code->nodes.count, sizeof(uint32_t)) };

    tree.paths.at = mt_zeroed(1, sizeof *tree.paths.at);
    tree.paths.count = tree.paths.capacity = 1;
    for (enum mt_side side = 0; side < MT_SIDES && report->profiles[side]; side++) {
        const struct mt_profile *profile = report->profiles[side];

        if (metric == MT_MAX_BYTES)
            weigh_maxima(&tree, report, side);
        for (size_t i = 0; i < profile->samples.count && metric != MT_MAX_BYTES; i++)
            weigh(&tree, &profile->samples.at[i], side,
                  mt_sample_figure(&profile->samples.at[i], metric));
    }
    for (uint32_t i = 0; i < tree.paths.count && !ferror(out); i++) {
        mt_progress("writing stacks", i, tree.paths.count);
        write_path(&tree, i, report->profiles[MT_SIDE_BASE] != NULL, out);
    }
    mt_edges_free(&tree.path_edges);
    mt_index_free(&tree.name_index);
    free(tree.paths.at);
    free(tree.names.at);
    free(tree.path_of_node);
    free(tree.scratch.at);
}
