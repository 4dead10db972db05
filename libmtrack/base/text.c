#include "libmtrack/base/text.h"

#include "libmtrack/base/sys.h"

#include <string.h>
#include <unistd.h>

struct mt_digits mt_digits(uint64_t number)
{
    struct mt_digits digits = { { 0 } };
    size_t length = 1;

    for (uint64_t rest = number; rest >= 10; rest /= 10)
        length++;
    for (; length > 0; number /= 10)
        digits.text[--length] = (char)('0' + number % 10);
    return digits;
}

bool mt_join_list(char *out, size_t size, const char *const *pieces)
{
    size_t used = 0;

    for (; *pieces; pieces++)
        for (const char *at = *pieces; *at && used < size; at++)
            out[used++] = *at;
    out[MT_MIN(used, size - 1)] = '\0';
    return used < size;
}

void mt_say_list_locked(const char *const *pieces)
{
    char line[MT_PATH_BYTES + 256];
    size_t length = 0;

    mt_join_list(line, sizeof line, pieces);
    for (; line[length]; length++)
        if ((uint8_t)line[length] < ' ' || line[length] == 0x7f)
            line[length] = '?';
    line[length++] = '\n';
    mt_sys_write_all(STDERR_FILENO, line, length);
}

uint64_t mt_parse_number(const char **text, uint32_t base)
{
    static const char DIGITS[] = "0123456789abcdef";
    uint64_t number = 0;

    for (const char *digit; (digit = memchr(DIGITS, **text, base)); ++*text)
        if (__builtin_mul_overflow(number, base, &number) ||
            __builtin_add_overflow(number, (uint64_t)(digit - DIGITS), &number))
            number = UINT64_MAX;
    return number;
}

const char *mt_find_variable(char *const *environment, const char *name)
{
    const size_t length = strlen(name);

    for (; environment && *environment; environment++)
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
            return *environment + length + 1;
    return NULL;
}
