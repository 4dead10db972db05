#include "tools/report/profile.h"

#include "tools/common/strings.h"
#include "tools/report/inputs.h"
#include "tools/report/progress.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    FRAME_LIMIT = 4096,
};

/* One dump on its way into a profile. The arrays are indexed by the dump's references. */
struct loader {
    struct mt_profile *profile;
    struct mt_code_map *code;
    const struct mt_dump *dump;
    struct mt_process *process;
    bool alone; /* the profile has no other process */
    uint32_t *nodes;
    uint32_t *gauges;
    const char **categories;
    const char **threads;
    const char **labels;
};

static const char **new_names(size_t count)
{
    return mt_zeroed(count + 1, sizeof(const char *));
}

/* The tables' numbers come first in their structs. */
static void clamp(void *row, enum mt_table table)
{
    uint64_t *numbers = row;

    for (uint32_t i = 0; i < mt_schemas[table].numbers; i++)
        numbers[i] = mt_sum(numbers[i], 0);
}

static void add_to(uint64_t *total, uint64_t value)
{
    *total = mt_sum(*total, value);
}

static void raise_to(uint64_t *largest, uint64_t value)
{
    *largest = mt_larger(*largest, mt_sum(value, 0));
}

static struct mt_tally *tally(struct mt_tallies *tallies, const char *name, uint64_t value)
{
    const uint32_t number = MT_NUMBER(&tallies->index, (uintptr_t)name);

    if (number == tallies->list.count)
        MT_APPEND(tallies->list, (struct mt_tally){ .name = name });
    add_to(&tallies->list.at[number].value, value);
    return &tallies->list.at[number];
}

void mt_figures_add(uint64_t *figures, const struct mt_sample *sample)
{
#define X(id, key, of_kind, counter, unit, title)                                                  \
    if (sample->kind == (of_kind) || (of_kind) == MT_KINDS)                                        \
        add_to(&figures[MT_##id], sample->counters[MT_COUNTER_##counter]);
    MT_METRICS(X)
#undef X
}

static uint32_t final_gauge(struct mt_profile *profile, uint32_t number)
{
    struct mt_gauge *gauges = profile->gauges.at;

    while (gauges[number].same_as != number)
        number = gauges[number].same_as = gauges[gauges[number].same_as].same_as;
    return number;
}

/* Two maxima that cover the same sample can from now on only be shown together. */
static void join_gauge(struct mt_profile *profile, struct mt_sample *sample, uint32_t other)
{
    const uint32_t kept = final_gauge(profile, sample->gauge ? sample->gauge : other);

    sample->gauge = kept;
    other = final_gauge(profile, other);
    if (other == kept)
        return;
    profile->gauges.at[kept].merged = true;
    raise_to(&profile->gauges.at[kept].max_bytes, profile->gauges.at[other].max_bytes);
    if (other)
        profile->gauges.at[other].same_as = kept;
}

static uint32_t gauge_of(struct loader *loader, uint64_t site)
{
    struct mt_profile *profile = loader->profile;

    if (site && !loader->gauges[site]) {
        loader->gauges[site] = (uint32_t)profile->gauges.count;
        MT_APPEND(
            profile->gauges,
            (struct mt_gauge){ .max_bytes = mt_sum(loader->dump->sites[site - 1].max_bytes, 0),
                               .same_as = loader->gauges[site] });
    }
    return loader->gauges[site];
}

static const char *detail_of(const struct loader *loader, const struct mt_dump_row *row)
{
    static const char *const CAUSES[MT_FAILURES] = { "no_memory", "too_large", "bad_alignment" };

    if (row->kind == MT_KIND_FAILURE)
        return mt_string(row->detail < MT_FAILURES ? CAUSES[row->detail] : "other");
    return row->kind == MT_KIND_COPY ? loader->labels[row->detail] : NULL;
}

static void add_row(struct loader *loader, const struct mt_dump_row *row)
{
    struct mt_profile *profile = loader->profile;
    const uint32_t node = loader->nodes[row->node - 1];
    const uint64_t depth = loader->dump->process->depth;
    const uint64_t shown = depth && depth < FRAME_LIMIT ? depth : FRAME_LIMIT;
    const struct mt_sample sample = {
        .node = node,
        .frames = (uint16_t)mt_smaller(loader->code->nodes.at[node].depth, shown),
        .kind = (uint8_t)row->kind,
        .gauge = row->kind == MT_KIND_HEAP ? gauge_of(loader, row->site) : 0,
        .category = loader->categories[row->category],
        .thread = loader->threads[row->thread],
        .detail = detail_of(loader, row),
#define X(field) .counters[MT_COUNTER_##field] = mt_sum(row->field, 0),
        MT_COUNTERS(X)
#undef X
    };
    const uint32_t variant =
        MT_NUMBER(&profile->variant_index, (uint64_t)sample.frames << 8 | sample.kind,
                  (uintptr_t)sample.category, (uintptr_t)sample.thread, (uintptr_t)sample.detail);
    const uint32_t number = mt_edges_number(&profile->sample_index, node, variant);
    const char *gap = mt_stack_gap(loader->code, node, sample.frames);

    if (gap && row->calls)
        tally(&profile->gaps, mt_string(gap), row->calls);
    mt_figures_add(loader->process->totals, &sample);
    if (number == profile->samples.count) {
        MT_APPEND(profile->samples, sample);
        return;
    }
    struct mt_sample *same = &profile->samples.at[number];
    for (uint32_t i = 0; i < MT_COUNTER_COUNT; i++)
        add_to(&same->counters[i], sample.counters[i]);
    join_gauge(profile, same, sample.gauge);
}

static void add_rows(struct loader *loader)
{
    const struct mt_dump *dump = loader->dump;

    loader->gauges = mt_zeroed(dump->sites_count + 1, sizeof *loader->gauges);
    loader->labels = new_names(dump->labels_count);
    for (size_t i = 0; i < dump->labels_count; i++)
        loader->labels[i + 1] = mt_name_of_text(dump->labels[i].name);
    for (size_t i = 0; i < dump->rows_count; i++) {
        const struct mt_dump_row *row = &dump->rows[i];

#define X(field) | row->field
        if (row->kind < MT_KINDS && (0 MT_COUNTERS(X)))
            add_row(loader, row);
#undef X
    }
    free(loader->gauges);
    free((void *)loader->labels);
}

static void add_categories(struct loader *loader)
{
    struct mt_profile *profile = loader->profile;

    loader->categories = new_names(loader->dump->categories_count);
    for (size_t i = 0; i < loader->dump->categories_count; i++) {
        const struct mt_dump_category *row = &loader->dump->categories[i];
        const char *name = loader->categories[i + 1] = mt_name_of_text(row->name);
        const uint32_t number = MT_NUMBER(&profile->category_index, (uintptr_t)name);

        if (number == profile->categories.count)
            MT_APPEND(profile->categories, (struct mt_category){ .name = name });
        struct mt_category *category = &profile->categories.at[number];
        add_to(&category->live_bytes, row->live_bytes);
        add_to(&category->avg_bytes, row->avg_bytes);
        raise_to(&category->max_bytes, row->max_bytes);
        raise_to(&category->recent_max_bytes, row->recent_max_bytes);
        category->processes++;
    }
    for (size_t i = 0; i < loader->dump->rules_count; i++) {
        const struct mt_dump_rule *row = &loader->dump->rules[i];
        const struct mt_rule rule = { mt_name_of_text(row->category), mt_name_of_text(row->glob),
                                      false };
        const uint32_t number =
            MT_NUMBER(&profile->rule_index, (uintptr_t)rule.category, (uintptr_t)rule.glob);

        if (number == profile->rules.count)
            MT_APPEND(profile->rules, rule);
        profile->rules.at[number].matched |= row->matched != 0;
    }
}

/* Threads of different processes are told apart by name only, so that their stacks add up. */
static void add_threads(struct loader *loader)
{
    loader->threads = new_names(loader->dump->threads_count);
    for (size_t i = 0; i < loader->dump->threads_count; i++) {
        struct mt_thread thread = { .facts = loader->dump->threads[i],
                                    .name = mt_name_of_text(loader->dump->threads[i].name),
                                    .pid = loader->process->facts.pid };

        clamp(&thread.facts, MT_TABLE_THREADS);
        thread.facts.name = (struct mt_text){ "", 0 };
        thread.label = loader->alone && thread.facts.tid
                           ? mt_format("%s (%" PRIu64 ")", thread.name, thread.facts.tid)
                           : thread.name;
        loader->threads[i + 1] = thread.label;
        MT_APPEND(loader->profile->threads, thread);
    }
}

static void add_tallies(struct loader *loader)
{
    struct mt_profile *profile = loader->profile;
    const struct mt_dump *dump = loader->dump;

    for (size_t i = 0; i < dump->gaps_count; i++)
        if (dump->gaps[i].count)
            tally(&profile->gaps, mt_name_of_text(dump->gaps[i].name), dump->gaps[i].count);
    for (size_t i = 0; i < dump->reallocs_count; i++)
        tally(&profile->reallocs, mt_name_of_text(dump->reallocs[i].name), dump->reallocs[i].count);
    for (size_t i = 0; i < dump->parts_count; i++) {
        const struct mt_dump_part *part = &dump->parts[i];

        raise_to(&tally(&profile->parts, mt_name_of_text(part->name), part->live_bytes)->largest,
                 part->max_bytes);
        add_to(&loader->process->own_bytes, part->live_bytes);
        add_to(&loader->process->own_max_bytes, part->max_bytes);
    }
    for (size_t i = 0; i < dump->sizes_count; i++)
        if (dump->sizes[i].kind <= MT_KIND_COPY)
            add_to(&profile->sizes[dump->sizes[i].kind][dump->sizes[i].bucket],
                   dump->sizes[i].count);
    for (size_t i = 0; i < dump->cost_count; i++)
        add_to(&loader->process->dump_time_ns, dump->cost[i].time_ns);
}

static uint64_t size_of(const struct mt_process *process)
{
    return process->facts.peak_bytes + process->facts.mapped_peak_bytes;
}

static void keep_timeline_if_largest(struct loader *loader)
{
    struct mt_profile *profile = loader->profile;
    const struct mt_dump *dump = loader->dump;

    if (size_of(loader->process) < size_of(&profile->processes.at[profile->largest]))
        return;
    profile->largest = (uint32_t)profile->processes.count - 1;
    profile->points.count = profile->levels.count = 0;
    for (size_t i = 0; i < dump->points_count; i++) {
        MT_APPEND(profile->points, dump->points[i]);
        clamp(&profile->points.at[i], MT_TABLE_POINTS);
    }
    for (size_t i = 0; i < dump->levels_count; i++) {
        const struct mt_dump_level *row = &dump->levels[i];

        if (row->point && row->category)
            MT_APPEND(profile->levels, (struct mt_level){ (uint32_t)row->point - 1,
                                                          loader->categories[row->category],
                                                          mt_sum(row->bytes, 0) });
    }
}

static const char *command_of(struct mt_text arguments)
{
    char *line = memcpy(mt_zeroed(arguments.length + 1, 1), arguments.bytes, arguments.length);

    for (size_t i = 0; i + 1 < arguments.length; i++)
        if (!line[i])
            line[i] = ' ';
    const char *command = mt_string(line);
    free(line);
    return command;
}

static void add_process(struct loader *loader, const struct mt_input *input, uint32_t dumps)
{
    struct mt_profile *profile = loader->profile;
    const struct mt_dump_process *row = loader->dump->process;

    MT_APPEND(profile->processes, (struct mt_process){ .facts = input->facts,
                                                       .name = mt_name_of_text(row->name),
                                                       .command = command_of(row->command),
                                                       .allocator = mt_name_of_text(row->allocator),
                                                       .path = mt_string(input->path),
                                                       .dumps = dumps });
    struct mt_process *process = &profile->processes.at[profile->processes.count - 1];
    loader->process = process;
    clamp(&process->facts, MT_TABLE_PROCESS);
    process->totals[MT_MAX_BYTES] = process->facts.peak_bytes;
    raise_to(&profile->totals[MT_MAX_BYTES], row->peak_bytes);
    raise_to(&profile->sample_bytes, row->sample_bytes);
    raise_to(&profile->max_slack_bytes, row->max_slack_bytes);
    mt_code_add_wrappers(loader->code, row->wrappers.bytes);
    add_categories(loader);
    add_threads(loader);
    add_tallies(loader);
    add_rows(loader);
    keep_timeline_if_largest(loader);
    free((void *)loader->categories);
    free((void *)loader->threads);
}

static void add_holdings(const struct loader *loader, uint32_t step)
{
    struct mt_profile *profile = loader->profile;

    for (size_t i = 0; i < loader->dump->rows_count; i++) {
        const struct mt_dump_row *row = &loader->dump->rows[i];

        if (row->kind == MT_KIND_HEAP && row->live_bytes)
            MT_APPEND(profile->holdings,
                      (struct mt_holding){ (uint32_t)profile->processes.count, step,
                                           loader->nodes[row->node - 1], row->live_bytes });
    }
}

bool mt_profile_load(struct mt_profile *profile, struct mt_code_map *code, struct mt_inputs *inputs,
                     enum mt_side side)
{
    uint32_t step = 0;

    *profile = (struct mt_profile){ .sample_bytes = 1 };
    MT_APPEND(profile->gauges, (struct mt_gauge){ 0 });
    for (size_t i = 0; i < inputs->dumps.count; i++) {
        struct mt_input *input = &inputs->dumps.at[i];
        struct loader loader = { .profile = profile,
                                 .code = code,
                                 .dump = mt_input_open(input),
                                 .alone = inputs->images == 1 };

        if (!loader.dump)
            return false;
        mt_progress("adding up dumps", i, inputs->dumps.count);
        loader.nodes = mt_code_add_stacks(code, loader.dump, side);
        if (step || !input->is_newest)
            add_holdings(&loader, step);
        step++;
        if (input->is_newest) {
            add_process(&loader, input, step);
            step = 0;
        }
        free(loader.nodes);
        mt_input_close(input);
    }
    mt_edges_free(&profile->sample_index);
    mt_index_free(&profile->variant_index);
    for (size_t i = 0; i < profile->samples.count; i++)
        profile->samples.at[i].gauge = final_gauge(profile, profile->samples.at[i].gauge);
    return true;
}

void mt_profile_total(struct mt_profile *profile)
{
    for (size_t i = 0; i < profile->samples.count; i++)
        mt_figures_add(profile->totals, &profile->samples.at[i]);
}

static const char *process_lacks(const struct mt_dump_process *facts, enum mt_metric metric)
{
    if (metric == MT_TIME_NS)
        return facts->timing ? NULL : "time is recorded only under MTRACK_TIMING=1";
    if (mt_metrics[metric].kind == MT_KIND_COPY)
        return facts->copies ? NULL : "copies were not recorded (MTRACK_COPIES=0)";
    if (facts->own_malloc &&
        (mt_metrics[metric].kind == MT_KIND_HEAP || mt_metrics[metric].kind == MT_KIND_FAILURE))
        return "the program has its own built-in malloc, so its heap was not recorded";
    return NULL;
}

const char *mt_profile_lacks(const struct mt_profile *profile, enum mt_metric metric)
{
    for (size_t i = 1; i < profile->processes.count; i++)
        if (!process_lacks(&profile->processes.at[i].facts, metric))
            return NULL;
    return process_lacks(&profile->processes.at[0].facts, metric);
}
