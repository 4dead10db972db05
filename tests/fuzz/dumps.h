/* What the fuzzer and the seeded test share: writing dumps in memory, and checking one. */
#ifndef TESTS_FUZZ_DUMPS_H
#define TESTS_FUZZ_DUMPS_H

#include <stdbool.h>

#include "libmtrack/dump/reader.h"

struct bytes {
    uint8_t *start; /* from malloc */
    size_t length;
};

/* A table of a dump, whatever its type. */
struct table {
    void *rows;
    size_t count;
};

struct table table_of(const struct mt_dump *dump, enum mt_table table);

struct bytes encode(const struct mt_dump *dump);

void check_equal(const struct mt_dump *first, const struct mt_dump *second);

/* Corrects the checksum of the first end marker, if the records lead to one. */
void mend_checksum(uint8_t *bytes, size_t length);

/*
 * Returns whether the bytes parse. Aborts if they do, and the dump breaks a promise of reader.h,
 * takes memory out of proportion, or changes on being written and read again.
 */
bool check_parse(const uint8_t *bytes, size_t length);

#endif
