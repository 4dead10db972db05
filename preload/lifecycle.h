#ifndef MT_PRELOAD_LIFECYCLE_H
#define MT_PRELOAD_LIFECYCLE_H

/* Registers the handlers for exit and fork. */
void mt_lifecycle_install(void);

#endif
