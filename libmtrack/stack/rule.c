/*
 * Finding the rule for a return address.
 *
 * Most of a function's calls lie in one row of its description, so recent rows answer about half of
 * the questions. libunwind reads a description from its start for each of the others, which for a
 * long one with many calls is quadratic. All the rows of such a function are therefore kept once it
 * has come up a few times.
 */
#include "libmtrack/stack/rule.h"

#include "libmtrack/base/memory.h"
#include "libmtrack/base/sys.h"
#include "libmtrack/stack/machine.h"

#include <string.h>

enum {
    LONG_DESCRIPTION_BYTES = 256,
    QUESTIONS_BEFORE_ROWS = 8,
    KEPT_FUNCTION_BITS = 7,
    ROW_LIMIT = 65536,
    RECENT_ROWS = 128,
    NEIGHBOURHOOD_BYTES = 1024,
};

static const union mt_rule UNKNOWN = { .kind = MT_RULE_UNKNOWN };

static struct mt_row recent[RECENT_ROWS];
static struct mt_row first_row;

static struct kept_function {
    const int32_t *entry;
    uint32_t questions;
    uint32_t first_row;
    uint32_t end_row;
} kept[1 << KEPT_FUNCTION_BITS];

static struct mt_vector rows;
static uint32_t row_count;

/* The last function that starts at or before `pc`. libunwind would search a byte at a time. */
static bool find_function(struct mt_function *function, uintptr_t pc)
{
    /* Version 1, then the encodings that linkers use: a 4-byte count and 8-byte entries. */
    static const uint8_t USUAL_HEAD[] = { 1, 0x1b, 0x03, 0x3b };
    const int32_t *words = (const void *)function->table;

    if (!words || memcmp(words, USUAL_HEAD, sizeof USUAL_HEAD) != 0 || words[2] <= 0)
        return false;
    function->entry = words + 3;
    for (size_t count = (size_t)words[2]; count > 1; count -= count / 2) {
        const int32_t *middle = function->entry + count / 2 * 2;

        __builtin_prefetch(function->entry + count / 4 * 2);
        __builtin_prefetch(middle + count / 4 * 2);
        if (*middle <= (intptr_t)pc - (intptr_t)words)
            function->entry = middle;
    }
    return function->entry[0] <= (intptr_t)pc - (intptr_t)words;
}

static bool keep_row(struct mt_row row)
{
    if (row_count == ROW_LIMIT ||
        !mt_vector_fit_locked(&rows, MT_PART_MODULES, (row_count + 1UL) * sizeof row))
        return false;
    ((struct mt_row *)rows.items)[row_count++] = row;
    return true;
}

void mt_rule_forget_locked(void)
{
    memset(kept, 0, sizeof kept);
    memset(recent, 0, sizeof recent);
    row_count = 0;
}

/* NULL unless the function's rows are kept and reach that far. */
static const struct mt_row *find_kept_row(const struct mt_function *function, uintptr_t pc)
{
    struct kept_function *slot =
        &kept[mt_hash((uintptr_t)function->entry) >> (64 - KEPT_FUNCTION_BITS)];
    const uint32_t *description_bytes = (const void *)(function->table + function->entry[1]);

    if (*description_bytes < LONG_DESCRIPTION_BYTES)
        return NULL;
    if (slot->entry != function->entry)
        *slot = (struct kept_function){ .entry = function->entry };
    if (++slot->questions == QUESTIONS_BEFORE_ROWS) {
        slot->first_row = row_count;
        mt_machine_rows(function, pc, 0, keep_row);
        slot->end_row = row_count;
    }

    const struct mt_row *all = rows.items;
    uint32_t low = slot->first_row;
    for (uint32_t high = slot->end_row; low < high;) {
        const uint32_t middle = low + (high - low) / 2;

        if (all[middle].end <= pc)
            low = middle + 1;
        else
            high = middle;
    }
    return low < slot->end_row ? &all[low] : NULL;
}

/* A coroutine starts with a made-up return address, which some other function's rule may cover. */
static bool may_follow_call(uintptr_t pc, const uint8_t *unwind_table)
{
    static const uint8_t *proved; /* the table of the last module whose code could be read */

    if ((unwind_table != proved || pc % MT_PAGE_BYTES < MT_LONGEST_CALL) &&
        !mt_sys_is_readable((pc - MT_LONGEST_CALL) & ~(uintptr_t)7))
        return true;
    proved = unwind_table;
    return mt_arch_follows_call((const uint8_t *)pc);
}

static bool take_first_row(struct mt_row row)
{
    first_row = row;
    return false;
}

/* The row that holds `pc`, if libunwind has one. */
static struct mt_row row_for(const struct mt_function *function, uintptr_t pc)
{
    const struct mt_row *row = find_kept_row(function, pc);

    if (row)
        return *row;
    first_row = (struct mt_row){ 0 };
    mt_machine_rows(function, pc, pc, take_first_row);
    return first_row;
}

static bool is_plain_row_of(const struct mt_row *row, uintptr_t pc)
{
    return pc >= row->start && pc < row->end && row->rule.kind <= MT_RULE_FP;
}

/* A row's rule may depend on the very address, as in the linker's stubs, where signals come. */
static union mt_rule rule_within(uintptr_t pc, const uint8_t *unwind_table, bool interrupted)
{
    struct mt_row *near = &recent[pc / NEIGHBOURHOOD_BYTES % MT_LENGTH(recent)];
    struct mt_function function = { .table = unwind_table };

    if (!interrupted && is_plain_row_of(near, pc))
        return near->rule;
    if (!find_function(&function, pc))
        return UNKNOWN;
    if (!interrupted) {
        *near = row_for(&function, pc);
        if (is_plain_row_of(near, pc))
            return near->rule;
    }
    return mt_machine_rule(&function, pc);
}

union mt_rule mt_rule_learn_locked(uintptr_t pc, const uint8_t *unwind_table)
{
    const bool interrupted = pc & MT_INTERRUPTED;
    const union mt_rule rule = rule_within((pc & ~MT_INTERRUPTED) - 1, unwind_table, interrupted);

    return interrupted || rule.kind >= MT_RULE_SIGNAL || may_follow_call(pc, unwind_table)
               ? rule
               : UNKNOWN;
}
