/* Two passes over the records: one checks and counts, the other fills a single allocation. */
#include "libmtrack/dump/reader.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static const char CUT_OFF[] = "the dump is cut off";
static const char MALFORMED[] = "the dump is damaged (a record is malformed)";

enum {
    HEAD_BYTES = MT_DUMP_MAGIC_BYTES + sizeof(uint32_t),
};

struct cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool bad;
};

struct tables {
    size_t counts[MT_TABLE_COUNT];
    uint8_t *rows[MT_TABLE_COUNT]; /* NULL in the counting pass */
    size_t text_bytes;
    char *texts;
};

static uint64_t get_varint(struct cursor *in)
{
    uint64_t value = 0;

    for (uint32_t shift = 0; shift < 64 && in->at < in->end; shift += 7) {
        const uint8_t byte = *in->at++;

        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    in->bad = true;
    return 0;
}

static struct mt_text get_text(struct cursor *in, struct tables *tables)
{
    const uint64_t length = get_varint(in);
    char *copy = tables->texts ? tables->texts + tables->text_bytes : NULL;

    if (in->bad || length > (size_t)(in->end - in->at)) {
        in->bad = true;
        return (struct mt_text){ "", 0 };
    }
    if (copy)
        memcpy(copy, in->at, length);
    in->at += length;
    tables->text_bytes += length + 1;
    return (struct mt_text){ copy, length };
}

static void get_row(struct cursor *in, struct tables *tables, uint32_t table, uint32_t text_count)
{
    const struct mt_schema schema = mt_schemas[table];
    const size_t offset = tables->counts[table]++ * schema.row_bytes;
    uint64_t *numbers = tables->rows[table] ? (void *)(tables->rows[table] + offset) : NULL;

    for (uint64_t present = get_varint(in); present; present &= present - 1) {
        const uint32_t column = (uint32_t)__builtin_ctzll(present);
        const uint64_t value = get_varint(in);

        if (numbers && column < schema.numbers)
            numbers[column] = value;
    }
    for (uint32_t i = 0; (i < text_count || i < schema.texts) && !in->bad; i++) {
        const struct mt_text text =
            i < text_count ? get_text(in, tables) : (struct mt_text){ "", 0 };

        if (numbers && i < schema.texts)
            ((struct mt_text *)(void *)(numbers + schema.numbers))[i] = text;
    }
}

static const char *get_records(const uint8_t *bytes, size_t length, struct tables *tables)
{
    uint64_t checksum = mt_checksum(0, bytes, HEAD_BYTES);

    for (size_t at = HEAD_BYTES; length - at >= MT_RECORD_HEAD_BYTES;) {
        const uint8_t *record = bytes + at;
        uint64_t head;

        memcpy(&head, record, sizeof head);
        const uint32_t type = head & UINT16_MAX;
        const size_t size = MT_RECORD_HEAD_BYTES + (head >> 32);
        if (size > length - at)
            break;
        at += size;

        struct cursor in = { record + MT_RECORD_HEAD_BYTES, record + size, false };
        if (type == MT_RECORD_END) {
            if (head != (uint64_t)sizeof checksum << 32 ||
                memcmp(in.at, &checksum, sizeof checksum) != 0)
                return "the dump is damaged (its checksum is wrong)";
            return at == length ? NULL : "the dump is damaged (bytes follow its end)";
        }
        checksum = mt_checksum(checksum, record, size);
        while (type <= MT_TABLE_COUNT && in.at < in.end && !in.bad)
            get_row(&in, tables, type - 1, (head >> 16) & UINT16_MAX);
        if (in.bad)
            return MALFORMED;
    }
    return CUT_OFF;
}

static const char *check_head(const uint8_t *bytes, size_t length)
{
    uint32_t version;

    if (length == 0)
        return "the file is empty";
    if (memcmp(bytes, MT_DUMP_MAGIC, length < MT_DUMP_MAGIC_BYTES ? length : MT_DUMP_MAGIC_BYTES))
        return "not an mtrack dump";
    if (length < HEAD_BYTES)
        return CUT_OFF;
    memcpy(&version, bytes + MT_DUMP_MAGIC_BYTES, sizeof version);
    return version == MT_DUMP_VERSION ? NULL : "the dump's format version needs a newer mtrack";
}

static bool link_nodes(struct mt_dump *dump)
{
    for (size_t i = 0; i < dump->nodes_count; i++) {
        struct mt_dump_node *node = &dump->nodes[i];

        if (node->parent > i || node->frame > dump->frames_count || !node->parent != !node->frame)
            return false;
        if (node->parent)
            node->parent = i + 1 - node->parent;
    }
    return true;
}

static bool row_is_sound(const struct mt_dump *dump, const struct mt_dump_row *row)
{
    return row->node >= 1 && row->node <= dump->nodes_count &&
           row->category <= dump->categories_count && row->site <= dump->sites_count &&
           row->thread <= dump->threads_count &&
           (row->kind != MT_KIND_COPY || row->detail <= dump->labels_count);
}

static bool references_are_sound(const struct mt_dump *dump)
{
    bool sound = dump->process_count == 1;

    for (size_t i = 0; i < dump->frames_count; i++)
        sound &= dump->frames[i].module <= dump->modules_count;
    for (size_t i = 0; i < dump->rows_count; i++)
        sound &= row_is_sound(dump, &dump->rows[i]);
    for (size_t i = 0; i < dump->sizes_count; i++)
        sound &= dump->sizes[i].bucket < MT_SIZE_BUCKETS;
    for (size_t i = 0; i < dump->levels_count; i++)
        sound &= dump->levels[i].point <= dump->points_count &&
                 dump->levels[i].category <= dump->categories_count;
    for (size_t i = 0; i < dump->symbols_count; i++)
        sound &= dump->symbols[i].frame <= dump->frames_count;
    return sound;
}

const char *mt_dump_parse(struct mt_dump *dump, const uint8_t *bytes, size_t length)
{
    struct tables counted = { 0 };
    struct tables filled = { 0 };
    const char *error = check_head(bytes, length);

    *dump = (struct mt_dump){ 0 };
    if (!error)
        error = get_records(bytes, length, &counted);
    if (error)
        return error;

    size_t total = counted.text_bytes + 1;
    for (uint32_t table = 0; table < MT_TABLE_COUNT; table++)
        total += counted.counts[table] * mt_schemas[table].row_bytes;
    uint8_t *next = calloc(total, 1);
    if (!next)
        return "there is not enough memory to read the dump";
    dump->storage = next;
    for (uint32_t table = 0; table < MT_TABLE_COUNT; table++) {
        filled.rows[table] = next;
        next += counted.counts[table] * mt_schemas[table].row_bytes;
    }
    filled.texts = (char *)next;
    get_records(bytes, length, &filled);

#define X(id, field, type, texts)                                                                  \
    dump->field = (void *)filled.rows[MT_TABLE_##id];                                              \
    dump->field##_count = filled.counts[MT_TABLE_##id];
    MT_TABLES(X)
#undef X
    if (link_nodes(dump) && references_are_sound(dump))
        return NULL;
    mt_dump_free(dump);
    return "the dump is damaged (its tables do not fit together)";
}

void mt_dump_free(struct mt_dump *dump)
{
    free(dump->storage);
    *dump = (struct mt_dump){ 0 };
}
