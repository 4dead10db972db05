/*
 * Functions, inlining and lines from DWARF. libdw's own scope search walks a whole unit for each
 * address, so a unit's scopes are indexed here once, when an address first falls in it.
 */
#ifndef MT_REPORT_DEBUGINFO_H
#define MT_REPORT_DEBUGINFO_H

#include "tools/report/binary.h"

#include <libelf.h>

struct mt_dwarf;

/* NULL if the file has no usable debug information. */
struct mt_dwarf *mt_dwarf_open(Elf *elf, const struct mt_search *search);

/*
 * Appends at least one symbol, innermost first. `symbol` is the symbol table's name for the
 * address, or NULL.
 */
void mt_dwarf_describe(struct mt_dwarf *dwarf, uint64_t address, const char *symbol,
                       struct mt_symbols *symbols);

#endif
