#ifndef MT_PRELOAD_EXIT_H
#define MT_PRELOAD_EXIT_H

void mt_exit_install(void);

#endif
