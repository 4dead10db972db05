#ifndef MT_PRELOAD_LOADER_H
#define MT_PRELOAD_LOADER_H

#include "libmtrack/base/compiler.h"

/* The loader frees a module's link map when it unloads it, whether or not dlclose was called. */
MT_SLOW void mt_loader_freed(const void *block);

#endif
