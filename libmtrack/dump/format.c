#include "libmtrack/dump/format.h"

#include <assert.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "fixed-width fields are stored as is");

const struct mt_schema mt_schemas[MT_TABLE_COUNT] = {
#define X(id, field, type, texts)                                                                  \
    { sizeof(struct type),                                                                         \
      (sizeof(struct type) - (texts) * sizeof(struct mt_text)) / sizeof(uint64_t), (texts) },
    MT_TABLES(X)
#undef X
};

/* Each step is a bijection of `sum`, so a change within one word always shows. */
static uint64_t fold(uint64_t sum, uint64_t word)
{
    sum = (sum ^ word) * 0x9e3779b97f4a7c15U;
    return sum ^ (sum >> 32);
}

uint64_t mt_checksum(uint64_t sum, const uint8_t *bytes, size_t length)
{
    size_t at = 0;

    for (; at + sizeof(uint64_t) <= length; at += sizeof(uint64_t)) {
        uint64_t word;
        __builtin_memcpy(&word, bytes + at, sizeof word);
        sum = fold(sum, word);
    }
    for (; at < length; at++)
        sum = fold(sum, bytes[at]);
    return fold(sum, length);
}
