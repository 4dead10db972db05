/* For programs whose first argument names what they do. */
#ifndef TESTS_PROGRAMS_LIFECYCLE_SCENARIO_H
#define TESTS_PROGRAMS_LIFECYCLE_SCENARIO_H

#include "tests/programs/hosts/host.h"

#define ASKED(name) (strcmp(argv[1], name) == 0)

#endif
