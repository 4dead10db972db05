#ifndef MT_PRELOAD_ENVIRONMENT_H
#define MT_PRELOAD_ENVIRONMENT_H

/* Makes MTRACK_DIR and LD_PRELOAD absolute, so that children are followed wherever they start. */
void mt_environment_install(void);

#endif
