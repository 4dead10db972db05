/*
 * Reads a dump, for the tools. A dump that parses is safe to follow: there is one process row,
 * every reference is 0 or in range, a node has both a parent and a frame or neither, parents come
 * first, and every row has a node. Enum fields may hold values from a later release, and numbers
 * may be anything. Time and memory are linear in the input.
 */
#ifndef MT_DUMP_READER_H
#define MT_DUMP_READER_H

#include "libmtrack/dump/format.h"

struct mt_dump {
#define X(id, field, type, texts)                                                                  \
    struct type *field;                                                                            \
    size_t field##_count;
    MT_TABLES(X)
#undef X
    void *storage;
};

/*
 * Returns NULL, or why the bytes are no dump, as a static phrase to follow the file's name.
 * The dump does not point into `bytes`. After a failure there is nothing to free.
 */
const char *mt_dump_parse(struct mt_dump *dump, const uint8_t *bytes, size_t length);

void mt_dump_free(struct mt_dump *dump);

#endif
