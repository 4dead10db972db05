#include "libmtrack/process.h"

#include "libmtrack/base/lock.h"
#include "libmtrack/base/sys.h"
#include "libmtrack/count/gaps.h"
#include "libmtrack/count/history.h"
#include "libmtrack/count/mappings.h"
#include "libmtrack/count/sample.h"
#include "libmtrack/count/sites.h"
#include "libmtrack/count/totals.h"
#include "libmtrack/dump/encoder.h"
#include "libmtrack/dump/file.h"
#include "libmtrack/dump/schedule.h"
#include "libmtrack/names.h"

#include <string.h>
#include <sys/auxv.h>

enum {
    COMMAND_LIMIT = 4096,
};

struct mt_dump_process mt_process;

static struct mt_text keep(const char *bytes, size_t length)
{
    const char *copy = mt_memory_copy_locked(MT_PART_DUMP, bytes, length);

    return copy ? (struct mt_text){ copy, length } : (struct mt_text){ "", 0 };
}

/* Copied now, as servers write over their arguments. */
static struct mt_text command_of(char *const *arguments)
{
    char command[COMMAND_LIMIT];
    size_t used = 0;

    for (; *arguments && used < sizeof command; arguments++) {
        const size_t length = strnlen(*arguments, sizeof command - used - 1);

        memcpy(command + used, *arguments, length);
        used += length;
        command[used++] = '\0';
    }
    return keep(command, used - (used > 0));
}

/* The file that was run, which for a script is the script. */
static struct mt_text name_of(char *const *arguments)
{
    const char *path = (const char *)getauxval(AT_EXECFN);

    if (!path || strncmp(path, "/proc/", 6) == 0 || strncmp(path, "/dev/", 5) == 0)
        path = *arguments ? *arguments : "";
    path = mt_name_of_file(path);
    return keep(path, strlen(path));
}

static void begin_image(void)
{
    uint64_t random;

    memcpy(&random, (const void *)getauxval(AT_RANDOM), sizeof random);
    mt_lock_adopt_process();
    mt_process.pid = (uint64_t)mt_sys(getpid);
    mt_process.parent_pid = (uint64_t)mt_sys(getppid);

    /* Those random bytes are libc's stack guard, so no more than a few bits of them may show. */
    const uint64_t now = mt_clock_ns(CLOCK_REALTIME);
    const uint64_t facts[] = { mt_process.image, mt_process.pid, now, mt_hash(random) >> 48 };
    mt_process.image = mt_checksum(0, (const uint8_t *)facts, sizeof facts);
    mt_process.start_unix_ms = now / 1000000;
    mt_process.sequence = mt_process.resets = 0;
    mt_sample_seed(mt_settings.seed ? mt_settings.seed : mt_process.image);
    mt_history_start_locked(mt_clock_ms());
    mt_schedule_start_locked();
    mt_file_start_locked();
}

void mt_process_start_locked(char *const *arguments, char *const *environment)
{
    mt_settings_read_locked(environment);
    mt_process.name = name_of(arguments);
    mt_process.command = command_of(arguments);
    mt_process.wrappers = mt_text_of(mt_settings.wrappers);
    mt_process.sample_bytes = MT_MAX(mt_settings.sample_below, 1);
    mt_process.depth = mt_settings.depth;
    mt_process.copies = mt_settings.copies;
    mt_process.timing = mt_settings.timing;
    mt_process.tick_ms = mt_settings.tick_ms;
    mt_process.run = mt_settings.run;
    if (!mt_settings.sample_below && !mt_settings.timing) {
        mt_settings.quick_below = MT_SMALL_BELOW;
        mt_settings.quick_copy_below = mt_settings.copies ? MT_SMALL_BELOW : 0;
    }
    if (!mt_settings.interval_ms && !mt_settings.timing) {
        mt_settings.skips_below = mt_settings.sample_below / MT_SAMPLE_GROUP;
        mt_settings.skips_copies_below = mt_settings.copies ? mt_settings.skips_below : 0;
        mt_settings.ignores_copies = !mt_settings.copies;
    }
    mt_sites_start_locked();
    mt_threads_start_locked();
    mt_file_make_folder_locked();
    begin_image();
}

void mt_process_before_fork(void)
{
    mt_lock_before_fork();
}

void mt_process_in_parent(void)
{
    mt_lock_after_fork(NULL);
}

/* The child keeps what it knows of code and of blocks, and counts from nothing. */
static void forked_locked(void *unused)
{
    (void)unused;
    mt_gaps_clear();
    mt_cells_forked_locked();
    mt_gauges_forked_locked();
    mt_totals_forked_locked();
    mt_mapped = (struct mt_mapped){ 0 };
    begin_image();
    mt_threads_forked_locked();
}

void mt_process_in_child(void)
{
    mt_lock_after_fork(forked_locked);
}
