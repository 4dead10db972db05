/* Recorded stacks against glibc's backtrace(), which unwinds through libgcc. */
#include "libmtrack/base/memory.h"
#include "libmtrack/count/entry.h"
#include "libmtrack/count/record.h"
#include "tests/unit/unit.h"

#include <execinfo.h>
#include <link.h>
#include <signal.h>

enum {
    PATHS = 81,
    FRAME_LIMIT = 64,
};

/* Indexed by the size of the copy that is made from the stack. */
static struct {
    void *frames[FRAME_LIMIT];
    int count;
} expected[PATHS + 1];

static uint32_t size;

SITE static void look(void)
{
    if (!expected[size].count)
        expected[size].count = backtrace(expected[size].frames, FRAME_LIMIT);
    mt_record_copy(MT_CALLER, size, 0);
    mt_keep_frame();
}

static void descend(uint32_t path, uint32_t levels);

SITE static void plain_frame(uint32_t path, uint32_t levels)
{
    descend(path, levels);
    mt_keep_frame();
}

SITE static void variable_frame(uint32_t path, uint32_t levels)
{
    static uint32_t calls;

    KEEP(__builtin_alloca(16 + 64 * (calls++ / 64 % 2)));
    descend(path, levels);
    mt_keep_frame();
}

SITE static void realigned_frame(uint32_t path, uint32_t levels)
{
    _Alignas(128) char aligned[128];

    KEEP(aligned);
    KEEP(__builtin_alloca(levels + 1));
    descend(path, levels);
    KEEP(aligned);
}

/* Each digit of `path` in base 3 chooses a kind of frame. */
SITE static void descend(uint32_t path, uint32_t levels)
{
    static void (*const FRAMES[])(uint32_t, uint32_t) = { plain_frame, variable_frame,
                                                          realigned_frame };

    if (levels)
        FRAMES[path % 3](path / 3, levels - 1);
    else
        look();
    mt_keep_frame();
}

static uint64_t in_its_file(void *address)
{
    struct dl_find_object object;

    EXPECT(_dl_find_object(address, &object) == 0);
    return (uintptr_t)address - object.dlfo_link_map->l_addr;
}

/* Compares up to `shown` frames. backtrace() has some of its own before ours. */
static void expect_stack(const struct mt_dump *dump, const struct mt_dump_row *row, int shown)
{
    const struct mt_dump_node *node = &dump->nodes[row->node - 1];
    void *const *frame = expected[row->bytes / row->calls].frames;
    void *const *end = frame + expected[row->bytes / row->calls].count;

    EXPECT(row->bytes % row->calls == 0 && node->frame);
    while (frame < end && in_its_file(*frame) != dump->frames[node->frame - 1].address)
        frame++;
    for (; shown > 0 && node->frame; shown--, node = &dump->nodes[node->parent - 1])
        EXPECT(frame < end && in_its_file(*frame++) == dump->frames[node->frame - 1].address);
    EXPECT(!shown || (frame == end && node->cut == MT_CUT_NONE));
}

/* Each path in turn, then any, 40 times in a row. */
SITE static uint32_t choose_path(uint32_t call)
{
    static uint64_t random;

    if (call % 40 == 0)
        size = 1 + (call / 40 < PATHS ? call / 40 : draw(&random, PATHS));
    return size - 1;
}

/* A loop with a branch in it might be compiled to two calls, and so to two stacks. */
SITE static void walk_every_path(uint32_t calls)
{
    for (uint32_t call = 0; call < calls; call++)
        descend(choose_path(call), 4);
}

static void expect_every_path(uint32_t calls)
{
    const struct mt_dump *dump = snapshot();

    EQUAL(dump->rows_count, PATHS);
    EQUAL(total(dump, MT_KIND_COPY).calls, calls);
    for (size_t i = 0; i < dump->rows_count; i++)
        expect_stack(dump, &dump->rows[i], FRAME_LIMIT);
}

TEST(every_stack_equals_backtraces_in_any_order_of_calls)
{
    start();
    walk_every_path(80000);
    expect_every_path(80000);
}

TEST(a_frame_too_large_to_be_plain_is_walked_too)
{
    char large[MIB];

    start();
    KEEP(large);
    walk_every_path(20000);
    KEEP(large);
    expect_every_path(20000);
}

static bool blocks_only(int number)
{
    sigset_t now;

    pthread_sigmask(SIG_BLOCK, NULL, &now);
    return sigismember(&now, number) && sigdelset(&now, number) == 0 && sigisemptyset(&now);
}

TEST(learning_rules_leaves_the_signal_mask_as_it_was)
{
    sigset_t one;

    sigemptyset(&one);
    sigaddset(&one, SIGUSR2);
    pthread_sigmask(SIG_SETMASK, &one, NULL);
    start();

    struct mt_thread *thread = mt_enter(&one);
    ck_assert(mt_walk_is_plain(&thread->trail, MT_CALLER));
    mt_leave(thread);
    ck_assert(blocks_only(SIGUSR2));

    walk_every_path(4000);
    ck_assert(blocks_only(SIGUSR2));
}

TEST(a_depth_limit_keeps_the_innermost_frames)
{
    START("MTRACK_DEPTH=9");
    walk_every_path(20000);

    const struct mt_dump *dump = snapshot();
    EQUAL(dump->rows_count, PATHS);
    for (size_t i = 0; i < dump->rows_count; i++)
        expect_stack(dump, &dump->rows[i], 9);
}

TEST(past_the_memory_cap_totals_stay_exact)
{
    uint64_t without_stack = 0;

    START("MTRACK_MAX_MEMORY=1M");
    size = 1;
    for (uint32_t path = 0; path < 19683; path++)
        descend(path, 9);

    const struct mt_dump *dump = snapshot();
    for (size_t i = 0; i < dump->rows_count; i++)
        if (dump->nodes[dump->rows[i].node - 1].cut == MT_CUT_NO_MEMORY)
            without_stack += dump->rows[i].calls;
    EQUAL(total(dump, MT_KIND_COPY).calls, 19683);
    ck_assert_uint_gt(without_stack, 0);
    ck_assert_uint_gt(dump->rows_count, 1000);
}

TEST(the_wide_counters_of_sampled_stacks_lie_under_the_cap)
{
    uint64_t capped = 0;

    START("MTRACK_MAX_MEMORY=1M", "MTRACK_SAMPLE=2");
    size = 2;
    for (uint32_t path = 0; path < 19683; path++)
        descend(path, 9);

    for (const struct mt_usage *usage = mt_usage; usage < mt_usage + MT_PART_COUNT; usage++)
        capped += usage->capped ? usage->live : 0;
    EQUAL(total(snapshot(), MT_KIND_COPY).bytes, 2UL * 19683);
    EQUAL(mt_usage[MT_PART_EXTRAS].max, 0);
    ck_assert(mt_memory_is_full());
    ck_assert_uint_le(capped, MIB + 4 * KIB);
}
