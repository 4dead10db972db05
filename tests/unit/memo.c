/* What the memo takes and finds, on made-up stacks. */
#include "libmtrack/stack/memo.h"
#include "tests/unit/unit.h"

enum {
    FRAMES = 20
};

static struct mt_memo memo;
static struct mt_caller caller;
static uintptr_t words[FRAMES];
static struct mt_check checks[FRAMES];
static enum {
    OWN_END,
    OWN_CALLER,
    RECURSIVE
} shape; /* what tells stacks apart */

static void start_memo(void)
{
    static _Alignas(MT_CACHE_LINE) char storage[MT_MEMO_FIRST_BYTES];

    start();
    mt_memo_start(&memo, storage);
}

static void stand_at(uint32_t stack)
{
    caller.pc = shape == OWN_END ? stack : 1;
    for (uint32_t i = 0; i < FRAMES; i++) {
        words[i] = shape == RECURSIVE ? stack >> i & 1 : stack;
        checks[i] = (struct mt_check){ &words[i], words[i] };
    }
}

/* A call, as mt_attribute makes it. Returns whether the memo knew its stack. */
static bool call_from(uint32_t stack)
{
    stand_at(stack);

    const struct mt_memo_entry *entry = mt_memo_find_slow(&memo, &caller, 0);
    if (!entry && mt_memo_wants(&memo, stack))
        mt_memo_add(&memo, &caller, 0, (struct mt_proof){ checks, FRAMES }, words, stack);
    EXPECT(!entry || entry->answer_id == stack);
    return entry;
}

/* Calls from a new stack. Returns how many calls it took for the memo to know it. */
static uint32_t calls_to_learn(uint32_t further_calls)
{
    static uint32_t stack;
    uint32_t calls = 0;

    for (stack++; !call_from(stack);)
        calls++;
    while (further_calls-- > 0)
        call_from(stack);
    return calls;
}

/* Returns the length of the next rest, or 0 if many new stacks bring none. */
static uint32_t next_rest(uint32_t further_calls)
{
    for (uint32_t stacks = 0; stacks < 50000; stacks++) {
        const uint32_t calls = calls_to_learn(further_calls);

        if (calls > 2 || memo.resting)
            return calls + calls_to_learn(further_calls);
    }
    return 0;
}

TEST(a_memo_whose_entries_are_used_never_rests)
{
    start_memo();
    EQUAL(calls_to_learn(0), 2);
    EQUAL(next_rest(10), 0);
}

TEST(misses_bring_a_rest_only_where_each_tries_many_entries)
{
    start_memo();
    EQUAL(next_rest(2), 0);
    shape = RECURSIVE;
    ck_assert_uint_gt(next_rest(2), 1000);
}

TEST(only_a_memo_whose_entries_are_used_grows_to_its_largest)
{
    start_memo();
    shape = OWN_CALLER;
    next_rest(0);
    next_rest(0);
    EQUAL(memo.storage.bytes, 512 * 1024);
    next_rest(10);
    next_rest(10);
    EQUAL(memo.storage.bytes, 2048 * 1024);
}

TEST(a_thousand_stacks_with_one_end_are_all_found_by_the_quick_path)
{
    enum {
        STACKS = 1000
    };

    start_memo();
    shape = OWN_CALLER;
    for (uint32_t round = 0; round < 20; round++)
        for (uint32_t stack = 1; stack <= STACKS; stack++)
            while (!call_from(stack))
                continue;
    for (uint32_t i = 0; i < STACKS; i++) {
        const uint32_t stack = i * 7 % STACKS + 1;

        stand_at(stack);

        const struct mt_memo_entry *entry = mt_memo_glance(&memo, &caller, 0);
        if (!entry)
            entry = mt_memo_search(&memo, &caller, 0);
        EXPECT(entry && entry->answer_id == stack);
    }
}

TEST(a_glance_finds_the_stack_that_followed_last_time)
{
    start_memo();
    shape = OWN_CALLER;
    for (uint32_t call = 0; call < 50; call++)
        call_from(call % 10 + 1);
    for (uint32_t stack = 1; stack <= 10; stack++) {
        stand_at(stack);

        const struct mt_memo_entry *entry = mt_memo_glance(&memo, &caller, 0);
        EXPECT(entry && entry->answer_id == stack);
    }
}

TEST(a_memo_that_keeps_missing_rests_longer_each_time_until_it_hits_again)
{
    start_memo();
    shape = OWN_CALLER;

    const uint32_t first = next_rest(0);
    ck_assert_uint_gt(first, 1000);
    ck_assert_uint_gt(next_rest(0), 2 * first);
    EQUAL(next_rest(10), 0);
    ck_assert_uint_lt(next_rest(0), 2 * first);
}
