#include "tests/unit/unit.h"

#include "libmtrack/base/sys.h"
#include "libmtrack/count/history.h"
#include "libmtrack/count/record.h"
#include "libmtrack/dump/writer.h"
#include "libmtrack/process.h"

#include <errno.h>
#include <pthread.h>

struct worker {
    pthread_t thread;
    void (*body)(uint32_t number);
    uint32_t number;
};

static uint64_t now_ms = 1000000;

static int read_fake_clock(clockid_t clock, struct timespec *time)
{
    const uint64_t ms = MT_LOAD(now_ms);

    (void)clock;
    *time = (struct timespec){ (time_t)(ms / 1000), (long)(ms % 1000) * 1000000 };
    return 0;
}

void pass_ms(uint64_t ms)
{
    MT_ADD_SHARED(now_ms, ms);
}

static void start_locked(void *environment)
{
    static const char *const ARGUMENTS[] = { "unit", "argument", NULL };

    mt_process_start_locked((char *const *)ARGUMENTS, environment);
}

void start_with(const char *const *environment)
{
    mt_clock_source = read_fake_clock;
    EXPECT(mt_locked(start_locked, (void *)environment));
}

void start(void)
{
    start_with(NULL);
}

SITE void allocate(uintptr_t address, uint64_t size)
{
    mt_record_alloc(MT_CALLER, (void *)address, size, 0);
    mt_keep_frame();
}

SITE void release(uintptr_t address)
{
    mt_record_free(MT_CALLER, (void *)address);
    mt_keep_frame();
}

SITE void copy(uint64_t size)
{
    mt_record_copy(MT_CALLER, size, 0);
    mt_keep_frame();
}

uintptr_t place(uint64_t number)
{
    return ((uintptr_t)1 << 40) + number * 64 * KIB;
}

int append_to(void *bytes, const uint8_t *more, size_t length)
{
    struct bytes *out = bytes;

    if (length > sizeof out->at - out->length)
        return ENOSPC;
    memcpy(out->at + out->length, more, length);
    out->length += length;
    return 0;
}

static void write_locked(void *bytes)
{
    mt_schedule_hold_threads_locked();
    mt_history_advance_locked(mt_clock_ms(), true);
    CHECK(!mt_writer_write_locked(&(struct mt_occasion){ .trigger = MT_TRIGGER_CALL }, append_to,
                                  bytes));
    mt_history_restart_recent_locked();
}

const struct mt_dump *snapshot(void)
{
    static struct bytes bytes;
    static struct mt_dump dump;

    bytes.length = 0;
    mt_dump_free(&dump);
    EXPECT(mt_locked(write_locked, &bytes));
    EXPECT(!mt_dump_parse(&dump, bytes.at, bytes.length));
    return &dump;
}

struct mt_dump_row total(const struct mt_dump *dump, enum mt_kind kind)
{
    struct mt_dump_row sum = { 0 };

    for (const struct mt_dump_row *row = dump->rows; row < dump->rows + dump->rows_count; row++) {
        if (row->kind != kind)
            continue;
        sum.calls += row->calls;
        sum.bytes += row->bytes;
        sum.frees += row->frees;
        sum.live_blocks += row->live_blocks;
        sum.live_bytes += row->live_bytes;
        sum.at_peak_bytes += row->at_peak_bytes;
    }
    return sum;
}

const struct mt_dump_category *category(const struct mt_dump *dump, const char *name)
{
    size_t at = 0;

    while (at < dump->categories_count && strcmp(dump->categories[at].name.bytes, name) != 0)
        at++;
    EXPECT(at < dump->categories_count);
    return &dump->categories[at];
}

uint64_t gap(const struct mt_dump *dump, const char *name)
{
    for (size_t at = 0; at < dump->gaps_count; at++)
        if (strcmp(dump->gaps[at].name.bytes, name) == 0)
            return dump->gaps[at].count;
    return 0;
}

static void *work(void *argument)
{
    const struct worker *worker = argument;

    worker->body(worker->number);
    return NULL;
}

void run_threads(uint32_t count, void (*body)(uint32_t number))
{
    struct worker workers[16];

    CHECK(count <= MT_LENGTH(workers));
    for (uint32_t i = 0; i < count; i++) {
        workers[i] = (struct worker){ .body = body, .number = i };
        CHECK(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
    }
    for (uint32_t i = 0; i < count; i++)
        CHECK(pthread_join(workers[i].thread, NULL) == 0);
}

uint32_t draw(uint64_t *state, uint32_t limit)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33) % limit;
}
