/*
 * Finding the rule for a return address.
 *
 * libunwind reads a function's description from its start for every question, which for a long one
 * with many calls is quadratic. The rows of such a function are therefore kept once it has come up
 * a few times.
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
};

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
    for (size_t count = (size_t)words[2]; count > 1; count -= count / 2)
        if (function->entry[count / 2 * 2] <= (intptr_t)pc - (intptr_t)words)
            function->entry += count / 2 * 2;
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
    row_count = 0;
}

/* NULL unless the function's rows are kept and reach that far. */
static const struct mt_row *find_row(const struct mt_function *function, uintptr_t pc)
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
        mt_machine_rows(function, pc, keep_row);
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

union mt_rule mt_rule_learn_locked(uintptr_t pc, const uint8_t *unwind_table)
{
    const union mt_rule unknown = { .kind = MT_RULE_UNKNOWN };
    const uintptr_t within = (pc & ~MT_INTERRUPTED) - 1;
    struct mt_function function = { .table = unwind_table };

    if (!find_function(&function, within))
        return unknown;

    /* A row's rule may depend on the very address, as in the linker's stubs, where signals come. */
    const struct mt_row *row = pc & MT_INTERRUPTED ? NULL : find_row(&function, within);
    const union mt_rule rule =
        row && row->rule.kind <= MT_RULE_FP ? row->rule : mt_machine_rule(&function, within);
    return pc & MT_INTERRUPTED || rule.kind >= MT_RULE_SIGNAL || may_follow_call(pc, unwind_table)
               ? rule
               : unknown;
}
