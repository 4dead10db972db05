#include "tests/fuzz/dumps.h"

#include <assert.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "libmtrack/dump/encoder.h"

enum {
    HEAD_BYTES = MT_DUMP_MAGIC_BYTES + sizeof(uint32_t),
    /* At worst, each byte is an empty row of the widest table and its empty texts. */
    MOST_GROWTH = sizeof(struct mt_dump_process) + 4,
};

struct table table_of(const struct mt_dump *dump, enum mt_table table)
{
    const struct table tables[] = {
#define X(id, field, type, texts) { dump->field, dump->field##_count },
        MT_TABLES(X)
#undef X
    };

    return tables[table];
}

static const uint64_t *row_of(const struct mt_dump *dump, enum mt_table table, size_t index)
{
    return (const uint64_t *)table_of(dump, table).rows +
           index * mt_schemas[table].row_bytes / sizeof(uint64_t);
}

static int append(void *context, const uint8_t *bytes, size_t length)
{
    struct bytes *out = context;
    uint8_t *longer = realloc(out->start, out->length + length);

    assert(longer);
    memcpy(longer + out->length, bytes, length);
    *out = (struct bytes){ longer, out->length + length };
    return 0;
}

struct bytes encode(const struct mt_dump *dump)
{
    static struct mt_encoder encoder;
    struct bytes out = { NULL, 0 };

    mt_encoder_start(&encoder, append, &out);
    for (enum mt_table table = 0; table < MT_TABLE_COUNT; table++)
        for (size_t i = 0, count = table_of(dump, table).count; i < count; i++)
            mt_encoder_row(&encoder, table, row_of(dump, table, i));
    const int error = mt_encoder_finish(&encoder);
    assert(error == 0);
    return out;
}

static void check_rows_equal(struct mt_schema schema, const uint64_t *first, const uint64_t *second)
{
    const struct mt_text *written = (const void *)(first + schema.numbers);
    const struct mt_text *read = (const void *)(second + schema.numbers);

    assert(memcmp(first, second, schema.numbers * sizeof *first) == 0);
    for (uint32_t i = 0; i < schema.texts; i++) {
        const size_t kept = written[i].length < MT_TEXT_LIMIT ? written[i].length : MT_TEXT_LIMIT;

        assert(read[i].length == kept && read[i].bytes[kept] == '\0');
        assert(memcmp(written[i].bytes, read[i].bytes, kept) == 0);
    }
}

void check_equal(const struct mt_dump *first, const struct mt_dump *second)
{
    for (enum mt_table table = 0; table < MT_TABLE_COUNT; table++) {
        const size_t count = table_of(first, table).count;

        assert(count == table_of(second, table).count);
        for (size_t i = 0; i < count; i++)
            check_rows_equal(mt_schemas[table], row_of(first, table, i), row_of(second, table, i));
    }
}

void mend_checksum(uint8_t *bytes, size_t length)
{
    if (length < HEAD_BYTES)
        return;
    uint64_t sum = mt_checksum(0, bytes, HEAD_BYTES);

    for (size_t at = HEAD_BYTES; length - at >= MT_RECORD_HEAD_BYTES + sizeof sum;) {
        uint64_t head;

        memcpy(&head, bytes + at, sizeof head);
        const size_t size = MT_RECORD_HEAD_BYTES + (head >> 32);
        if ((head & UINT16_MAX) == MT_RECORD_END) {
            memcpy(bytes + at + MT_RECORD_HEAD_BYTES, &sum, sizeof sum);
            return;
        }
        if (size > length - at)
            return;
        sum = mt_checksum(sum, bytes + at, size);
        at += size;
    }
}

static void check_references(const struct mt_dump *dump)
{
    assert(dump->process_count == 1);
    for (size_t i = 0; i < dump->frames_count; i++)
        assert(dump->frames[i].module <= dump->modules_count);
    for (size_t i = 0; i < dump->nodes_count; i++) {
        const struct mt_dump_node *node = &dump->nodes[i];

        assert(node->parent <= i && node->frame <= dump->frames_count);
        assert((node->parent == 0) == (node->frame == 0));
    }
    for (size_t i = 0; i < dump->rows_count; i++) {
        const struct mt_dump_row *row = &dump->rows[i];

        assert(row->node > 0 && row->node <= dump->nodes_count && row->site <= dump->sites_count);
        assert(row->category <= dump->categories_count && row->thread <= dump->threads_count);
        assert(row->kind != MT_KIND_COPY || row->detail <= dump->labels_count);
    }
    for (size_t i = 0; i < dump->levels_count; i++) {
        assert(dump->levels[i].point <= dump->points_count);
        assert(dump->levels[i].category <= dump->categories_count);
    }
    for (size_t i = 0; i < dump->symbols_count; i++)
        assert(dump->symbols[i].frame <= dump->frames_count);
}

bool check_parse(const uint8_t *bytes, size_t length)
{
    struct mt_dump dump, again;

    if (mt_dump_parse(&dump, bytes, length))
        return false;
    assert(malloc_usable_size(dump.storage) <= length * MOST_GROWTH);
    check_references(&dump);

    const struct bytes written = encode(&dump);
    const char *error = mt_dump_parse(&again, written.start, written.length);
    assert(!error);
    check_equal(&dump, &again);
    free(written.start);
    mt_dump_free(&again);
    mt_dump_free(&dump);
    return true;
}
