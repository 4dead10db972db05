#include "tools/report/json.h"

#include "tools/common/strings.h"

#define PUT_FIELD(object, row, field) put_number(object, #field, (row)->field)

static json_t *new_object(void)
{
    return mt_must(json_object());
}

static void put(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new_nocheck(object, key, mt_must(value)) != 0)
        mt_must(NULL);
}

static void put_number(json_t *object, const char *key, uint64_t value)
{
    put(object, key, json_integer((json_int_t)mt_sum(value, 0)));
}

static void put_text(json_t *object, const char *key, const char *text)
{
    put(object, key, text ? json_string_nocheck(text) : json_null());
}

static json_t *put_object(json_t *object, const char *key)
{
    put(object, key, json_object());
    return json_object_get(object, key);
}

static json_t *put_array(json_t *object, const char *key)
{
    put(object, key, json_array());
    return json_object_get(object, key);
}

static json_t *push(json_t *array, json_t *value)
{
    return mt_must(json_array_append_new(array, value) == 0 ? value : NULL);
}

static void put_figures(json_t *object, const uint64_t *figures)
{
    for (enum mt_metric metric = 0; metric < MT_SUMMED_METRICS; metric++)
        put_number(object, mt_metrics[metric].key, figures[metric]);
}

static void put_totals(json_t *object, const uint64_t *totals)
{
    put_figures(object, totals);
    put_number(object, mt_metric_total_key(MT_MAX_BYTES), totals[MT_MAX_BYTES]);
}

static void put_changes(json_t *object, const uint64_t *now, const uint64_t *base,
                        enum mt_metric end)
{
    for (enum mt_metric metric = 0; metric < end; metric++)
        put(object, mt_metric_total_key(metric),
            json_integer((json_int_t)now[metric] - (json_int_t)base[metric]));
}

static void put_code(json_t *object, const struct mt_site *site)
{
    put_text(object, "function", site->function);
    put_text(object, "file", site->file);
    put(object, "line", site->line ? json_integer(site->line) : json_null());
    put_text(object, "module", site->module ? site->module->name : NULL);
    put(object, "offset",
        site->address ? json_integer((json_int_t)mt_sum(site->address, 0)) : json_null());
}

static json_t *named_row(const struct mt_row *row)
{
    json_t *object = new_object();

    put_text(object, "name", row->name);
    put_text(object, "place", mt_row_place(row));
    put_code(object, &row->site);
    return object;
}

static void put_frames(json_t *array, struct mt_code_map *code, uint32_t node, uint32_t frames)
{
    struct mt_walk walk = { code, node, frames, 0 };

    for (const struct mt_symbol *symbol; (symbol = mt_walk_next(&walk));)
        push(array, mt_json_symbol(code, symbol));
}

json_t *mt_json_symbol(const struct mt_code_map *code, const struct mt_symbol *symbol)
{
    const struct mt_frame *frame = &code->frames.at[symbol->frame];
    json_t *object = new_object();

    put_code(object, &(const struct mt_site){ .function = symbol->function,
                                              .file = symbol->file,
                                              .line = symbol->line,
                                              .module = frame->module,
                                              .address = frame->address });
    put(object, "inlined", json_boolean(symbol != &frame->symbols[frame->symbol_count - 1]));
    return object;
}

json_t *mt_json_stack(const struct mt_report *report, const struct mt_stack *stack)
{
    json_t *object = new_object();

    put_figures(object, stack->figures[MT_SIDE_NOW]);
    if (report->profiles[MT_SIDE_BASE])
        put_figures(put_object(object, "base"), stack->figures[MT_SIDE_BASE]);
    put_text(object, "gap", mt_stack_gap(report->code, stack->node, stack->frames));
    return object;
}

static void put_side(json_t *object, const struct mt_row *row, enum mt_side side)
{
    put_figures(object, row->figures[side]);
    put(object, "max_bytes",
        row->max[side] == MT_MAX_NONE ? json_null()
                                      : json_integer((json_int_t)row->figures[side][MT_MAX_BYTES]));
    put(object, "max_is_at_least", json_boolean(row->max[side] == MT_MAX_AT_LEAST));
}

static void put_errors(json_t *object, const struct mt_profile *profile, const uint64_t *figures)
{
    static const enum mt_metric ESTIMATES[] = { MT_ALLOC_BYTES, MT_LIVE_BYTES, MT_AT_PEAK_BYTES,
                                                MT_COPY_BYTES };
    json_t *errors = put_object(object, "standard_error");

    for (size_t i = 0; i < MT_COUNT(ESTIMATES); i++)
        put_number(errors, mt_metrics[ESTIMATES[i]].key,
                   mt_standard_error(profile, figures[ESTIMATES[i]]));
}

json_t *mt_json_row(const struct mt_report *report, const struct mt_row *row)
{
    json_t *object = named_row(row);

    put_text(object, "caller", row->site.caller);
    put_text(object, "via", row->site.via);
    put_side(object, row, MT_SIDE_NOW);
    if (report->profiles[MT_SIDE_NOW]->sample_bytes > 1)
        put_errors(object, report->profiles[MT_SIDE_NOW], row->figures[MT_SIDE_NOW]);
    if (report->profiles[MT_SIDE_BASE]) {
        put_side(put_object(object, "base"), row, MT_SIDE_BASE);
        put_changes(put_object(object, "change"), row->figures[MT_SIDE_NOW],
                    row->figures[MT_SIDE_BASE], MT_SUMMED_METRICS);
    }
    return object;
}

static void put_process(json_t *object, const struct mt_process *process)
{
    const struct mt_dump_process *facts = &process->facts;

    PUT_FIELD(object, facts, pid);
    PUT_FIELD(object, facts, parent_pid);
    put_text(object, "name", process->name);
    put_text(object, "command", process->command);
    put_text(object, "trigger", mt_process_trigger(process));
    PUT_FIELD(object, facts, status);
    put_text(object, "ending", mt_process_ending(process));
    put_text(object, "path", process->path);
    put_text(object, "allocator", process->allocator);
    put(object, "own_malloc", json_boolean(facts->own_malloc));
    PUT_FIELD(object, process, dumps);
    PUT_FIELD(object, facts, start_unix_ms);
    PUT_FIELD(object, facts, elapsed_ms);
    PUT_FIELD(object, facts, sample_bytes);
    PUT_FIELD(object, facts, resets);
    put_totals(object, process->totals);
    PUT_FIELD(object, facts, max_slack_bytes);
    PUT_FIELD(object, facts, mapped_peak_bytes);
    PUT_FIELD(object, facts, rss_bytes);
    PUT_FIELD(object, facts, rss_peak_bytes);
    PUT_FIELD(object, process, own_bytes);
    PUT_FIELD(object, process, dump_time_ns);
}

static void put_thread(json_t *object, const struct mt_thread *thread)
{
    const struct mt_dump_thread *facts = &thread->facts;

    PUT_FIELD(object, facts, tid);
    PUT_FIELD(object, thread, pid);
    put_text(object, "name", thread->name);
    PUT_FIELD(object, facts, threads);
    put(object, "ended", json_boolean(facts->ended));
    PUT_FIELD(object, facts, allocs);
    PUT_FIELD(object, facts, alloc_bytes);
    PUT_FIELD(object, facts, live_bytes);
    PUT_FIELD(object, facts, copies);
    PUT_FIELD(object, facts, copy_bytes);
    PUT_FIELD(object, facts, alloc_time_ns);
    PUT_FIELD(object, facts, copy_time_ns);
}

static void put_category(json_t *object, const struct mt_category *category)
{
    put_text(object, "name", category->name);
    PUT_FIELD(object, category, live_bytes);
    PUT_FIELD(object, category, avg_bytes);
    PUT_FIELD(object, category, max_bytes);
    PUT_FIELD(object, category, recent_max_bytes);
    put(object, "max_is_at_least", json_boolean(category->processes > 1));
}

static void put_tallies(json_t *object, const struct mt_tallies *tallies)
{
    for (size_t i = 0; i < tallies->list.count; i++)
        put_number(object, tallies->list.at[i].name, tallies->list.at[i].value);
}

static void put_sizes(json_t *array, const uint64_t *counts)
{
    for (uint32_t bucket = 0; bucket < MT_SIZE_BUCKETS; bucket++) {
        if (!counts[bucket])
            continue;
        json_t *object = push(array, new_object());
        put_number(object, "min_bytes", mt_bucket_start(bucket));
        put_number(object, "max_bytes", mt_bucket_start(bucket + 1) - 1);
        put_number(object, "count", counts[bucket]);
    }
}

static void put_timeline(json_t *object, const struct mt_profile *profile)
{
    const struct mt_dump_process *facts = &profile->processes.at[profile->largest].facts;

    PUT_FIELD(object, facts, pid);
    put_number(object, "end_ms", facts->elapsed_ms);
    json_t *points = put_array(object, "points");
    for (size_t i = 0; i < profile->points.count; i++) {
        json_t *point = push(points, new_object());

        PUT_FIELD(point, &profile->points.at[i], start_ms);
        PUT_FIELD(point, &profile->points.at[i], heap_bytes);
        PUT_FIELD(point, &profile->points.at[i], mapped_bytes);
        PUT_FIELD(point, &profile->points.at[i], rss_bytes);
        put_object(point, "categories");
    }
    for (size_t i = 0; i < profile->levels.count; i++) {
        const struct mt_level *level = &profile->levels.at[i];

        put_number(json_object_get(json_array_get(points, level->point), "categories"),
                   level->category, level->bytes);
    }
}

static void put_profile(json_t *object, const struct mt_profile *profile)
{
    put_totals(put_object(object, "totals"), profile->totals);
    json_t *list = put_array(object, "processes");
    for (size_t i = 0; i < profile->processes.count; i++)
        put_process(push(list, new_object()), &profile->processes.at[i]);
    list = put_array(object, "categories");
    for (size_t i = 0; i < profile->categories.count; i++)
        put_category(push(list, new_object()), &profile->categories.at[i]);
    list = put_array(object, "unmatched_rules");
    for (size_t i = 0; i < profile->rules.count; i++)
        if (!profile->rules.at[i].matched)
            push(list, json_pack("{ssss}", "category", profile->rules.at[i].category, "glob",
                                 profile->rules.at[i].glob));
    list = put_array(object, "threads");
    for (size_t i = 0; i < profile->threads.count; i++)
        put_thread(push(list, new_object()), &profile->threads.at[i]);
    list = put_array(object, "own_memory");
    for (size_t i = 0; i < profile->parts.list.count; i++) {
        json_t *part = push(list, new_object());

        put_text(part, "name", profile->parts.list.at[i].name);
        put_number(part, "live_bytes", profile->parts.list.at[i].value);
        put_number(part, "max_bytes", profile->parts.list.at[i].largest);
    }
    put_tallies(put_object(object, "gaps"), &profile->gaps);
    put_tallies(put_object(object, "reallocs"), &profile->reallocs);
    json_t *sizes = put_object(object, "sizes");
    put_sizes(put_array(sizes, "allocs"), profile->sizes[MT_KIND_HEAP]);
    put_sizes(put_array(sizes, "copies"), profile->sizes[MT_KIND_COPY]);
    put_timeline(put_object(object, "timeline"), profile);
    json_t *sampling = put_object(object, "sampling");
    PUT_FIELD(sampling, profile, sample_bytes);
    put(sampling, "estimated", json_boolean(profile->sample_bytes > 1));
    put_errors(sampling, profile, profile->totals);
    PUT_FIELD(object, profile, max_slack_bytes);
}

static void put_failures(json_t *array, struct mt_report *report)
{
    for (size_t i = 0; i < report->failures.count; i++) {
        const struct mt_failure_row *failure = &report->failures.at[i];
        json_t *object = push(array, named_row(failure->row));

        put_text(object, "cause", failure->sample->detail);
        put_number(object, "count", failure->count);
        put_frames(put_array(object, "stack"), report->code, failure->sample->node,
                   failure->sample->frames);
    }
}

static json_t *rss_of(const struct mt_report *report)
{
    const struct mt_profile *profile = report->profiles[MT_SIDE_NOW];
    const struct mt_dump_process *facts = &profile->processes.at[profile->largest].facts;
    json_t *object = new_object();

    PUT_FIELD(object, facts, pid);
    put_number(object, "bytes", facts->rss_bytes);
    put_number(object, "peak_bytes", facts->rss_peak_bytes);
    json_t *parts = put_array(object, "parts");
    for (size_t i = 0; i < report->rss.count; i++) {
        json_t *part = push(parts, new_object());

        put_text(part, "key", report->rss.at[i].key);
        put_text(part, "title", report->rss.at[i].title);
        PUT_FIELD(part, &report->rss.at[i], bytes);
        PUT_FIELD(part, &report->rss.at[i], asked_bytes);
    }
    put_text(object, "advice", report->advice);
    return object;
}

static void put_verdict(json_t *object, const struct mt_report *report,
                        const struct mt_verdict *verdict)
{
    put_text(object, "limit", verdict->limit->text);
    put_text(object, "key", mt_metric_total_key(verdict->limit->metric));
    PUT_FIELD(object, verdict, value);
    PUT_FIELD(object, verdict, allowed);
    put(object, "broken", json_boolean(verdict->broken));
    json_t *sites = put_array(object, "sites");
    for (const struct mt_row *const *row = verdict->sites; *row; row++)
        push(sites, mt_json_row(report, *row));
}

static void put_judgements(json_t *object, struct mt_report *report)
{
    json_t *list = put_array(object, "findings");
    for (size_t i = 0; i < report->findings.count; i++) {
        json_t *finding = push(list, named_row(report->findings.at[i].row));

        put_text(finding, "kind", report->findings.at[i].kind);
        put_text(finding, "evidence", report->findings.at[i].evidence);
    }
    list = put_array(object, "notices");
    for (size_t i = 0; i < report->notices.count; i++)
        push(list, json_string(report->notices.at[i]));
    list = put_array(object, "limits");
    for (size_t i = 0; i < report->verdicts.count; i++)
        put_verdict(push(list, new_object()), report, &report->verdicts.at[i]);
    list = put_array(object, "suppressions");
    for (size_t i = 0; i < report->suppressions.count; i++) {
        json_t *suppression = push(list, new_object());

        put_text(suppression, "pattern", report->suppressions.at[i].pattern);
        PUT_FIELD(suppression, &report->suppressions.at[i], blocks);
        PUT_FIELD(suppression, &report->suppressions.at[i], bytes);
    }
}

json_t *mt_json_summary(struct mt_report *report)
{
    const struct mt_profile *profile = report->profiles[MT_SIDE_NOW];
    const struct mt_profile *base = report->profiles[MT_SIDE_BASE];
    json_t *object = new_object();

    put_profile(object, profile);
    put_failures(put_array(object, "failures"), report);
    put(object, "rss", report->rss.count ? rss_of(report) : json_null());
    put_judgements(object, report);
    json_t *modules = put_array(object, "modules");
    for (size_t i = 0; i < report->code->modules.count; i++) {
        const struct mt_module *module = report->code->modules.at[i];

        push(modules, json_pack("{ssssss}", "name", module->name, "path", module->path, "build_id",
                                module->build_id));
    }
    if (base) {
        put_profile(put_object(object, "base"), base);
        put_changes(put_object(object, "change"), profile->totals, base->totals, MT_METRIC_COUNT);
    }
    return object;
}
