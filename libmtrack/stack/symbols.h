/* A module's function symbols by address, from the symbol table in its file. No DWARF. */
#ifndef MT_STACK_SYMBOLS_H
#define MT_STACK_SYMBOLS_H

#include "libmtrack/base/memory.h"

#include <link.h>

struct mt_symbols {
    bool tried;
    void *mapping; /* the part of the file that holds the table and its names */
    size_t mapping_bytes;
    const ElfW(Sym) * table;
    const char *names;
    size_t names_bytes;
    uint64_t longest;       /* the largest function's size */
    uint32_t bucket_mask;   /* `index` holds the buckets' first symbols, then each symbol's next */
    struct mt_vector index; /* uint32_t */
};

/* Fails if the file does not start as the loaded image does; NULL leaves out that check. */
bool mt_symbols_open_locked(struct mt_symbols *symbols, const char *path, const ElfW(Ehdr) * image);
void mt_symbols_close_locked(struct mt_symbols *symbols);

/* The name of the function whose extent holds `address`, or NULL. */
const char *mt_symbols_find(const struct mt_symbols *symbols, uint64_t address);

#endif
