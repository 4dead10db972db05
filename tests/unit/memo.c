/* When the memo takes entries, on made-up stacks that differ in one word. */
#include "libmtrack/stack/memo.h"
#include "tests/unit/unit.h"

static struct mt_memo memo;
static struct mt_caller caller;
static uintptr_t word;
static bool same_end; /* all stacks end at one address */

static void start_memo(void)
{
    static _Alignas(MT_CACHE_LINE) char storage[MT_MEMO_FIRST_BYTES];

    start();
    mt_memo_start(&memo, storage);
}

/* A call, as mt_attribute makes it. Returns whether the memo knew its stack. */
static bool call_from(uint32_t stack)
{
    word = stack;
    caller.pc = same_end ? 1 : stack;

    const struct mt_memo_entry *entry = mt_memo_find_slow(&memo, &caller, 0);
    if (!entry && mt_memo_wants(&memo, stack))
        mt_memo_add(&memo, &caller, 0, (struct mt_proof){ &(struct mt_check){ &word, word }, 1 },
                    &word, stack);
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
    same_end = true;
    ck_assert_uint_gt(next_rest(2), 1000);
}

TEST(a_memo_that_keeps_missing_rests_longer_each_time_until_it_hits_again)
{
    start_memo();

    const uint32_t first = next_rest(0);
    ck_assert_uint_gt(first, 1000);
    ck_assert_uint_gt(next_rest(0), 2 * first);
    EQUAL(next_rest(10), 0);
    ck_assert_uint_lt(next_rest(0), 2 * first);
}
