/* --filter, --exclude, --category, --thread and leak suppressions. */
#include "tools/common/strings.h"
#include "tools/report/analysis.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    SUPPRESSION_FILE_LIMIT = 1 << 20,
};

/* Finds which of some patterns a stack matches, asking each frame and node once. */
struct matcher {
    struct mt_code_map *code;
    MT_LIST(const char *) globs;
    uint32_t *frames; /* 0 if not yet asked, else the answer plus one */
    uint32_t *nodes;  /* the same */
    struct mt_index text_index;
    MT_LIST(uint32_t) texts; /* the answers */
};

/* A pattern matches anywhere in a text, unless ^ or $ ties it to an end. */
static const char *glob_of(const char *pattern)
{
    const bool starts = *pattern == '^';
    const int length = (int)strlen(pattern + starts);
    const bool ends = length && pattern[starts + length - 1] == '$';

    return mt_format("%s%.*s%s", starts ? "" : "*", length - ends, pattern + starts,
                     ends ? "" : "*");
}

/* Answers are the number of the first matching pattern plus one, or 0. */
static uint32_t match_text(struct matcher *matcher, const char *text)
{
    const uint32_t number = MT_NUMBER(&matcher->text_index, (uintptr_t)text);

    if (number == matcher->texts.count) {
        uint32_t answer = 0;

        for (uint32_t i = 0; text && i < matcher->globs.count && !answer; i++)
            if (mt_name_matches_function(matcher->globs.at[i], strlen(matcher->globs.at[i]), text))
                answer = i + 1;
        MT_APPEND(matcher->texts, answer);
    }
    return matcher->texts.at[number];
}

static uint32_t match_frame(struct matcher *matcher, uint32_t number)
{
    if (!matcher->frames[number]) {
        const struct mt_frame *frame = mt_frame_named(matcher->code, number);
        uint32_t answer = frame->module ? match_text(matcher, frame->module->path) : 0;

        if (!answer && frame->module)
            answer = match_text(matcher, frame->module->name);
        for (uint32_t i = 0; i < frame->symbol_count && !answer; i++) {
            answer = match_text(matcher, mt_symbol_label(matcher->code, &frame->symbols[i]));
            if (!answer)
                answer = match_text(matcher, frame->symbols[i].file);
        }
        matcher->frames[number] = answer + 1;
    }
    return matcher->frames[number] - 1;
}

static uint32_t match_stack(struct matcher *matcher, uint32_t start)
{
    const struct mt_node *nodes = matcher->code->nodes.at;
    uint32_t end = start;

    while (!matcher->nodes[end]) {
        const uint32_t answer = nodes[end].depth ? match_frame(matcher, nodes[end].frame) : 0;

        if (answer || !nodes[end].depth)
            matcher->nodes[end] = answer + 1;
        else
            end = nodes[end].parent;
    }
    for (; start != end; start = nodes[start].parent)
        matcher->nodes[start] = matcher->nodes[end];
    return matcher->nodes[end] - 1;
}

static uint32_t match_sample(struct matcher *matcher, const struct mt_sample *sample)
{
    if (!matcher->globs.count)
        return 0;
    const uint32_t answer = sample->kind == MT_KIND_COPY ? match_text(matcher, sample->detail) : 0;
    return answer ? answer : match_stack(matcher, sample->node);
}

static struct matcher new_matcher(struct mt_code_map *code, const struct mt_words *patterns)
{
    struct matcher matcher = { .code = code,
                               .frames = mt_zeroed(code->frames.count, sizeof(uint32_t)),
                               .nodes = mt_zeroed(code->nodes.count, sizeof(uint32_t)) };

    for (size_t i = 0; i < patterns->count; i++)
        MT_APPEND(matcher.globs, glob_of(patterns->at[i]));
    return matcher;
}

static void free_matcher(struct matcher *matcher)
{
    free((void *)matcher->globs.at);
    free(matcher->frames);
    free(matcher->nodes);
    free(matcher->texts.at);
    mt_index_free(&matcher->text_index);
}

/* A thread's label is "name" or "name (tid)", and a glob may match either part. */
static bool is_listed(const struct mt_words *globs, const char *name, bool is_thread)
{
    const char *tid = name && is_thread && globs->count ? strrchr(name, '(') : NULL;

    for (size_t i = 0; name && i < globs->count; i++) {
        const char *glob = globs->at[i];

        if (mt_name_matches(glob, strlen(glob), name))
            return true;
        if (tid && tid > name &&
            (mt_name_matches(glob, strlen(glob), mt_format("%.*s", (int)(tid - name - 1), name)) ||
             strcmp(tid, mt_format("(%s)", glob)) == 0))
            return true;
    }
    return globs->count == 0;
}

bool mt_filter_is_active(const struct mt_options *options)
{
    return options->filters.count || options->excludes.count || options->categories.count ||
           options->threads.count;
}

static void drop_unwanted(struct mt_report *report, struct mt_profile *profile)
{
    const struct mt_options *options = report->options;
    struct matcher wanted = new_matcher(report->code, &options->filters);
    struct matcher unwanted = new_matcher(report->code, &options->excludes);
    size_t kept = 0;

    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct mt_sample *sample = &profile->samples.at[i];

        if (is_listed(&options->categories, sample->category, false) &&
            is_listed(&options->threads, sample->thread, true) &&
            (!wanted.globs.count || match_sample(&wanted, sample)) &&
            !match_sample(&unwanted, sample))
            profile->samples.at[kept++] = *sample;
        else
            profile->gauges.at[sample->gauge].partial = true;
    }
    profile->samples.count = kept;
    free_matcher(&wanted);
    free_matcher(&unwanted);
}

static void suppress(struct mt_report *report, enum mt_side side)
{
    struct mt_profile *profile = report->profiles[side];
    struct matcher matcher = new_matcher(report->code, &(const struct mt_words){ 0 });

    for (size_t i = 0; i < report->suppressions.count; i++)
        MT_APPEND(matcher.globs, glob_of(report->suppressions.at[i].pattern));
    for (size_t i = 0; i < profile->samples.count; i++) {
        struct mt_sample *sample = &profile->samples.at[i];
        const uint64_t blocks = mt_sample_figure(sample, MT_LIVE_BLOCKS);
        const uint64_t bytes = mt_sample_figure(sample, MT_LIVE_BYTES);
        const uint32_t answer = blocks || bytes ? match_sample(&matcher, sample) : 0;

        if (!answer)
            continue;
        sample->counters[MT_COUNTER_live_blocks] = sample->counters[MT_COUNTER_live_bytes] = 0;
        if (side == MT_SIDE_NOW) {
            struct mt_suppression *suppression = &report->suppressions.at[answer - 1];

            suppression->blocks = mt_sum(suppression->blocks, blocks);
            suppression->bytes = mt_sum(suppression->bytes, bytes);
        }
    }
    free_matcher(&matcher);
}

void mt_filter_samples(struct mt_report *report, enum mt_side side)
{
    if (mt_filter_is_active(report->options))
        drop_unwanted(report, report->profiles[side]);
    if (report->suppressions.count)
        suppress(report, side);
}

static char *trimmed(char *text)
{
    size_t length = strlen(text);

    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, " \t");
}

/* Returns NULL, or what is wrong with the line. */
static const char *add_suppression(struct mt_report *report, char *line)
{
    char *colon = strchr(line, ':');

    if (!*line || *line == '#')
        return NULL;
    const char *whole = mt_format("%.80s", line);
    if (colon)
        *colon = '\0';
    if (!colon || strcasecmp(trimmed(line), "leak") != 0 || !*trimmed(colon + 1))
        return mt_format("expected leak:PATTERN, not '%s'", whole);
    MT_APPEND(report->suppressions,
              (struct mt_suppression){ .pattern = mt_string(trimmed(colon + 1)) });
    return NULL;
}

static const char *add_suppressions(struct mt_report *report, char *text)
{
    static const char BOM[] = "\xef\xbb\xbf";

    if (strncmp(text, BOM, sizeof BOM - 1) == 0)
        text += sizeof BOM - 1;
    for (size_t number = 1; *text; number++) {
        char *line = text;
        char *end = line + strcspn(line, "\r\n");

        text = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        const char *why = add_suppression(report, trimmed(line));
        if (why)
            return mt_format("line %zu: %s", number, why);
    }
    return NULL;
}

static const char *read_suppressions(struct mt_report *report, const char *path)
{
    FILE *file = fopen(path, "re");

    if (!file)
        return strerror(errno);
    char *text = mt_zeroed(SUPPRESSION_FILE_LIMIT + 2, 1);
    const size_t length = fread(text, 1, SUPPRESSION_FILE_LIMIT + 1, file);
    const char *why;
    if (ferror(file))
        why = strerror(errno);
    else if (strlen(text) != length)
        why = "the file has NUL bytes; save it as UTF-8 text";
    else if (length > SUPPRESSION_FILE_LIMIT)
        why = "a suppression file may have at most 1 MiB";
    else
        why = add_suppressions(report, text);
    free(text);
    (void)fclose(file);
    return why;
}

bool mt_filter_read_suppressions(struct mt_report *report)
{
    const struct mt_words *paths = &report->options->suppression_files;

    for (size_t i = 0; i < paths->count; i++) {
        const char *why = read_suppressions(report, paths->at[i]);

        if (why) {
            mt_complain("%s: %s", paths->at[i], why);
            return false;
        }
    }
    return true;
}
