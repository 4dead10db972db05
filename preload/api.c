/* What mtrack.h finds with dlsym. Its constructor may run before ours. */
#include "libmtrack/count/control.h"
#include "libmtrack/count/record.h"
#include "preload/jemalloc.h"
#include "preload/start.h"

static void push(const char *category)
{
    mt_start();
    mt_control_push(category);
}

static void pop(void)
{
    mt_start();
    mt_control_pop();
}

static void note_copy(const char *label, size_t bytes)
{
    mt_start();
    mt_record_labelled_copy(MT_CALLER, label, bytes);
    mt_keep_frame();
}

static int dump(void)
{
    struct mt_occasion occasion = { .trigger = MT_TRIGGER_CALL };

    mt_start();
    mt_jemalloc_describe(MT_CALLER, &occasion);
    return mt_schedule_dump(&occasion) == 0;
}

static void reset(void)
{
    mt_start();
    mt_control_reset();
}

static void pool_alloc(const void *block, size_t bytes)
{
    mt_start();
    if (block)
        mt_record_pool_alloc(MT_CALLER, block, bytes);
    mt_keep_frame();
}

static void pool_free(const void *block)
{
    if (block)
        mt_record_pool_free(block);
}

static int read_process(struct mtrack_counters *counters)
{
    mt_start();
    return mt_control_read_process(counters);
}

static int read_thread(struct mtrack_counters *counters)
{
    mt_start();
    return mt_control_read_thread(counters);
}

MT_EXPORT const struct mtrack_api mtrack_api_1 = {
    .push = push,
    .pop = pop,
    .note_copy = note_copy,
    .dump = dump,
    .reset = reset,
    .pause = mt_control_pause,
    .resume = mt_control_resume,
    .pool_alloc = pool_alloc,
    .pool_free = pool_free,
    .read_process = read_process,
    .read_category = mt_control_read_category,
    .read_thread = read_thread,
};
