/* The life of the library's state: it starts once, and afresh in each forked child. */
#ifndef MT_PROCESS_H
#define MT_PROCESS_H

#include "libmtrack/base/compiler.h"
#include "libmtrack/dump/format.h"

/* What every dump of this image says about it. Under the lock. */
extern struct mt_dump_process mt_process;

void mt_process_start_locked(char *const *arguments, char *const *environment);

/* For pthread_atfork. These must be the innermost handlers. */
void mt_process_before_fork(void);
void mt_process_in_parent(void);
void mt_process_in_child(void);

#endif
