/* Asking libunwind for rules. Everything needs the lock. `pc` is an address within a function. */
#ifndef MT_STACK_MACHINE_H
#define MT_STACK_MACHINE_H

#include "libmtrack/stack/rule.h"

/* An entry of .eh_frame_hdr: where a function and its description start, from the table's start. */
struct mt_function {
    const uint8_t *table;
    const int32_t *entry;
};

/* The rule from `start` up to `end`. */
struct mt_row {
    uintptr_t start;
    uintptr_t end;
    union mt_rule rule;
};

union mt_rule mt_machine_rule(const struct mt_function *function, uintptr_t pc);

/* Passes on the function's rows that end after `from`, in order, while `take` returns true. */
void mt_machine_rows(const struct mt_function *function, uintptr_t pc, uintptr_t from,
                     bool (*take)(struct mt_row));

#endif
