/* Finding exported functions without dlsym, which may allocate and wipes a pending dlerror(). */
#ifndef MT_PRELOAD_DYNAMIC_H
#define MT_PRELOAD_DYNAMIC_H

#include <link.h>

/* The default version of a function that the module defines, or NULL. */
void *mt_dynamic_find(const struct link_map *module, const char *name);

const struct link_map *mt_dynamic_self(void);

/* Makes the loader pass over our own definitions. Each name ends in a NUL, and the list in another.
 */
void mt_dynamic_withdraw(const char *names);

#endif
