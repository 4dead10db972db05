/* Finding exported functions without dlsym, which may allocate and wipes a pending dlerror(). */
#ifndef MT_PRELOAD_DYNAMIC_H
#define MT_PRELOAD_DYNAMIC_H

#include <link.h>

/* The default version of a function that the module defines, or NULL. */
void *mt_dynamic_find(const struct link_map *module, const char *name);

/* The same as an entry of its symbol table. */
const ElfW(Sym) * mt_dynamic_symbol(const struct link_map *module, const char *name);

const struct link_map *mt_dynamic_self(void);

#endif
