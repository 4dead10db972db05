/*
 * damage SEED COUNT FOLDER [DUMP]
 *
 * Writes COUNT dumps that parse into FOLDER: random ones, or damaged forms of DUMP. On the way it
 * checks that each random dump reads back equal, and that plain damage to it is always noticed.
 */
#include <assert.h>
#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/dumps.h"

static char noise[MT_TEXT_LIMIT + 100];

static uint64_t below(uint64_t limit)
{
    return (uint64_t)lrand48() % limit;
}

/* Mostly small, so that enum fields are often valid; otherwise of any width, or at a limit. */
static uint64_t any_number(void)
{
    const uint64_t bits = (uint64_t)mrand48() << 32 ^ (uint64_t)mrand48();
    const uint64_t choices[] = { 0, below(4), below(8), bits >> below(64), UINT64_MAX >> below(2) };

    return choices[below(sizeof choices / sizeof *choices)];
}

static void *random_rows(enum mt_table table, size_t count)
{
    const struct mt_schema schema = mt_schemas[table];
    uint64_t *rows = calloc(count + 1, schema.row_bytes);

    assert(rows);
    for (size_t i = 0; i < count; i++) {
        uint64_t *numbers = rows + i * schema.row_bytes / sizeof *rows;
        struct mt_text *texts = (void *)(numbers + schema.numbers);

        for (uint32_t n = 0; n < schema.numbers; n++)
            numbers[n] = any_number();
        for (uint32_t n = 0; n < schema.texts; n++)
            texts[n] =
                (struct mt_text){ noise + below(50), below(200) ? below(12) : sizeof noise - 50 };
    }
    return rows;
}

static void make_references_valid(struct mt_dump *dump)
{
    for (size_t i = 0; i < dump->frames_count; i++)
        dump->frames[i].module = below(dump->modules_count + 1);
    for (size_t i = 0; i < dump->nodes_count; i++) {
        dump->nodes[i].parent = below(i + 1);
        dump->nodes[i].frame = dump->nodes[i].parent ? 1 + below(dump->frames_count) : 0;
    }
    for (size_t i = 0; i < dump->rows_count; i++) {
        dump->rows[i].node = 1 + below(dump->nodes_count);
        dump->rows[i].category = below(dump->categories_count + 1);
        dump->rows[i].site = below(dump->sites_count + 1);
        dump->rows[i].thread = below(dump->threads_count + 1);
        if (dump->rows[i].kind == MT_KIND_COPY)
            dump->rows[i].detail = below(dump->labels_count + 1);
    }
    for (size_t i = 0; i < dump->sizes_count; i++)
        dump->sizes[i].bucket = below(MT_SIZE_BUCKETS);
    for (size_t i = 0; i < dump->levels_count; i++) {
        dump->levels[i].point = below(dump->points_count + 1);
        dump->levels[i].category = below(dump->categories_count + 1);
    }
    for (size_t i = 0; i < dump->symbols_count; i++)
        dump->symbols[i].frame = below(dump->frames_count + 1);
}

static size_t random_count(enum mt_table table, size_t most)
{
    const bool needed = table == MT_TABLE_FRAMES || table == MT_TABLE_NODES;

    return table == MT_TABLE_PROCESS ? 1 : needed + below(most);
}

static struct bytes random_dump(void)
{
    const size_t most = below(25) ? 8 : 2000;
    struct mt_dump dump, read;

#define X(id, field, type, texts)                                                                  \
    dump.field##_count = random_count(MT_TABLE_##id, most);                                        \
    dump.field = random_rows(MT_TABLE_##id, dump.field##_count);
    MT_TABLES(X)
#undef X
    make_references_valid(&dump);

    const struct bytes written = encode(&dump);
    const char *error = mt_dump_parse(&read, written.start, written.length);
    assert(!error);
    check_equal(&dump, &read);
    mt_dump_free(&read);
    for (enum mt_table table = 0; table < MT_TABLE_COUNT; table++)
        free(table_of(&dump, table).rows);
    return written;
}

/* In a block of its own, so that a read past the end is caught. */
static struct bytes copy_of(struct bytes file, size_t length)
{
    uint8_t *start = malloc(length);

    assert(start);
    return (struct bytes){ memcpy(start, file.start, length), length };
}

static void check_damage_is_noticed(struct bytes file)
{
    for (int round = 0; round < 20; round++) {
        const bool cut = round % 2;
        const struct bytes damaged = copy_of(file, cut ? 1 + below(file.length - 1) : file.length);

        if (!cut)
            damaged.start[below(file.length)] ^= (uint8_t)(1 + below(255));
        const bool parses = check_parse(damaged.start, damaged.length);
        assert(!parses);
        free(damaged.start);
    }
}

static struct bytes damaged_but_parsing(struct bytes file)
{
    for (;;) {
        const struct bytes damaged = copy_of(file, file.length);

        for (uint64_t left = 1 + below(8); left > 0; left--)
            damaged.start[below(file.length)] ^= (uint8_t)(1 + below(below(4) ? 127 : 255));
        mend_checksum(damaged.start, damaged.length);
        if (check_parse(damaged.start, damaged.length))
            return damaged;
        free(damaged.start);
    }
}

static struct bytes load(const char *path)
{
    static uint8_t contents[1 << 20];
    FILE *file = fopen(path, "rb");

    if (!file)
        err(2, "%s", path);
    const struct bytes loaded = { contents, fread(contents, 1, sizeof contents, file) };
    fclose(file);
    if (!check_parse(loaded.start, loaded.length))
        errx(2, "%s is not a dump of at most 1 MiB", path);
    return loaded;
}

static void save(const char *folder, long number, struct bytes dump)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/damaged.1.%ld" MT_DUMP_SUFFIX, folder, number);
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(dump.start, 1, dump.length, file) != dump.length || fclose(file) != 0)
        err(2, "%s", path);
}

int main(int argc, char **argv)
{
    if (argc != 4 && argc != 5)
        errx(2, "usage: damage SEED COUNT FOLDER [DUMP]");
    srand48(strtol(argv[1], NULL, 10));
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (char)below(256);
    for (long number = strtol(argv[2], NULL, 10); number > 0; number--) {
        const struct bytes dump = argc == 5 ? damaged_but_parsing(load(argv[4])) : random_dump();

        check_damage_is_noticed(dump);
        free(damaged_but_parsing(dump).start);
        save(argv[3], number, dump);
        free(dump.start);
    }
    return 0;
}
