#include "libmtrack/dump/encoder.h"
#include "tests/unit/unit.h"

#include <errno.h>

static struct mt_encoder encoder;
static struct bytes file;
static struct mt_dump dump;
static uint64_t checksum;

static void begin(void)
{
    file.length = 0;
    mt_encoder_start(&encoder, append_to, &file);
    mt_encoder_row(&encoder, MT_TABLE_PROCESS,
                   &(struct mt_dump_process){ .pid = UINT64_MAX, .command = { "a\0b", 3 } });
}

static const char *parse(size_t length)
{
    mt_dump_free(&dump);
    return mt_dump_parse(&dump, file.at, length);
}

static const char *finish(void)
{
    EXPECT(mt_encoder_finish(&encoder) == 0);
    return parse(file.length);
}

TEST(rows_of_alternating_tables_survive_many_flushes)
{
    begin();
    for (uint64_t i = 0; i < 20000; i++) {
        mt_encoder_row(&encoder, MT_TABLE_FRAMES, &(struct mt_dump_frame){ 0, i << i % 50 });
        mt_encoder_row(&encoder, MT_TABLE_NODES, &(struct mt_dump_node){ (i + 1) / 2, i, 0 });
    }
    ck_assert_pstr_eq(finish(), NULL);
    EQUAL(dump.process->pid, UINT64_MAX);
    ck_assert_mem_eq(dump.process->command.bytes, "a\0b", 4);
    EQUAL(dump.nodes_count, 20000);
    for (uint64_t i = 0; i < 20000; i++)
        EXPECT(dump.frames[i].address == i << i % 50 && dump.nodes[i].parent == (i + 1) / 2);
}

TEST(a_long_text_is_cut)
{
    static const char LONG[3 * MT_TEXT_LIMIT];

    begin();
    mt_encoder_row(&encoder, MT_TABLE_LABELS, &(struct mt_dump_label){ { LONG, sizeof LONG } });
    ck_assert_pstr_eq(finish(), NULL);
    EQUAL(dump.labels->name.length, MT_TEXT_LIMIT);
}

TEST(the_sinks_error_is_returned)
{
    begin();
    file.length = sizeof file.at;
    ck_assert_int_eq(mt_encoder_finish(&encoder), ENOSPC);
}

TEST(every_cut_and_every_flipped_bit_is_refused)
{
    begin();
    ck_assert_pstr_eq(finish(), NULL);
    ck_assert_pstr_eq(parse(0), "the file is empty");
    for (size_t length = 1; length < file.length; length++)
        ck_assert_pstr_eq(parse(length), "the dump is cut off");
    ck_assert_pstr_eq(parse(file.length + 1), "the dump is damaged (bytes follow its end)");
    for (size_t bit = 0; bit < 8 * file.length; bit++) {
        file.at[bit / 8] ^= (uint8_t)(1 << bit % 8);
        EXPECT(parse(file.length));
        file.at[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
}

TEST(a_reference_to_nothing_is_refused)
{
    begin();
    mt_encoder_row(&encoder, MT_TABLE_ROWS, &(struct mt_dump_row){ .node = 1 });
    ck_assert_pstr_eq(finish(), "the dump is damaged (its tables do not fit together)");
}

#define RECORD(type, texts, body) add_record(type, texts, body, sizeof(body) - 1)
static void add_record(uint64_t type, uint64_t texts, const void *body, size_t length)
{
    const uint64_t head = type | texts << 16 | length << 32;
    const size_t start = file.length;

    append_to(&file, (const uint8_t *)&head, sizeof head);
    append_to(&file, body, length);
    checksum = mt_checksum(checksum, file.at + start, file.length - start);
}

TEST(unknown_records_columns_and_texts_are_skipped_and_missing_ones_are_empty)
{
    append_to(&file, (const uint8_t *)MT_DUMP_MAGIC "\1\0\0", 12);
    checksum = mt_checksum(0, file.at, file.length);
    RECORD(999, 7, "\xff\xff no rows at all");
    RECORD(MT_TABLE_PROCESS + 1, 1, "\4\52\3app");
    RECORD(MT_TABLE_GAPS + 1, 2, "\5\7\77\3old\3new\1\10\4next\0");
    add_record(MT_RECORD_END, 0, &checksum, sizeof checksum);

    ck_assert_pstr_eq(parse(file.length), NULL);
    EQUAL(dump.process->pid, 42);
    ck_assert_str_eq(dump.process->name.bytes, "app");
    ck_assert_str_eq(dump.process->command.bytes, "");
    EQUAL(dump.gaps_count, 2);
    EQUAL(gap(&dump, "old"), 7);
    EQUAL(gap(&dump, "next"), 8);
}
