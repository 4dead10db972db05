/*
 * Turns rows into the bytes of a dump. It allocates nothing and is async-signal-safe if the sink
 * is. Tables may come in any order, and rows of different tables may alternate.
 */
#ifndef MT_DUMP_ENCODER_H
#define MT_DUMP_ENCODER_H

#include "libmtrack/dump/format.h"

/* Takes all of the bytes and returns 0, or returns an errno value. */
typedef int mt_sink(void *context, const uint8_t *bytes, size_t length);

enum {
    MT_ENCODER_FLUSH_BYTES = 32768,
    MT_ENCODER_ROW_BYTES = 4 * MT_TEXT_LIMIT + 1024, /* no row is longer */
};

struct mt_encoder {
    mt_sink *sink;
    void *context;
    int error; /* the sink's first */
    enum mt_table table;
    uint64_t checksum;
    uint64_t nodes;
    size_t record; /* where the open record starts */
    size_t used;   /* == record while none is open */
    uint8_t buffer[MT_ENCODER_FLUSH_BYTES + MT_ENCODER_ROW_BYTES];
};

void mt_encoder_start(struct mt_encoder *encoder, mt_sink *sink, void *context);

/* `row` points to the table's struct. */
void mt_encoder_row(struct mt_encoder *encoder, enum mt_table table, const void *row);

/* Writes the end marker. Returns 0, or the sink's first error. */
int mt_encoder_finish(struct mt_encoder *encoder);

struct mt_text mt_text_of(const char *string);

#endif
