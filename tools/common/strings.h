/*
 * Strings that last until exit. Equal strings are the same pointer, so they serve as keys. Every
 * result is valid UTF-8: a byte that is not, or a NUL, becomes the four characters \xNN.
 */
#ifndef MT_TOOLS_STRINGS_H
#define MT_TOOLS_STRINGS_H

#include <stddef.h>
#include <stdint.h>

const char *mt_string_of_bytes(const char *bytes, size_t length);

/* NULL for NULL. */
const char *mt_string(const char *text);

__attribute__((format(printf, 1, 2))) const char *mt_format(const char *format, ...);

/* With control characters written as \xNN too: one line that cannot steer a terminal. */
const char *mt_printable(const char *text);

/* The terminal columns that a printable string takes. */
size_t mt_columns(const char *text);

/* How many bytes of a printable string fit in `columns`. */
size_t mt_bytes_within(const char *text, size_t columns);

const char *mt_format_hex(const void *bytes, size_t length);
const char *mt_format_count(uint64_t count);      /* 1,234,567 */
const char *mt_format_bytes(uint64_t bytes);      /* 1.18 MiB */
const char *mt_format_time(uint64_t nanoseconds); /* 1.23 ms */

/* "1 file", "2 files" */
const char *mt_format_things(uint64_t count, const char *one, const char *many);

/* One printable line on stderr, after the tool's name. */
__attribute__((format(printf, 1, 2))) void mt_complain(const char *format, ...);

#endif
