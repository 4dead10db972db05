/*
 * Chooses each stack's call site, by the rules of libmtrack/names.h applied to inlined functions
 * too. Every answer is kept for the frames and nodes that it passed, so the work is linear and
 * only the frames from a stack's leaf to its site are ever named.
 */
#include "tools/common/strings.h"
#include "tools/report/analysis.h"
#include "tools/report/progress.h"

#include <stdlib.h>

enum {
    NO_SITE = 1, /* stands for a last skipped node; a root is never one */
};

struct frame_class {
    bool known;
    enum mt_code outermost; /* what the process, which sees no inlining, took it for */
    enum mt_code best;      /* of `symbol` */
    uint32_t symbol;        /* the innermost that could be a site, else the outermost */
};

/* Zero means not yet known. */
struct node_memo {
    uint32_t site;         /* plus one */
    uint32_t last_skipped; /* the outermost node before the site */
    uint32_t named;        /* the nearest node with a name of the program's, plus one */
};

struct mt_site_cache {
    struct frame_class *frames;
    struct node_memo *nodes;
    struct mt_index site_index, function_index;
    MT_LIST(enum mt_code) functions;
};

static enum mt_code class_of_function(struct mt_report *report, const char *function)
{
    struct mt_site_cache *cache = report->site_cache;
    const uint32_t number = MT_NUMBER(&cache->function_index, (uintptr_t)function);

    if (number == cache->functions.count)
        MT_APPEND(cache->functions, mt_name_classify(function, report->code->wrappers));
    return cache->functions.at[number];
}

static const struct frame_class *class_of_frame(struct mt_report *report, uint32_t number)
{
    struct frame_class *class = &report->site_cache->frames[number];
    const struct mt_module *module = report->code->frames.at[number].module;

    if (class->known)
        return class;
    *class = (struct frame_class){ true, MT_CODE_RUNTIME, MT_CODE_RUNTIME, 0 };
    if (module && module->is_runtime)
        return class;

    const struct mt_frame *frame = mt_frame_named(report->code, number);
    class->outermost = class_of_function(report, frame->symbols[frame->symbol_count - 1].function);
    for (;; class->symbol++) {
        class->best = class_of_function(report, frame->symbols[class->symbol].function);
        if (mt_name_is_site(class->best, MT_CODE_OWN) || class->symbol + 1 == frame->symbol_count)
            break;
    }
    /* Helpers that were inlined into a wrapper are part of it. */
    for (uint32_t i = class->symbol + 1; i < frame->symbol_count; i++) {
        const enum mt_code outer = class_of_function(report, frame->symbols[i].function);

        if (outer == MT_CODE_WRAPPER || class->best == MT_CODE_WRAPPER ||
            class->best == MT_CODE_RUNTIME) {
            class->best = outer;
            class->symbol = i;
        }
    }
    return class;
}

static bool is_site(struct mt_report *report, uint32_t number)
{
    const struct mt_code_map *code = report->code;
    const struct mt_node *node = &code->nodes.at[number];
    const struct mt_node *parent = &code->nodes.at[node->parent];
    const enum mt_code class = class_of_frame(report, node->frame)->best;
    const bool caller_counts =
        class == MT_CODE_UNNAMED && parent->depth &&
        code->frames.at[parent->frame].module == code->frames.at[node->frame].module;

    return mt_name_is_site(class, caller_counts ? class_of_frame(report, parent->frame)->outermost
                                                : MT_CODE_OWN);
}

/* `start` is not a site. Returns NO_SITE if no node further out is one either. */
static uint32_t last_skipped(struct mt_report *report, uint32_t start)
{
    const struct mt_node *nodes = report->code->nodes.at;
    struct node_memo *memos = report->site_cache->nodes;
    uint32_t end = start;

    while (!memos[end].last_skipped) {
        if (nodes[end].depth == 1)
            memos[end].last_skipped = NO_SITE;
        else if (is_site(report, nodes[end].parent))
            memos[end].last_skipped = end;
        else
            end = nodes[end].parent;
    }
    for (; start != end; start = nodes[start].parent)
        memos[start].last_skipped = memos[end].last_skipped;
    return memos[end].last_skipped;
}

static const char *named_caller(struct mt_report *report, uint32_t start)
{
    const struct mt_node *nodes = report->code->nodes.at;
    struct node_memo *memos = report->site_cache->nodes;
    uint32_t end = start;

    while (!memos[end].named) {
        if (!nodes[end].depth || class_of_frame(report, nodes[end].frame)->best == MT_CODE_OWN)
            memos[end].named = end + 1;
        else
            end = nodes[end].parent;
    }
    for (; start != end; start = nodes[start].parent)
        memos[start].named = memos[end].named;

    const struct mt_node *node = &nodes[memos[end].named - 1];
    if (!node->depth)
        return NULL;
    const uint32_t symbol = class_of_frame(report, node->frame)->symbol;
    return mt_frame_named(report->code, node->frame)->symbols[symbol].function;
}

static const char *outermost_name(struct mt_code_map *code, uint32_t node)
{
    const struct mt_frame *frame = mt_frame_named(code, code->nodes.at[node].frame);
    const char *function = frame->symbols[frame->symbol_count - 1].function;

    return function || !frame->module ? function : frame->module->name;
}

static uint32_t number_site(struct mt_report *report, struct mt_site site)
{
    const uint32_t number = MT_NUMBER(&report->site_cache->site_index, (uintptr_t)site.function,
                                      (uintptr_t)site.file, site.line, (uintptr_t)site.module,
                                      site.address, (uintptr_t)site.caller, (uintptr_t)site.via);

    if (number == report->sites.count)
        MT_APPEND(report->sites, site);
    return number;
}

/* A stack without any code of the program's, such as the loader's, is its own innermost frame's. */
static struct mt_site choose(struct mt_report *report, uint32_t node)
{
    struct mt_code_map *code = report->code;
    const uint32_t skipped = is_site(report, node) ? NO_SITE : last_skipped(report, node);
    const uint32_t chosen = skipped == NO_SITE ? node : code->nodes.at[skipped].parent;
    const struct mt_frame *frame = mt_frame_named(code, code->nodes.at[chosen].frame);
    const uint32_t inlined = class_of_frame(report, code->nodes.at[chosen].frame)->symbol;
    const struct mt_symbol *symbol = &frame->symbols[inlined];
    struct mt_site site = { .function = symbol->function,
                            .file = symbol->file,
                            .line = symbol->line,
                            .module = frame->module };

    if (inlined)
        site.via = symbol[-1].function;
    else if (skipped != NO_SITE)
        site.via = outermost_name(code, skipped);
    if (!site.function) {
        site.address = frame->address;
        site.caller = named_caller(report, chosen);
    }
    return site;
}

uint32_t mt_site_of_stack(struct mt_report *report, uint32_t node)
{
    struct node_memo *memo = &report->site_cache->nodes[node];

    if (!memo->site)
        memo->site =
            1 + number_site(report, report->code->nodes.at[node].depth ? choose(report, node)
                                                                       : (struct mt_site){ 0 });
    return memo->site - 1;
}

/* If each side of a diff has one program, they are the same program whatever they are called. */
static void pair_programs(struct mt_code_map *code)
{
    struct mt_module *programs[MT_SIDES] = { NULL };

    for (size_t i = 0; i < code->modules.count; i++) {
        struct mt_module *module = code->modules.at[i];

        for (enum mt_side side = 0; side < MT_SIDES && module->is_program; side++) {
            if (!(module->sides & 1U << side))
                continue;
            if (programs[side])
                return;
            programs[side] = module;
        }
    }
    if (programs[MT_SIDE_NOW] && programs[MT_SIDE_BASE])
        programs[MT_SIDE_BASE]->lineage = programs[MT_SIDE_NOW]->lineage;
}

static bool is_lost(const struct mt_module *module)
{
    return (module->state == MT_MODULE_CHANGED || module->state == MT_MODULE_MISSING) &&
           module->sides != MT_BOTH_SIDES;
}

/* If one build is gone, every function of the other would seem to be new. */
static void lump_lost_builds(struct mt_code_map *code)
{
    struct mt_index lineages = { 0 };

    for (size_t i = 0; i < code->modules.count; i++)
        if (is_lost(code->modules.at[i]))
            MT_NUMBER(&lineages, (uintptr_t)code->modules.at[i]->lineage);
    const size_t lost = lineages.count;
    for (size_t i = 0; i < code->modules.count; i++) {
        struct mt_module *module = code->modules.at[i];

        module->is_one_row = MT_NUMBER(&lineages, (uintptr_t)module->lineage) < lost;
    }
    mt_index_free(&lineages);
}

void mt_sites_choose(struct mt_report *report)
{
    struct mt_site_cache *cache = mt_zeroed(1, sizeof *cache);

    cache->frames = mt_zeroed(report->code->frames.count, sizeof *cache->frames);
    cache->nodes = mt_zeroed(report->code->nodes.count, sizeof *cache->nodes);
    report->site_cache = cache;
    pair_programs(report->code);
    for (enum mt_side side = 0; side < MT_SIDES && report->profiles[side]; side++) {
        struct mt_profile *profile = report->profiles[side];

        for (size_t i = 0; i < profile->samples.count; i++) {
            struct mt_sample *sample = &profile->samples.at[i];

            mt_progress("choosing call sites", i, profile->samples.count);
            sample->site = mt_site_of_stack(report, sample->node);
            if (sample->kind == MT_KIND_COPY && sample->detail) {
                const struct mt_site *call = &report->sites.at[sample->site];

                sample->site = number_site(report, (struct mt_site){ .function = sample->detail,
                                                                     .file = call->file,
                                                                     .line = call->line,
                                                                     .module = call->module });
            }
        }
    }
    if (report->profiles[MT_SIDE_BASE])
        lump_lost_builds(report->code);
}
