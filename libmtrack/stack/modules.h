/*
 * Every module that a stack has passed through. A module is a file, known by path and build id: it
 * keeps its id and its record when it is unloaded, and when it comes back at another address.
 */
#ifndef MT_STACK_MODULES_H
#define MT_STACK_MODULES_H

#include "libmtrack/dump/format.h"
#include "libmtrack/stack/symbols.h"

#include <dlfcn.h>
#include <link.h>

struct mt_module {
    struct mt_module *next; /* in order of id */
    uint32_t id;            /* from 1 */
    uint16_t category;      /* the one named after its file; 0 until it is needed */
    bool runtime;           /* none of its code is the program's own */
    struct mt_dump_module record;
    /* While it is loaded: */
    const struct link_map *map;
    uintptr_t inside;          /* some address of its code */
    const ElfW(Ehdr) * header; /* NULL if it is not mapped */
    struct mt_symbols symbols;
};

extern struct mt_module *mt_modules; /* under the lock */

/* The module that _dl_find_object found at `address`, or NULL without memory. */
struct mt_module *mt_modules_find_locked(const struct dl_find_object *object, uintptr_t address);

/* The symbol around `offset`, an address as the file numbers it, or NULL. */
const char *mt_modules_symbol_locked(struct mt_module *module, uint64_t offset);

/* Whether the loader, in freeing `block`, has unloaded a known module. Needs no lock. */
bool mt_modules_is_link_map(const void *block);

/* Notes which modules are gone, and returns whether any is. `freed` may be NULL. */
bool mt_modules_sweep_locked(const struct link_map *freed);

#endif
