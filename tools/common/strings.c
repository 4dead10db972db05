#include "tools/common/strings.h"

#include "tools/common/containers.h"

#include <errno.h>
#include <inttypes.h>
#include <libiberty/hashtab.h>
#include <locale.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

/* Names are UTF-8 whatever the user's locale is. */
__attribute__((constructor)) static void use_utf8(void)
{
    (void)setlocale(LC_CTYPE, "C.UTF-8");
}

/* The length of the character at `bytes`, or 0 if it is a NUL or not UTF-8. */
static size_t decode(const char *bytes, size_t length, wchar_t *character)
{
    mbstate_t state = { 0 };

    *character = (unsigned char)*bytes;
    if (*character < 0x80)
        return *character != 0;
    const size_t size = mbrtowc(character, bytes, length, &state);
    return size <= 4 && *character <= 0x10ffff ? size : 0;
}

static bool is_printable(wchar_t c)
{
    const bool reorders = (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);

    return (c >= ' ' && c < 0x7f) || (wcwidth(c) >= 0 && !reorders);
}

static int are_equal(const void *a, const void *b)
{
    return strcmp(a, b) == 0;
}

static const char *intern(const char *bytes, size_t length, bool printable)
{
    static htab_t strings;
    static MT_LIST(char) clean;

    if (!strings)
        strings = htab_create_alloc(4096, htab_hash_string, are_equal, NULL, mt_zeroed, free);
    while (clean.capacity <= 4 * length)
        clean.at = mt_grow(clean.at, &clean.capacity, 1);

    char *out = clean.at;
    for (size_t at = 0; at < length;) {
        wchar_t character;
        size_t size = decode(bytes + at, length - at, &character);

        if (!size || (printable && !is_printable(character)))
            out += snprintf(out, sizeof "\\xNN", "\\x%02x", (unsigned char)bytes[at++]);
        else
            while (size--)
                *out++ = bytes[at++];
    }
    *out = '\0';

    void **slot = htab_find_slot(strings, clean.at, INSERT);
    if (!*slot)
        *slot = mt_must(strdup(clean.at));
    return *slot;
}

const char *mt_string_of_bytes(const char *bytes, size_t length)
{
    return intern(bytes, length, false);
}

const char *mt_string(const char *text)
{
    return text ? intern(text, strlen(text), false) : NULL;
}

const char *mt_printable(const char *text)
{
    return intern(text, strlen(text), true);
}

__attribute__((format(printf, 1, 0))) static const char *format_list(const char *format,
                                                                     va_list arguments)
{
    char *text = NULL;
    const int length = vasprintf(&text, format, arguments);
    const char *string = mt_string_of_bytes(mt_must(length < 0 ? NULL : text), (size_t)length);
    free(text);
    return string;
}

const char *mt_format(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const char *string = format_list(format, arguments);
    va_end(arguments);
    return string;
}

void mt_complain(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const char *message = mt_printable(format_list(format, arguments));
    va_end(arguments);
    (void)fprintf(stderr, "%s: %s\n", program_invocation_short_name, message);
}

/* Returns the bytes that fit in `*columns`, and lowers that to the columns that they take. */
static size_t measure(const char *text, size_t *columns)
{
    const size_t length = strlen(text);
    size_t used = 0;
    size_t at = 0;

    while (at < length) {
        wchar_t character;
        const size_t size = decode(text + at, length - at, &character);
        const size_t width = size > 1 ? (size_t)abs(wcwidth(character)) : 1;

        if (used + width > *columns)
            break;
        used += width;
        at += size ? size : 1;
    }
    *columns = used;
    return at;
}

size_t mt_columns(const char *text)
{
    size_t columns = SIZE_MAX;

    measure(text, &columns);
    return columns;
}

size_t mt_bytes_within(const char *text, size_t columns)
{
    return measure(text, &columns);
}

const char *mt_format_hex(const void *bytes, size_t length)
{
    char *text = mt_zeroed(2 * length + 1, 1);

    for (size_t i = 0; i < 2 * length; i++)
        text[i] = "0123456789abcdef"[((const uint8_t *)bytes)[i / 2] >> (i % 2 ? 0 : 4) & 15];
    const char *string = mt_string(text);
    free(text);
    return string;
}

const char *mt_format_count(uint64_t count)
{
    char text[32] = "";
    char *at = text + sizeof text;

    *--at = '\0';
    for (uint32_t digits = 0; count || !digits; count /= 10, digits++) {
        if (digits && digits % 3 == 0)
            *--at = ',';
        *--at = (char)('0' + count % 10);
    }
    return mt_string(at);
}

const char *mt_format_things(uint64_t count, const char *one, const char *many)
{
    return mt_format("%s %s", mt_format_count(count), count == 1 ? one : many);
}

/* Three significant digits, in the first unit that needs no more. */
static const char *scaled(uint64_t value, double step, const char *const *units)
{
    double amount = (double)value;

    if (amount < step)
        return mt_format("%" PRIu64 " %s", value, *units);
    for (; amount >= step - 0.5 && units[1]; units++)
        amount /= step;
    return mt_format("%.*f %s", (amount < 9.995) + (amount < 99.95), amount, *units);
}

const char *mt_format_bytes(uint64_t bytes)
{
    static const char *const UNITS[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB", NULL };

    return scaled(bytes, 1024, UNITS);
}

const char *mt_format_time(uint64_t nanoseconds)
{
    static const char *const UNITS[] = { "ns", "us", "ms", "s", NULL };

    return scaled(nanoseconds, 1000, UNITS);
}
