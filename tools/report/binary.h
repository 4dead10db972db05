/* Names the addresses of one module, from its symbol table and its debug information. */
#ifndef MT_REPORT_BINARY_H
#define MT_REPORT_BINARY_H

#include "tools/report/code.h"

struct mt_symbols {
    MT_LIST(struct mt_symbol) list;
};

/*
 * Appends at least one symbol, innermost first. The first call opens the module's files and sets
 * its state. A runtime module is only ever looked through, so its DWARF is not read.
 */
void mt_binary_describe(struct mt_module *module, const struct mt_search *search, uint64_t address,
                        struct mt_symbols *symbols);

const char *mt_demangled(const char *symbol);

#endif
