/* Each test runs in a process of its own, so it finds the library unstarted and may start it. */
#ifndef TESTS_UNIT_UNIT_H
#define TESTS_UNIT_UNIT_H

#include "libmtrack/base/compiler.h"
#include "libmtrack/base/lock.h"
#include "libmtrack/dump/reader.h"
#include "tests/programs/check.h"

#include <check.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define TEST(name)                                                                                 \
    static const TTest *name;                                                                      \
    __attribute__((constructor)) static void add_##name(void)                                      \
    {                                                                                              \
        add_test(name);                                                                            \
    }                                                                                              \
    START_TEST(name)
void add_test(const TTest *test);

/* For loops and threads: Check's own assertions write to a file even when they hold. */
#define EXPECT(condition) ((condition) ? (void)0 : (void)ck_abort_msg("%s", #condition))
#define EQUAL ck_assert_uint_eq

enum {
    KIB = 1 << 10,
    MIB = 1 << 20,
};

/* Starts the library with variables such as "MTRACK_DEPTH=4", and a clock that stands still. */
#define START(...) start_with((const char *const[]){ __VA_ARGS__, NULL })
void start_with(const char *const *environment);
void start(void);
void pass_ms(uint64_t ms);

/* Stand-ins for the wrappers. The library never touches a block, so addresses are made up. */
void allocate(uintptr_t address, uint64_t size);
void release(uintptr_t address);
void copy(uint64_t size);
/* The made-up address of a block of up to 64 KiB. */
uintptr_t place(uint64_t number);

/* Bytes in memory, and an mt_sink that adds to them. */
struct bytes {
    uint8_t at[8 * MIB];
    size_t length;
};
int append_to(void *bytes, const uint8_t *more, size_t length);

/* Writes a dump to memory and reads it back. It lasts until the next. */
const struct mt_dump *snapshot(void);
/* The sums of a dump's rows of one kind. */
struct mt_dump_row total(const struct mt_dump *dump, enum mt_kind kind);
const struct mt_dump_category *category(const struct mt_dump *dump, const char *name);
uint64_t gap(const struct mt_dump *dump, const char *name);

/* Runs body(0) to body(count - 1) at once, and waits for them. */
void run_threads(uint32_t count, void (*body)(uint32_t number));
/* A repeatable random number below `limit`. */
uint32_t draw(uint64_t *state, uint32_t limit);

#endif
