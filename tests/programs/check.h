/* For test programs: a failed check ends the process at once, without allocating. */
#ifndef TESTS_PROGRAMS_CHECK_H
#define TESTS_PROGRAMS_CHECK_H

#include <stdio.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))

/* A function that keeps its own frame and name, so that a test can look for it in a report. */
#define SITE __attribute__((noinline, used))

/* After a call, stops it becoming a jump, and stops `value` being optimised away. */
#define KEEP(value) __asm__ volatile("" : : "g"(value) : "memory")

__attribute__((noreturn)) static inline void check_failed(const char *file, int line,
                                                          const char *condition)
{
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    _exit(1);
}

#endif
