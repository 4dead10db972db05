/* Building and reading short strings where stdio is out of bounds. */
#ifndef MT_BASE_TEXT_H
#define MT_BASE_TEXT_H

#include "libmtrack/base/compiler.h"

enum {
    MT_PATH_BYTES = 4096,
};

struct mt_digits {
    char text[24];
};

struct mt_digits mt_digits(uint64_t number);

/* Joins strings into an array. Returns false if they had to be cut. */
#define mt_join(array, ...)                                                                        \
    mt_join_list(array, sizeof(array), (const char *const[]){ __VA_ARGS__, NULL })
bool mt_join_list(char *out, size_t size, const char *const *pieces);

/* Writes "mtrack: ", the pieces and a newline to stderr, as one line. Needs the lock. */
#define mt_say_locked(...)                                                                         \
    mt_say_list_locked((const char *const[]){ "mtrack: ", __VA_ARGS__, NULL })
void mt_say_list_locked(const char *const *pieces);

/* Reads digits in base 10 or 16 and steps past them. Saturates. */
uint64_t mt_parse_number(const char **text, uint32_t base);

/* The value of a variable, or NULL. The host may have a getenv of its own. */
const char *mt_find_variable(char *const *environment, const char *name);

#endif
