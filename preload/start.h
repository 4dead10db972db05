/* Starting the library, and what it finds out about its host. */
#ifndef MT_PRELOAD_START_H
#define MT_PRELOAD_START_H

#include "libmtrack/count/entry.h"

#include <link.h>

extern void *__libc_stack_end; /* the loader's: where argc lies, with argv and envp after it */

/* Written by mt_start. Only `has_mallocx` may change later, when a plugin brings it. */
struct mt_host {
    struct mt_code_range loader;
    struct mt_code_range allocator_code;
    const struct link_map *allocator; /* NULL if malloc is libc's */
    bool has_mallocx;                 /* some module has jemalloc's own interface */
    bool has_own_malloc;              /* the program does, in front of ours */
};

extern struct mt_host mt_host MT_HIDDEN;

/* Makes recording possible. It calls nothing that allocates or takes a lock of libc's. */
void mt_start(void);
bool mt_has_started(void);

/* Does the rest, which an allocation must not set off: handlers for exit, fork and signals. */
void mt_install(void);

#endif
