/* Everything that depends on the processor. A port adds one header and one source file here. */
#ifndef MT_ARCH_ARCH_H
#define MT_ARCH_ARCH_H

#if defined(__x86_64__)
#include "libmtrack/arch/x86_64.h"
#else
#error "mtrack supports x86-64 only"
#endif

#endif
