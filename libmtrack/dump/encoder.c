#include "libmtrack/dump/encoder.h"

#include "libmtrack/base/compiler.h"

#include <string.h>

/* Most values take one byte. For the rest, a branch on two or three would often be mispredicted. */
MT_INLINE uint8_t *put_varint(uint8_t *out, uint64_t value)
{
    if (value < 0x80) {
        *out = (uint8_t)value;
        return out + 1;
    }
    for (; mt_unlikely(value >> 21); value >>= 7)
        *out++ = (uint8_t)(value | 0x80);

    const uint32_t third = value >= 1 << 14;
    out[0] = (uint8_t)(value | 0x80);
    out[1] = (uint8_t)(value >> 7 | third << 7);
    out[2] = (uint8_t)(value >> 14);
    return out + 2 + third;
}

static void put_head(uint8_t *out, uint64_t type, uint64_t texts, uint64_t length)
{
    const uint64_t head = type | texts << 16 | length << 32;

    __builtin_memcpy(out, &head, sizeof head);
}

static void seal(struct mt_encoder *encoder)
{
    encoder->checksum = mt_checksum(encoder->checksum, encoder->buffer + encoder->record,
                                    encoder->used - encoder->record);
    encoder->record = encoder->used;
}

static void close_record(struct mt_encoder *encoder)
{
    if (encoder->used == encoder->record)
        return;
    put_head(encoder->buffer + encoder->record, encoder->table + 1U,
             mt_schemas[encoder->table].texts,
             encoder->used - encoder->record - MT_RECORD_HEAD_BYTES);
    seal(encoder);
}

static void flush(struct mt_encoder *encoder)
{
    if (!encoder->error)
        encoder->error = encoder->sink(encoder->context, encoder->buffer, encoder->used);
    encoder->record = encoder->used = 0;
}

void mt_encoder_start(struct mt_encoder *encoder, mt_sink *sink, void *context)
{
    const uint32_t version = MT_DUMP_VERSION;

    memset(encoder, 0, offsetof(struct mt_encoder, buffer));
    encoder->sink = sink;
    encoder->context = context;
    memcpy(encoder->buffer, MT_DUMP_MAGIC, MT_DUMP_MAGIC_BYTES);
    memcpy(encoder->buffer + MT_DUMP_MAGIC_BYTES, &version, sizeof version);
    encoder->used = MT_DUMP_MAGIC_BYTES + sizeof version;
    seal(encoder);
}

MT_INLINE uint8_t *put_numbers(uint8_t *out, const uint64_t *numbers, uint32_t count)
{
    uint64_t present = 0;

#pragma GCC unroll 32
    for (uint32_t i = count; i-- > 0;)
        present += present + (numbers[i] != 0);
    out = put_varint(out, present);
#pragma GCC unroll 32
    for (uint32_t i = 0; i < count; i++)
        if (numbers[i])
            out = put_varint(out, numbers[i]);
    return out;
}

MT_APART static void open_record(struct mt_encoder *encoder, enum mt_table table)
{
    close_record(encoder);
    if (encoder->used >= MT_ENCODER_FLUSH_BYTES)
        flush(encoder);
    encoder->used += MT_RECORD_HEAD_BYTES;
    encoder->table = table;
}

/* Returns where the row goes. */
MT_INLINE uint8_t *open_row(struct mt_encoder *encoder, enum mt_table table)
{
    if (mt_unlikely(table != encoder->table || encoder->used >= MT_ENCODER_FLUSH_BYTES ||
                    encoder->used == encoder->record))
        open_record(encoder, table);
    return encoder->buffer + encoder->used;
}

MT_APART static void put_node(struct mt_encoder *encoder, const struct mt_dump_node *node)
{
    uint8_t *out = open_row(encoder, MT_TABLE_NODES);
    const uint64_t self = ++encoder->nodes;
    const uint64_t numbers[] = { node->parent ? self - node->parent : 0, node->frame, node->cut };
    const uint8_t *end = put_numbers(out, numbers, MT_LENGTH(numbers));

    encoder->used = (size_t)(end - encoder->buffer);
}

MT_APART static void put_row(struct mt_encoder *encoder, enum mt_table table, const void *row)
{
    const struct mt_schema schema = mt_schemas[table];
    const struct mt_text *texts = (const void *)((const uint64_t *)row + schema.numbers);

    uint8_t *out = open_row(encoder, table);
    out = table == MT_TABLE_ROWS
              ? put_numbers(out, row, sizeof(struct mt_dump_row) / sizeof(uint64_t))
              : put_numbers(out, row, schema.numbers);
    for (uint32_t i = 0; i < schema.texts; i++) {
        const size_t length = MT_MIN(texts[i].length, MT_TEXT_LIMIT);

        out = put_varint(out, length);
        if (length)
            memcpy(out, texts[i].bytes, length);
        out += length;
    }
    encoder->used = (size_t)(out - encoder->buffer);
}

void mt_encoder_row(struct mt_encoder *encoder, enum mt_table table, const void *row)
{
    if (table == MT_TABLE_NODES)
        put_node(encoder, row);
    else
        put_row(encoder, table, row);
}

int mt_encoder_finish(struct mt_encoder *encoder)
{
    close_record(encoder);
    uint8_t *out = encoder->buffer + encoder->used;
    put_head(out, MT_RECORD_END, 0, sizeof encoder->checksum);
    memcpy(out + MT_RECORD_HEAD_BYTES, &encoder->checksum, sizeof encoder->checksum);
    encoder->used += MT_RECORD_HEAD_BYTES + sizeof encoder->checksum;
    flush(encoder);
    return encoder->error;
}

struct mt_text mt_text_of(const char *string)
{
    return (struct mt_text){ string, string ? strlen(string) : 0 };
}
