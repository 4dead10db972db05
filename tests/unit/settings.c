#include "libmtrack/settings.h"
#include "libmtrack/base/text.h"
#include "tests/unit/unit.h"

#include <signal.h>
#include <sys/mman.h>

static char said[1024];

static void read_locked(void *environment)
{
    mt_settings_read_locked(environment);
}

/* The settings that one variable gives. What was written to stderr is left in `said`. */
static struct mt_settings with(const char *variable)
{
    const struct mt_settings defaults = mt_settings;
    const char *environment[] = { variable, NULL };
    const int real_stderr = dup(STDERR_FILENO);
    const int file = memfd_create("stderr", 0);

    dup2(file, STDERR_FILENO);
    mt_locked(read_locked, environment);
    dup2(real_stderr, STDERR_FILENO);
    memset(said, 0, sizeof said);
    EXPECT(pread(file, said, sizeof said - 1, 0) >= 0);
    close(file);
    close(real_stderr);

    const struct mt_settings settings = mt_settings;
    mt_settings = defaults;
    return settings;
}

#define GIVES(variable, field, value)                                                              \
    do {                                                                                           \
        EQUAL(with(variable).field, value);                                                        \
        ck_assert_str_eq(said, "");                                                                \
    } while (0)

TEST(sizes_take_units_and_fractions)
{
    GIVES("MTRACK_SAMPLE=1", sample_below, 0);
    GIVES("MTRACK_SAMPLE=4096", sample_below, 4096);
    GIVES("MTRACK_SAMPLE=512K", sample_below, 512UL * KIB);
    GIVES("MTRACK_SAMPLE=1.5 MiB", sample_below, 1536UL * KIB);
    GIVES("MTRACK_SAMPLE=1gb", sample_below, 1024UL * MIB);
    GIVES("MTRACK_MAX_MEMORY=64G", max_memory, 64UL << 30);
}

TEST(intervals_are_seconds)
{
    GIVES("MTRACK_INTERVAL=60", interval_ms, 60000);
    GIVES("MTRACK_INTERVAL=.25s", interval_ms, 250);
    GIVES("MTRACK_INTERVAL=off", interval_ms, 0);
}

TEST(signals_go_by_name_or_number)
{
    GIVES("MTRACK_SIGNAL=USR2", signal, SIGUSR2);
    GIVES("MTRACK_SIGNAL=sighup", signal, SIGHUP);
    GIVES("MTRACK_SIGNAL=12", signal, 12);
    GIVES("MTRACK_SIGNAL=RTMIN+2", signal, (uint64_t)SIGRTMIN + 2);
    GIVES("MTRACK_SIGNAL=SIGRTMAX-1", signal, (uint64_t)SIGRTMAX - 1);
    GIVES("MTRACK_SIGNAL=None", signal, 0);
}

TEST(space_and_a_byte_order_mark_are_ignored_and_empty_is_unset)
{
    GIVES("MTRACK_DEPTH=\xef\xbb\xbf 17 \r\n", depth, 17);
    GIVES("MTRACK_DEPTH=", depth, 128);
    GIVES("MTRACK_DEPTH_OF_FIELD=3", depth, 128);
}

TEST(a_bad_value_gets_one_line_and_the_default)
{
    static const char *const BAD[] = {
        "MTRACK_SAMPLE=0",         "MTRACK_SAMPLE=-1",
        "MTRACK_SAMPLE=2G",        "MTRACK_SAMPLE=1T",
        "MTRACK_SAMPLE=K",         "MTRACK_SAMPLE=99999999999999999999G",
        "MTRACK_DEPTH=0",          "MTRACK_DEPTH=4097",
        "MTRACK_DEPTH=1.5",        "MTRACK_DEPTH=18446744073709551617",
        "MTRACK_COPIES=2",         "MTRACK_TIMING=yes",
        "MTRACK_TICK_MS=0",        "MTRACK_INTERVAL=1m",
        "MTRACK_INTERVAL=.",       "MTRACK_MAX_MEMORY=1023K",
        "MTRACK_SIGNAL=KILL",      "MTRACK_SIGNAL=0",
        "MTRACK_SIGNAL=60",        "MTRACK_SIGNAL=RTMIN-1",
        "MTRACK_SEED=x",           "MTRACK_CATEGORIES=cache",
        "MTRACK_CATEGORIES==glob", "MTRACK_CATEGORIES=a=b;c=",
    };

    for (size_t i = 0; i < MT_LENGTH(BAD); i++) {
        const struct mt_settings settings = with(BAD[i]);

        ck_assert_msg(strstr(said, BAD[i]) == said + strlen("mtrack: "), "%s: %s", BAD[i], said);
        ck_assert_str_eq(strchr(said, '\n'), "\n");
#define KEPT(field) (settings.field == mt_settings.field)
        ck_assert(KEPT(sample_below) && KEPT(depth) && KEPT(copies) && KEPT(timing) &&
                  KEPT(tick_ms) && KEPT(interval_ms) && KEPT(max_memory) && KEPT(signal) &&
                  KEPT(seed) && KEPT(categories));
    }
}

TEST(a_relative_folder_is_made_absolute)
{
    ck_assert_int_eq(chdir("/usr"), 0);
    ck_assert_str_eq(with("MTRACK_DIR=a b").folder, "/usr/a b");
    ck_assert_str_eq(with("MTRACK_DIR=/a").folder, "/a");
    ck_assert_str_eq(with("MTRACK_DIR=").folder, "/usr");
}

TEST(rules_split_at_commas_outside_angle_brackets)
{
    struct mt_rule_text rule = { .list = " a = x* , Map<int, int>::put ;;\r\nb c=operator=;" };
    char seen[128] = "";
    int used = 0;

    while (mt_settings_next_rule(&rule))
        used += sprintf(seen + used, "[%.*s|%.*s]", (int)rule.name_length, rule.name,
                        (int)rule.glob_length, rule.glob);
    ck_assert_str_eq(seen, "[a|x*][a|Map<int, int>::put][b c|operator=]");
    ck_assert(!rule.malformed);
}
