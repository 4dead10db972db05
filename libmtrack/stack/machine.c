/*
 * Learning a rule: libunwind takes one step in a made-up machine whose registers and stack words
 * hold tags, not values. Whatever it computes is a tag plus an offset, which is the rule.
 *
 * This route reads nothing but unwind tables. libunwind's usual one takes the loader's lock, is a
 * cancellation point and keeps a pipe open, none of which a guest may do.
 */
#include "libmtrack/stack/machine.h"

#include "libmtrack/arch/arch.h"

#include <libunwind.h>

/* Exported by every libunwind for unwinders like this one, but in no installed header. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t pc, unw_dyn_info_t *table,
                        unw_proc_info_t *info, int need_unwind_info, void *argument);

/* A tag is no valid address. Its source is a register's number, or FIRST_LOAD + the nth load. */
enum {
    FIRST_LOAD = 128,
    LOADS = 64,
    TAG_MARK = 0xa5,
    ADDRESS_SPACE_BYTES = 256 * 1024,
};

struct machine {
    uintptr_t pc;
    const struct mt_function *function;
    uint32_t load_count;
    unw_word_t loaded_from[LOADS];
};

struct wanted_rows {
    uintptr_t from;
    bool (*take)(struct mt_row);
};

static unw_word_t tag(uint32_t source)
{
    return (unw_word_t)TAG_MARK << 56 | (unw_word_t)source << 40 | (unw_word_t)1 << 39;
}

static bool is_tag(unw_word_t value)
{
    return value >> 56 == TAG_MARK;
}

/* Whether value == source + *offset, for an offset that a rule can hold. */
static bool is_based_on(unw_word_t value, uint32_t source, int64_t *offset)
{
    const int64_t limit = (int64_t)1 << (MT_RULE_OFFSET_BITS - 1);

    *offset = (int64_t)(value - tag(source));
    return *offset >= -limit && *offset < limit;
}

/* The address from which `value` was loaded, or 0. */
static unw_word_t origin(const struct machine *machine, unw_word_t value)
{
    for (uint32_t i = 0; i < machine->load_count; i++)
        if (value == tag(FIRST_LOAD + i))
            return machine->loaded_from[i];
    return 0;
}

static int access_mem(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                      void *argument)
{
    struct machine *machine = argument;

    (void)space;
    if (write || (address >> MT_ADDRESS_BITS && (!is_tag(address) || machine->load_count == LOADS)))
        return -UNW_EINVAL;
    if (is_tag(address)) {
        *value = tag(FIRST_LOAD + machine->load_count);
        machine->loaded_from[machine->load_count++] = address;
    } else {
        __builtin_memcpy(value, (const void *)address, sizeof *value);
    }
    return 0;
}

static int access_reg(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int write,
                      void *argument)
{
    const struct machine *machine = argument;

    (void)space;
    *value = number == MT_DWARF_PC ? machine->pc : tag((uint32_t)number);
    return write ? -UNW_EREADONLYREG : 0;
}

/* Never answers UNW_ENOINFO, on which libunwind would guess from the frame pointer. */
static int find_proc_info(unw_addr_space_t space, unw_word_t pc, unw_proc_info_t *info,
                          int need_unwind_info, void *argument)
{
    const struct mt_function *function = ((const struct machine *)argument)->function;
    unw_dyn_info_t table = {
        .start_ip = pc,
        .end_ip = pc + 1,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = { .segbase = (unw_word_t)function->table,
                   .table_data = (unw_word_t)function->entry,
                   .table_len = 2 * sizeof *function->entry / sizeof(unw_word_t) },
    };
    return search_unwind_table(space, pc, &table, info, need_unwind_info, argument) < 0
               ? -UNW_EINVAL
               : 0;
}

static void put_unwind_info(unw_addr_space_t space, unw_proc_info_t *info, void *argument)
{
    (void)space, (void)info, (void)argument;
}

static int get_dyn_info_list_addr(unw_addr_space_t space, unw_word_t *address, void *argument)
{
    (void)space, (void)argument;
    *address = 0;
    return -UNW_ENOINFO;
}

/*
 * What unw_create_addr_space makes: zeroes, which mean UNW_CACHE_NONE, and the accessors. That
 * function calls malloc, and the host's own malloc may be what called us.
 */
static unw_addr_space_t address_space(void)
{
    static _Alignas(MT_CACHE_LINE) char storage[ADDRESS_SPACE_BYTES] MT_SPARSE;
    unw_addr_space_t space = (unw_addr_space_t)(void *)storage;
    unw_accessors_t *accessors = unw_get_accessors(space);

    accessors->find_proc_info = find_proc_info;
    accessors->put_unwind_info = put_unwind_info;
    accessors->get_dyn_info_list_addr = get_dyn_info_list_addr;
    accessors->access_mem = access_mem;
    accessors->access_reg = access_reg;
    return space;
}

static union mt_rule rule_of(enum mt_rule_kind kind, int64_t offset, uint64_t fp_words)
{
    union mt_rule rule = { .word = (uint64_t)offset << (64 - MT_RULE_OFFSET_BITS) };

    rule.kind = kind & 7;
    rule.fp_words = fp_words & ((1U << MT_RULE_FP_WORDS_BITS) - 1);
    return rule;
}

/* The arguments are the caller's registers, as the step left them. */
static union mt_rule interpret(const struct machine *machine, unw_word_t cfa, unw_word_t pc,
                               unw_word_t fp)
{
    const unw_word_t fp_slot = origin(machine, fp);
    const uint64_t fp_words = fp_slot ? (cfa - fp_slot) / sizeof(uintptr_t) : 0;
    int64_t offset;

    if (origin(machine, cfa) == tag(MT_DWARF_SP) + MT_SIGNAL_SP &&
        origin(machine, pc) == tag(MT_DWARF_SP) + MT_SIGNAL_PC)
        return rule_of(MT_RULE_SIGNAL, 0, 0);
    if (origin(machine, pc) != (unw_word_t)mt_return_slot(cfa))
        return rule_of(MT_RULE_UNKNOWN, 0, 0);
    if (is_based_on(origin(machine, cfa), MT_DWARF_FP, &offset) && fp_slot == tag(MT_DWARF_FP))
        return rule_of(MT_RULE_REALIGNED, offset, 0);
    if (fp != tag(MT_DWARF_FP) && (fp_words == 0 || fp_words >> MT_RULE_FP_WORDS_BITS))
        return rule_of(MT_RULE_UNKNOWN, 0, 0);
    if (is_based_on(cfa, MT_DWARF_SP, &offset) && offset > 0)
        return rule_of(MT_RULE_SP, offset, fp_words);
    if (is_based_on(cfa, MT_DWARF_FP, &offset))
        return rule_of(MT_RULE_FP, offset, fp_words);
    return rule_of(MT_RULE_UNKNOWN, 0, 0);
}

static union mt_rule rule_after_step(const struct machine *machine, unw_cursor_t *cursor)
{
    unw_word_t cfa;
    unw_word_t pc;
    unw_word_t fp;

    if (unw_get_reg(cursor, MT_DWARF_SP, &cfa) < 0 || unw_get_reg(cursor, MT_DWARF_PC, &pc) < 0 ||
        unw_get_reg(cursor, MT_DWARF_FP, &fp) < 0)
        return rule_of(MT_RULE_UNKNOWN, 0, 0);
    return interpret(machine, cfa, pc, fp);
}

union mt_rule mt_machine_rule(const struct mt_function *function, uintptr_t pc)
{
    struct machine machine = { .pc = pc, .function = function };
    unw_cursor_t cursor;
    const int stepped =
        unw_init_remote(&cursor, address_space(), &machine) < 0 ? -1 : unw_step(&cursor);

    return stepped > 0 ? rule_after_step(&machine, &cursor)
                       : rule_of(stepped ? MT_RULE_UNKNOWN : MT_RULE_END, 0, 0);
}

static union mt_rule rule_of_state(void *state, uintptr_t pc)
{
    struct machine machine = { .pc = pc };
    unw_cursor_t cursor;

    return unw_init_remote(&cursor, address_space(), &machine) >= 0 &&
                   unw_apply_reg_state(&cursor, state) >= 0
               ? rule_after_step(&machine, &cursor)
               : rule_of(MT_RULE_UNKNOWN, 0, 0);
}

static int on_row(void *argument, void *state, size_t size, unw_word_t start, unw_word_t end)
{
    const struct wanted_rows *wanted = argument;

    (void)size;
    return end <= wanted->from ||
                   wanted->take((struct mt_row){ start, end, rule_of_state(state, start) })
               ? 0
               : -UNW_ESTOPUNWIND;
}

void mt_machine_rows(const struct mt_function *function, uintptr_t pc, uintptr_t from,
                     bool (*take)(struct mt_row))
{
    struct machine machine = { .pc = pc, .function = function };
    unw_cursor_t cursor;

    if (unw_init_remote(&cursor, address_space(), &machine) >= 0)
        unw_reg_states_iterate(&cursor, on_row, &(struct wanted_rows){ from, take });
}
