#ifndef MT_PRELOAD_FORK_H
#define MT_PRELOAD_FORK_H

void mt_fork_install(void);

#endif
