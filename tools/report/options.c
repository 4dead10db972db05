#include "tools/report/options.h"

#include "tools/common/strings.h"
#include "tools/report/output.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char HELP[] =
    "Usage: mtrack-report [OPTION]... PATH...\n"
    "Says which code allocates, holds and copies memory. A PATH is a dump, a folder\n"
    "of dumps, or - for standard input. The newest dumps of all processes add up.\n"
    "\n"
    "Output:\n"
    "  -f, --format FORMAT    text, json, markdown, html, pprof, collapsed,\n"
    "                         prometheus, or packed (a dump with its names inside)\n"
    "  -o, --output FILE      write to FILE, which appears whole or not at all\n"
    "  -a, --all              every section, not only the first screen\n"
    "  -s, --sort KEY         one table, ranked by KEY; --metric is the same\n"
    "  -g, --group WHAT       rows are: site, function, file, module, category\n"
    "                         or thread\n"
    "  -n, --top N            rows in each table; 0 for all\n"
    "      --stacks           whole stacks under each row\n"
    "Selection (each may be repeated):\n"
    "      --filter PATTERN   only stacks with a matching function, file or module;\n"
    "                         a pattern matches anywhere, and may use *, ^ and $\n"
    "      --exclude PATTERN  leave such stacks out\n"
    "      --category GLOB    only these categories\n"
    "      --thread GLOB      only these threads, by name or id\n"
    "      --process GLOB     only these processes, by name or pid\n"
    "      --suppressions FILE\n"
    "                         leak:PATTERN lines, whose blocks do not count as live\n"
    "Comparing:\n"
    "      --diff BASE        show what changed since BASE, a dump or a folder\n"
    "      --limit KEY=VALUE  exit with 1 if a total is above VALUE, which may end in\n"
    "                         K, M or G; with --diff also +VALUE or +PERCENT%\n"
    "Names:\n"
    "      --wrappers GLOBS   more functions to look through when choosing sites\n"
    "      --debug-dir DIR    also look for binaries and debug files in DIR\n"
    "      --sysroot DIR      the root of the system that the program ran on\n"
    "  -h, --help             this text\n"
    "  -V, --version          the version\n"
    "\n"
    "Examples:\n"
    "  mtrack-report app.*.mtrack\n"
    "  mtrack-report --sort live_bytes --stacks app.1234.0.mtrack\n"
    "  mtrack-report --diff app.1234.0.mtrack app.1234.1.mtrack\n"
    "  mtrack-report --diff old/ new/ --limit peak_bytes=+5% --format markdown\n"
    "  mtrack-report --format html -o profile.html dumps/\n"
    "\n"
    "Exits with 1 if a limit is broken, and 2 if a file or an option is unusable.\n"
    "Keys:";

enum {
    STACKS = 256,
    FILTER,
    EXCLUDE,
    CATEGORY,
    THREAD,
    PROCESS,
    SUPPRESSIONS,
    DIFF,
    LIMIT,
    WRAPPERS,
    DEBUG_DIR,
    SYSROOT,
};

static const struct option OPTIONS[] = {
    { "format", required_argument, NULL, 'f' },
    { "output", required_argument, NULL, 'o' },
    { "all", no_argument, NULL, 'a' },
    { "sort", required_argument, NULL, 's' },
    { "metric", required_argument, NULL, 's' },
    { "group", required_argument, NULL, 'g' },
    { "top", required_argument, NULL, 'n' },
    { "stacks", no_argument, NULL, STACKS },
    { "filter", required_argument, NULL, FILTER },
    { "exclude", required_argument, NULL, EXCLUDE },
    { "category", required_argument, NULL, CATEGORY },
    { "thread", required_argument, NULL, THREAD },
    { "process", required_argument, NULL, PROCESS },
    { "suppressions", required_argument, NULL, SUPPRESSIONS },
    { "diff", required_argument, NULL, DIFF },
    { "limit", required_argument, NULL, LIMIT },
    { "wrappers", required_argument, NULL, WRAPPERS },
    { "debug-dir", required_argument, NULL, DEBUG_DIR },
    { "sysroot", required_argument, NULL, SYSROOT },
    { "help", no_argument, NULL, 'h' },
    { "version", no_argument, NULL, 'V' },
    { NULL, 0, NULL, 0 },
};

const char *const mt_group_names[MT_GROUPS] = { "site",   "function", "file",
                                                "module", "category", "thread" };

static _Noreturn void refuse(const char *why)
{
    if (why)
        mt_complain("%s", why);
    (void)fputs("Try 'mtrack-report --help'.\n", stderr);
    exit(MT_STATUS_BAD_INPUT);
}

static _Noreturn void help(void)
{
    size_t column = strlen(strrchr(HELP, '\n'));

    (void)fputs(HELP, stdout);
    for (enum mt_metric metric = 0; metric < MT_METRIC_COUNT; metric++) {
        const char *key = mt_metrics[metric].key;

        if (column + strlen(key) >= 80) {
            (void)fputs("\n ", stdout);
            column = 2;
        }
        column += (size_t)printf(" %s", key);
    }
    (void)puts("\n  In --limit, max_bytes is called peak_bytes.");
    exit(MT_STATUS_OK);
}

/* `names` is an array of structs of `stride` bytes, each of which starts with its name. */
static _Noreturn void refuse_choice(const char *what, const char *given, const void *names,
                                    size_t stride, size_t count)
{
    const char *known = "";

    for (size_t i = 0; i < count; i++)
        known = mt_format("%s%s%s", known, i ? ", " : "",
                          *(const char *const *)((const char *)names + i * stride));
    refuse(mt_format("unknown %s '%s'; choose from %s", what, given, known));
}

static const struct mt_format *format_of(const char *name)
{
    size_t count = 0;

    for (; mt_formats[count].name; count++)
        if (strcmp(mt_formats[count].name, name) == 0)
            return &mt_formats[count];
    refuse_choice("format", name, mt_formats, sizeof *mt_formats, count);
}

static enum mt_group group_of(const char *name)
{
    for (enum mt_group group = 0; group < MT_GROUPS; group++)
        if (strcmp(mt_group_names[group], name) == 0)
            return group;
    refuse_choice("group", name, (const void *)mt_group_names, sizeof *mt_group_names, MT_GROUPS);
}

static enum mt_metric metric_of(const char *key)
{
    const char *keys[MT_METRIC_COUNT];

    if (mt_metric_find(key) != MT_METRIC_COUNT)
        return mt_metric_find(key);
    for (enum mt_metric metric = 0; metric < MT_METRIC_COUNT; metric++)
        keys[metric] = mt_metric_total_key(metric);
    refuse_choice("key", key, (const void *)keys, sizeof *keys, MT_METRIC_COUNT);
}

static size_t top_of(const char *text)
{
    if (!*text || text[strspn(text, "0123456789")])
        refuse(mt_format("--top needs a number of rows, not '%s'", text));
    const size_t top = strtoull(text, NULL, 10);
    return top ? top : SIZE_MAX;
}

/* What "", "B", "K", "KB", "KiB", "M"... multiply by, or 0. */
static long double factor_of(const char *unit)
{
    long double factor = 1;

    if (!*unit || strcasecmp(unit, "B") == 0)
        return factor;
    for (const char *prefix = "KMGT"; *prefix; prefix++) {
        factor *= 1024;
        if (strncasecmp(unit, prefix, 1) == 0 &&
            (!unit[1] || strcasecmp(unit + 1, "B") == 0 || strcasecmp(unit + 1, "iB") == 0))
            return factor;
    }
    return 0;
}

static struct mt_limit limit_of(const char *text)
{
    const char *equals = strchr(text, '=');
    struct mt_limit limit = { .text = mt_string(text) };
    const char *key;
    char *unit;

    if (!equals)
        refuse(mt_format("--limit needs KEY=VALUE, not '%s'", text));
    const char *rest = text;
    const size_t key_length = mt_name_next_item(&rest, equals, "", &key);
    limit.metric = metric_of(mt_string_of_bytes(key, key_length));

    const char *value = equals + 1 + strspn(equals + 1, " ");
    const bool is_growth = *value == '+';
    value += is_growth;
    limit.amount = strtold(value, &unit);
    const bool is_number = unit > value && unit == value + strspn(value, "0123456789.");
    unit += strspn(unit, " ");
    const bool is_percent = is_growth && strcmp(unit, "%") == 0;
    if (!is_number || (!is_percent && factor_of(unit) == 0))
        refuse(mt_format("--limit %s: the value must be like 5000, 1.5M, +64K or +5%%", text));
    limit.form = is_growth ? MT_LIMIT_GROWTH : MT_LIMIT_VALUE;
    if (is_percent)
        limit.form = MT_LIMIT_PERCENT;
    else
        limit.amount *= factor_of(unit);
    return limit;
}

static const char *folder_of(const char *option, const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        refuse(mt_format("%s %s: no such folder", option, path));
    return path;
}

static struct mt_words *list_for(struct mt_options *options, int option)
{
    switch (option) {
    case FILTER:
        return &options->filters;
    case EXCLUDE:
        return &options->excludes;
    case CATEGORY:
        return &options->categories;
    case THREAD:
        return &options->threads;
    case PROCESS:
        return &options->processes;
    case SUPPRESSIONS:
        return &options->suppression_files;
    case DIFF:
        return &options->paths[MT_SIDE_BASE];
    default:
        refuse(NULL); /* getopt_long has said why */
    }
}

static void apply(struct mt_options *options, struct mt_code_map *code, int option)
{
    switch (option) {
    case 'f':
        options->format = format_of(optarg);
        break;
    case 'o':
        options->output = strcmp(optarg, "-") == 0 ? NULL : optarg;
        break;
    case 'a':
        options->all = true;
        break;
    case 's':
        options->metric = metric_of(optarg);
        options->one_table = true;
        break;
    case 'g':
        options->group = group_of(optarg);
        options->one_table = true;
        break;
    case 'n':
        options->top = top_of(optarg);
        break;
    case STACKS:
        options->stacks = true;
        break;
    case LIMIT:
        MT_APPEND(options->limits, limit_of(optarg));
        break;
    case WRAPPERS:
        mt_code_add_wrappers(code, optarg);
        break;
    case DEBUG_DIR:
        MT_APPEND(code->search.debug_folders, folder_of("--debug-dir", optarg));
        break;
    case SYSROOT:
        code->search.sysroot = folder_of("--sysroot", optarg);
        break;
    case 'h':
        help();
    case 'V':
        (void)puts("mtrack-report " MT_VERSION);
        exit(MT_STATUS_OK);
    default: {
        struct mt_words *list = list_for(options, option);

        MT_APPEND(*list, optarg);
    }
    }
}

void mt_options_parse(struct mt_options *options, struct mt_code_map *code, int argc, char **argv)
{
    *options = (struct mt_options){ .format = mt_formats, .metric = MT_METRIC_COUNT };
    argv[0] = (char *)mt_name_of_file(argv[0]); /* for getopt_long's messages */
    for (int option; (option = getopt_long(argc, argv, "f:o:as:g:n:hV", OPTIONS, NULL)) != -1;)
        apply(options, code, option);
    for (int i = optind; i < argc; i++)
        MT_APPEND(options->paths[MT_SIDE_NOW], argv[i]);

    const bool is_diff = options->paths[MT_SIDE_BASE].count > 0;
    if (optind == argc)
        refuse("name a dump, or a folder of dumps");
    if (is_diff && !options->format->can_diff)
        refuse(mt_format("--format %s cannot show a --diff", options->format->name));
    for (size_t i = 0; i < options->limits.count; i++)
        if (!is_diff && options->limits.at[i].form != MT_LIMIT_VALUE)
            refuse(mt_format("--limit %s needs --diff BASE", options->limits.at[i].text));
}
