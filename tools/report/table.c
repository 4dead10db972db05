/* Groups samples into rows, and ranks rows and their stacks. */
#include "tools/common/strings.h"
#include "tools/report/analysis.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SPLIT UINT32_MAX

struct ranking {
    const struct mt_report *report;
    enum mt_metric metric;
};

uint32_t mt_table_number_site(const struct mt_report *report, struct mt_index *index,
                              enum mt_group group, const struct mt_site *site)
{
    const struct mt_module *module = site->module;
    const bool is_diff = report->profiles[MT_SIDE_BASE] != NULL;
    const uintptr_t owner = module ? (uintptr_t)(is_diff ? module->lineage : module->name) : 0;

    if (group == MT_GROUP_MODULE || (module && module->is_one_row) ||
        (group == MT_GROUP_FILE && !site->file))
        return MT_NUMBER(index, owner, 0, 0, 0);
    if (group == MT_GROUP_FILE) /* two builds are often in two folders */
        return MT_NUMBER(index, is_diff ? owner : 0, 0,
                         (uintptr_t)(is_diff ? mt_string(mt_name_of_file(site->file)) : site->file),
                         0);
    if (!site->function && is_diff && module && module->sides != MT_BOTH_SIDES)
        return MT_NUMBER(index, owner, 0, (uintptr_t)site->caller, 0); /* offsets move too */
    if (!site->function)
        return MT_NUMBER(index, (uintptr_t)module, 0, 0, site->address);
    if (group == MT_GROUP_FUNCTION || is_diff)
        return MT_NUMBER(index, owner, (uintptr_t)site->function, 0, 0);
    return MT_NUMBER(index, owner, (uintptr_t)site->function, (uintptr_t)site->file, site->line);
}

static const char *name_of(enum mt_group group, const struct mt_site *site,
                           const struct mt_sample *sample)
{
    const char *module = site->module ? site->module->name : NULL;

    if (group == MT_GROUP_CATEGORY)
        return sample->category ? sample->category : "(no category)";
    if (group == MT_GROUP_THREAD)
        return sample->thread ? sample->thread : "(several threads)";
    if (module && site->module->is_one_row && group != MT_GROUP_MODULE)
        return mt_format("(all of %s)", module);
    if (group == MT_GROUP_FILE && site->file)
        return site->file;
    if (group <= MT_GROUP_FUNCTION && site->function)
        return site->function;
    if (group <= MT_GROUP_FUNCTION && site->address)
        return mt_address_label(site->module, site->address);
    if (!module)
        return "(unknown code)";
    return group == MT_GROUP_MODULE ? module : mt_format("(unnamed in %s)", module);
}

static void keep_shared(struct mt_site *shared, const struct mt_site *site)
{
    if (shared->function != site->function)
        shared->function = NULL;
    if (shared->file != site->file)
        shared->file = NULL;
    if (!shared->file || shared->line != site->line)
        shared->line = 0;
    if (!site->module || (shared->module && shared->module->lineage != site->module->lineage))
        shared->module = NULL;
    if (shared->address != site->address)
        shared->address = 0;
}

/* Names a row from its newer side. `via` and `caller` are those of the sample that allocated most.
 */
static void describe(const struct mt_report *report, const struct mt_table_of_rows *table,
                     enum mt_group group, struct mt_row *row)
{
    const bool is_diff = report->profiles[MT_SIDE_BASE] != NULL;
    const enum mt_side side = is_diff && !row->count[MT_SIDE_NOW] ? MT_SIDE_BASE : MT_SIDE_NOW;
    const struct mt_sample *samples = report->profiles[side]->samples.at;
    const struct mt_sample *heaviest = mt_row_heaviest(report, table, row, side, MT_ALLOC_BYTES);

    if (!heaviest)
        return;
    row->site = report->sites.at[heaviest->site];
    for (uint32_t i = 0; i < row->count[side]; i++)
        keep_shared(&row->site,
                    &report->sites.at[samples[table->members[side][row->first[side] + i]].site]);
    if (is_diff && row->site.module && row->site.module->sides != MT_BOTH_SIDES)
        row->site.address = 0;
    row->name = mt_string(name_of(
        group, group == MT_GROUP_FILE ? &report->sites.at[heaviest->site] : &row->site, heaviest));
    if (row->site.module && row->site.module->is_one_row)
        row->site = (struct mt_site){ .module = row->site.module };
    if (group > MT_GROUP_FUNCTION)
        row->site =
            (struct mt_site){ .file = group == MT_GROUP_FILE ? row->site.file : NULL,
                              .module = group <= MT_GROUP_MODULE ? row->site.module : NULL };
}

static void add_max(struct mt_row *row, enum mt_side side, uint64_t bytes, bool merged)
{
    row->max[side] = merged || row->max[side] != MT_MAX_NONE ? MT_MAX_AT_LEAST : MT_MAX_EXACT;
    row->figures[side][MT_MAX_BYTES] = mt_larger(row->figures[side][MT_MAX_BYTES], bytes);
}

/* A maximum goes to a row only if all of its samples did. `rows` has each sample's row. */
static void add_site_maxima(const struct mt_profile *profile, struct mt_table_of_rows *table,
                            enum mt_side side, const uint32_t *rows)
{
    uint32_t *owners = mt_zeroed(profile->gauges.count, sizeof *owners); /* a row plus one */

    owners[0] = SPLIT;
    for (size_t i = 0; i < profile->samples.count; i++) {
        const uint32_t gauge = profile->samples.at[i].gauge;
        const bool is_whole = !owners[gauge] || owners[gauge] == rows[i] + 1;

        owners[gauge] = is_whole && !profile->gauges.at[gauge].partial ? rows[i] + 1 : SPLIT;
    }
    for (size_t i = 0; i < profile->gauges.count; i++)
        if (owners[i] && owners[i] != SPLIT)
            add_max(&table->rows.at[owners[i] - 1], side, profile->gauges.at[i].max_bytes,
                    profile->gauges.at[i].merged);
    for (size_t i = 0; i < profile->samples.count; i++) {
        struct mt_row *row = &table->rows.at[rows[i]];

        if (profile->samples.at[i].kind == MT_KIND_HEAP && row->max[side] != MT_MAX_NONE &&
            owners[profile->samples.at[i].gauge] == SPLIT)
            row->max[side] = MT_MAX_AT_LEAST;
    }
    free(owners);

    /* What one process held at one moment is a lower bound too. */
    for (size_t i = 0; i < table->rows.count && profile->processes.count == 1; i++) {
        struct mt_row *row = &table->rows.at[i];
        const uint64_t *figures = row->figures[side];

        if (row->max[side] == MT_MAX_AT_LEAST)
            add_max(row, side, mt_larger(figures[MT_LIVE_BYTES], figures[MT_AT_PEAK_BYTES]), true);
    }
}

static void add_category_maxima(const struct mt_profile *profile, struct mt_table_of_rows *table,
                                enum mt_side side, struct mt_index *index)
{
    for (size_t i = 0; i < profile->categories.count; i++) {
        const struct mt_category *category = &profile->categories.at[i];
        const uint32_t row = MT_NUMBER(index, (uintptr_t)category->name);

        if (row < table->rows.count)
            add_max(&table->rows.at[row], side, category->max_bytes, category->processes > 1);
    }
}

/* Returns each sample's row. */
static uint32_t *add_samples(const struct mt_report *report, struct mt_table_of_rows *table,
                             enum mt_group group, enum mt_side side, struct mt_index *index)
{
    const struct mt_profile *profile = report->profiles[side];
    uint32_t *rows = mt_zeroed(profile->samples.count, sizeof *rows);

    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct mt_sample *sample = &profile->samples.at[i];

        if (group == MT_GROUP_CATEGORY)
            rows[i] = MT_NUMBER(index, (uintptr_t)sample->category);
        else if (group == MT_GROUP_THREAD)
            rows[i] = MT_NUMBER(index, (uintptr_t)sample->thread);
        else
            rows[i] = mt_table_number_site(report, index, group, &report->sites.at[sample->site]);
        if (rows[i] == table->rows.count)
            MT_APPEND(table->rows, (struct mt_row){ 0 });
        mt_figures_add(table->rows.at[rows[i]].figures[side], sample);
        table->rows.at[rows[i]].count[side]++;
    }

    uint32_t end = 0;
    for (size_t i = 0; i < table->rows.count; i++)
        table->rows.at[i].first[side] = end += table->rows.at[i].count[side];
    table->members[side] = mt_zeroed(end, sizeof end);
    for (uint32_t i = end; i-- > 0;)
        table->members[side][--table->rows.at[rows[i]].first[side]] = i;
    return rows;
}

uint64_t mt_weight(const struct mt_report *report, const uint64_t (*figures)[MT_METRIC_COUNT],
                   enum mt_metric metric)
{
    const uint64_t now = figures[MT_SIDE_NOW][metric];
    const uint64_t base = report->profiles[MT_SIDE_BASE] ? figures[MT_SIDE_BASE][metric] : 0;

    return now > base ? now - base : base - now;
}

static int by_figures(const struct ranking *ranking, const uint64_t (*a)[MT_METRIC_COUNT],
                      const uint64_t (*b)[MT_METRIC_COUNT])
{
    const enum mt_metric order[] = { ranking->metric, MT_ALLOC_BYTES, MT_COPY_BYTES };
    int result = 0;

    for (size_t i = 0; i < MT_COUNT(order) && !result; i++)
        result = mt_order(mt_weight(ranking->report, b, order[i]),
                          mt_weight(ranking->report, a, order[i]));
    return result;
}

static int by_row(const void *left, const void *right, void *ranking)
{
    const struct mt_row *a = left;
    const struct mt_row *b = right;
    int result = by_figures(ranking, a->figures, b->figures);

    if (!result)
        result = strcmp(a->name, b->name);
    return result ? result : mt_order(a->site.line, b->site.line);
}

static int by_row_pointer(const void *a, const void *b, void *ranking)
{
    return by_row(*(const void *const *)a, *(const void *const *)b, ranking);
}

static int by_stack(const void *a, const void *b, void *ranking)
{
    return by_figures(ranking, ((const struct mt_stack *)a)->figures,
                      ((const struct mt_stack *)b)->figures);
}

const struct mt_table_of_rows *mt_report_table(struct mt_report *report, enum mt_group group)
{
    const enum mt_metric metric = report->options->metric;
    struct ranking ranking = { report, metric == MT_METRIC_COUNT ? MT_AT_PEAK_BYTES : metric };
    struct mt_index index = { 0 };
    uint32_t *rows[MT_SIDES] = { NULL };

    if (report->tables[group])
        return report->tables[group];
    struct mt_table_of_rows *table = report->tables[group] = mt_zeroed(1, sizeof *table);
    rows[MT_SIDE_NOW] = add_samples(report, table, group, MT_SIDE_NOW, &index);
    if (report->profiles[MT_SIDE_BASE])
        rows[MT_SIDE_BASE] = add_samples(report, table, group, MT_SIDE_BASE, &index);
    for (enum mt_side side = 0; side < MT_SIDES && rows[side]; side++) {
        if (group == MT_GROUP_CATEGORY && !mt_filter_is_active(report->options))
            add_category_maxima(report->profiles[side], table, side, &index);
        else
            add_site_maxima(report->profiles[side], table, side, rows[side]);
        free(rows[side]);
    }
    mt_index_free(&index);
    for (size_t i = 0; i < table->rows.count; i++)
        describe(report, table, group, &table->rows.at[i]);
    MT_SORT(table->rows, by_row, &ranking);
    return table;
}

const struct mt_row **mt_table_rank(const struct mt_report *report,
                                    const struct mt_table_of_rows *table, enum mt_metric metric)
{
    const struct mt_row **rows = mt_zeroed(table->rows.count + 1, sizeof(const struct mt_row *));
    struct ranking ranking = { report, metric };
    size_t count = 0;

    for (size_t i = 0; i < table->rows.count; i++) {
        const struct mt_row *row = &table->rows.at[i];

        if (mt_weight(report, row->figures, metric))
            rows[count++] = row;
    }
    mt_sort((void *)rows, count, sizeof(const struct mt_row *), by_row_pointer, &ranking);
    return rows;
}

const struct mt_sample *mt_row_heaviest(const struct mt_report *report,
                                        const struct mt_table_of_rows *table,
                                        const struct mt_row *row, enum mt_side side,
                                        enum mt_metric metric)
{
    const struct mt_sample *heaviest = NULL;

    if (metric == MT_MAX_BYTES)
        metric = MT_ALLOC_BYTES;
    for (uint32_t i = 0; i < row->count[side]; i++) {
        const struct mt_sample *sample =
            &report->profiles[side]->samples.at[table->members[side][row->first[side] + i]];

        if (!heaviest || mt_sample_figure(sample, metric) > mt_sample_figure(heaviest, metric))
            heaviest = sample;
    }
    return heaviest;
}

struct mt_stack *mt_row_stacks(const struct mt_report *report, const struct mt_table_of_rows *table,
                               const struct mt_row *row, enum mt_metric metric, size_t *count)
{
    MT_LIST(struct mt_stack) stacks = { 0 };
    struct mt_index index = { 0 };
    struct ranking ranking = { report, metric };

    for (enum mt_side side = 0; side < MT_SIDES; side++) {
        for (uint32_t i = 0; i < row->count[side]; i++) {
            const struct mt_sample *sample =
                &report->profiles[side]->samples.at[table->members[side][row->first[side] + i]];
            const uint32_t number = MT_NUMBER(&index, sample->node, sample->frames);

            if (number == stacks.count)
                MT_APPEND(stacks,
                          (struct mt_stack){ .node = sample->node, .frames = sample->frames });
            mt_figures_add(stacks.at[number].figures[side], sample);
        }
    }
    mt_index_free(&index);
    MT_SORT(stacks, by_stack, &ranking);
    *count = stacks.count;
    return stacks.at;
}

const char *mt_source_place(const char *file, uint32_t line)
{
    return line ? mt_format("%s:%" PRIu32, mt_name_of_file(file), line) : mt_name_of_file(file);
}

const char *mt_row_place(const struct mt_row *row)
{
    const struct mt_site *site = &row->site;

    if (site->file && site->file != row->name)
        return mt_source_place(site->file, site->line);
    if (site->caller)
        return mt_format("under %s", site->caller);
    if (site->address && site->module && site->module->is_runtime)
        return "the runtime's own";
    return site->function && site->module ? site->module->name : "";
}

uint64_t mt_standard_error(const struct mt_profile *profile, uint64_t bytes)
{
    const double variance = (double)profile->sample_bytes * (double)bytes;

    return profile->sample_bytes > 1 ? mt_sum((uint64_t)sqrt(variance), 0) : 0;
}
