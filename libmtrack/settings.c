#include "libmtrack/settings.h"

#include "libmtrack/base/memory.h"
#include "libmtrack/base/sys.h"
#include "libmtrack/base/text.h"
#include "libmtrack/dump/format.h"
#include "libmtrack/dump/request.h"
#include "libmtrack/names.h"

#include <signal.h>
#include <string.h>

enum {
    VALUE_LIMIT = MT_TEXT_LIMIT,
    FOLDER_LIMIT = MT_PATH_BYTES - 256,
    RULE_LIMIT = 500,
    SAMPLED_COUNT_UNIT = 1024,
    DAY_MS = 86400 * 1000,
};

struct mt_settings mt_settings = {
    .count_unit = 1,
    .copies = 1,
    .depth = 128,
    .tick_ms = 1000,
    .max_memory = 256 << 20,
    .signal = SIGUSR1,
    .folder = "",
    .categories = "",
    .wrappers = "",
};

/* Each parser returns whether all of `text` is a value of its kind. */
static bool parse_whole(const char *text, uint64_t *value)
{
    const char *start = text;

    *value = mt_parse_number(&text, 10);
    return text > start && !*text;
}

/* A number with up to three decimals that count, in thousandths. */
static bool parse_thousandths(const char **text, uint64_t *value)
{
    const char *start = *text;
    const uint64_t whole = mt_parse_number(text, 10);

    *value = MT_MIN(whole, UINT64_MAX / 2000) * 1000;
    if (**text == '.')
        for (uint64_t unit = 100; *++*text >= '0' && **text <= '9'; unit /= 10)
            *value += unit * (uint64_t)(**text - '0');
    return *text - start > (*start == '.');
}

static bool is_word(const char *text, const char *lower_case)
{
    for (; *lower_case; text++, lower_case++)
        if (*text != *lower_case && !(*text >= 'A' && *text <= 'Z' && *text + 32 == *lower_case))
            return false;
    return !*text;
}

static bool parse_size(const char *text, uint64_t *value)
{
    static const char UNITS[] = "kmg";

    if (!parse_thousandths(&text, value))
        return false;
    text += strspn(text, " ");
    const char *unit = *text ? strchr(UNITS, *text | 32) : NULL;
    if (unit && __builtin_mul_overflow(*value, 1U << (10 * (unit - UNITS + 1)), value))
        return false;
    *value /= 1000;
    text += unit != NULL;
    return !*text || is_word(text, "b") || (unit && is_word(text, "ib"));
}

static bool parse_seconds(const char *text, uint64_t *value)
{
    *value = 0;
    if (is_word(text, "off"))
        return true;

    const bool is_zero = !strpbrk(text, "123456789"); /* less than a millisecond is not "off" */
    return parse_thousandths(&text, value) && (!*text || is_word(text, "s")) && (*value || is_zero);
}

/* Not the signals that report a fault, stop the process, or belong to libc or `mtrack dump`. */
static bool can_ask_for_dumps(uint64_t number)
{
    static const char UNFIT[] = { SIGILL,  SIGTRAP, SIGABRT, SIGBUS,           SIGFPE,  SIGKILL,
                                  SIGSEGV, SIGCHLD, SIGSTOP, SIGTSTP,          SIGTTIN, SIGTTOU,
                                  SIGSYS,  32,      33,      MT_REQUEST_SIGNAL };

    return number > 0 && number < NSIG && !memchr(UNFIT, (int)number, sizeof UNFIT);
}

static bool parse_signal(const char *text, uint64_t *value)
{
    char name[16] = "";
    uint64_t offset = 0;

    *value = 0;
    if (is_word(text, "none"))
        return true;
    for (size_t i = 0; text[i] && i + 1 < sizeof name; i++)
        name[i] = (char)(text[i] >= 'a' && text[i] <= 'z' ? text[i] - 32 : text[i]);
    text = name + (strncmp(name, "SIG", 3) == 0 ? 3 : 0);
    for (int number = 1; number < 32; number++)
        if (strcmp(text, sigabbrev_np(number)) == 0)
            *value = (uint64_t)number;
    if (strncmp(text, "RTMIN", 5) == 0 || strncmp(text, "RTMAX", 5) == 0) {
        const bool up = text[3] == 'I';

        if (!text[5] || (text[5] == (up ? '+' : '-') && parse_whole(text + 6, &offset) &&
                         offset <= (uint64_t)(SIGRTMAX - SIGRTMIN)))
            *value = up ? (uint64_t)SIGRTMIN + offset : (uint64_t)SIGRTMAX - offset;
    }
    return (*value || parse_whole(text, value)) && can_ask_for_dumps(*value);
}

static const struct number_setting {
    const char *name;
    uint64_t *field;
    bool (*parse)(const char *text, uint64_t *value);
    uint64_t least;
    uint64_t most;
    const char *wanted;
} NUMBERS[] = {
    { "MTRACK_SIGNAL", &mt_settings.signal, parse_signal, 0, NSIG,
      "a signal that is free to ask for dumps, such as USR2, or none" },
    { "MTRACK_COPIES", &mt_settings.copies, parse_whole, 0, 1, "0 or 1" },
    { "MTRACK_TIMING", &mt_settings.timing, parse_whole, 0, 1, "0 or 1" },
    { "MTRACK_SAMPLE", &mt_settings.sample_below, parse_size, 1, 1 << 30, "a size from 1 to 1G" },
    { "MTRACK_SEED", &mt_settings.seed, parse_whole, 0, INT64_MAX, "a whole number below 2^63" },
    { "MTRACK_RUN", &mt_settings.run, parse_whole, 0, INT64_MAX, "a whole number below 2^63" },
    { "MTRACK_DEPTH", &mt_settings.depth, parse_whole, 1, 4096, "a number from 1 to 4096" },
    { "MTRACK_TICK_MS", &mt_settings.tick_ms, parse_whole, 1, DAY_MS,
      "milliseconds from 1 to 86400000" },
    { "MTRACK_INTERVAL", &mt_settings.interval_ms, parse_seconds, 0, 366ULL * DAY_MS,
      "seconds, from 0.001 to a year" },
    { "MTRACK_MAX_MEMORY", &mt_settings.max_memory, parse_size, 1 << 20, 64ULL << 30,
      "a size from 1M to 64G" },
};

static void refuse(const char *name, const char *text, const char *wanted)
{
    char shown[80];
    const bool whole = mt_join(shown, text);

    mt_say_locked(name, "=", shown, whole ? "" : "...", " is not ", wanted, "; using the default");
}

/* A lasting copy without a byte order mark or space around it. NULL if it is unset or empty. */
static const char *value_of(char *const *environment, const char *name)
{
    const char *text = mt_find_variable(environment, name);
    const char *trimmed;

    if (!text)
        return NULL;
    if (strncmp(text, "\xef\xbb\xbf", 3) == 0)
        text += 3;
    const size_t length = mt_name_next_item(&text, text + strlen(text), "", &trimmed);
    if (length > VALUE_LIMIT)
        refuse(name, trimmed, "within the limit of 16384 bytes");
    else if (length > 0)
        return mt_memory_copy_locked(MT_PART_CATEGORIES, trimmed, length);
    return NULL;
}

bool mt_settings_next_rule(struct mt_rule_text *rule)
{
    const char *text;

    if (rule->rule_end) {
        rule->glob_length = mt_name_next_item(&rule->list, rule->rule_end, ",", &rule->glob);
        if (rule->glob_length)
            return true;
    }
    const size_t length =
        mt_name_next_item(&rule->list, rule->list + strlen(rule->list), ";\n", &text);
    const char *equals = memchr(text, '=', length);
    if (equals) {
        rule->rule_end = text + length;
        rule->list = equals + 1;
        rule->name_length = mt_name_next_item(&text, equals, "", &rule->name);
        rule->glob_length = mt_name_next_item(&rule->list, rule->rule_end, ",", &rule->glob);
    }
    rule->malformed = length && (!equals || !rule->name_length || !rule->glob_length);
    return length && !rule->malformed;
}

static void read_categories(char *const *environment)
{
    const char *text = value_of(environment, "MTRACK_CATEGORIES");
    struct mt_rule_text rule = { .list = text };
    uint32_t count = 0;

    if (!text)
        return;
    while (mt_settings_next_rule(&rule))
        count++;
    if (rule.malformed || count > RULE_LIMIT)
        refuse("MTRACK_CATEGORIES", text,
               "a list like name=glob,glob;name=glob of up to 500 globs");
    else
        mt_settings.categories = text;
}

static void read_folder(char *const *environment)
{
    const char *given = mt_find_variable(environment, "MTRACK_DIR");
    char here[MT_PATH_BYTES] = "";
    char path[FOLDER_LIMIT];

    if (mt_sys(getcwd, here, sizeof here) < 0 || here[0] != '/')
        mt_join(here, ".");
    if (!given || !*given) {
        mt_join(path, here);
    } else if (!(*given == '/' ? mt_join(path, given) : mt_join(path, here, "/", given))) {
        refuse("MTRACK_DIR", given, "a path of up to 3839 bytes");
        mt_join(path, here);
    }
    const char *copy = mt_memory_copy_locked(MT_PART_DUMP, path, strlen(path));
    mt_settings.folder = copy ? copy : ".";
}

void mt_settings_read_locked(char *const *environment)
{
    for (const struct number_setting *at = NUMBERS; at < NUMBERS + MT_LENGTH(NUMBERS); at++) {
        const char *text = value_of(environment, at->name);
        uint64_t value;

        if (text && at->parse(text, &value) && value >= at->least && value <= at->most)
            *at->field = value;
        else if (text)
            refuse(at->name, text, at->wanted);
    }
    if (mt_settings.sample_below > 1)
        mt_settings.count_unit = SAMPLED_COUNT_UNIT;
    else
        mt_settings.sample_below = 0;

    const char *wrappers = value_of(environment, "MTRACK_WRAPPERS");
    if (wrappers)
        mt_settings.wrappers = wrappers;
    read_categories(environment);
    read_folder(environment);
}
