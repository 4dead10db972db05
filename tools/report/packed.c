/*
 * --format packed: the dumps again, one after another, with the names of their frames. A frame is
 * named only in the first dump that has it. Each dump but the last says that another follows, so
 * that a file which is cut off between two dumps is not taken for whole.
 */
#include "libmtrack/dump/encoder.h"
#include "tools/report/inputs.h"
#include "tools/report/progress.h"
#include "tools/report/report.h"

#include <errno.h>
#include <stdlib.h>

static int write_bytes(void *out, const uint8_t *bytes, size_t length)
{
    return fwrite(bytes, 1, length, out) == length ? 0 : errno;
}

static void put_symbols(struct mt_encoder *encoder, struct mt_code_map *code,
                        const struct mt_dump *dump, struct mt_index *named)
{
    uint32_t *frames = mt_code_add_frames(code, dump, MT_SIDE_NOW);

    for (size_t i = 0; i < dump->frames_count; i++) {
        const size_t known = named->count;

        if (frames[i] == MT_NO_FRAME || MT_NUMBER(named, frames[i]) < known)
            continue;
        const struct mt_frame *frame = mt_frame_named(code, frames[i]);
        for (uint32_t j = 0; j < frame->symbol_count; j++) {
            const struct mt_symbol *symbol = &frame->symbols[j];

            mt_encoder_row(encoder, MT_TABLE_SYMBOLS,
                           &(const struct mt_dump_symbol){ i + 1, symbol->line,
                                                           mt_text_of(symbol->function),
                                                           mt_text_of(symbol->file) });
        }
    }
    free(frames);
}

static void put_tables(struct mt_encoder *encoder, const struct mt_dump *dump)
{
#define X(id, field, type, texts)                                                                  \
    for (size_t i = 0; i < dump->field##_count && MT_TABLE_##id != MT_TABLE_SYMBOLS; i++)          \
        mt_encoder_row(encoder, MT_TABLE_##id, &dump->field[i]);
    MT_TABLES(X)
#undef X
}

void mt_write_packed(struct mt_report *report, FILE *out)
{
    static struct mt_encoder encoder;
    struct mt_inputs *inputs = &report->inputs[MT_SIDE_NOW];
    struct mt_index named = { 0 };

    for (size_t i = 0; i < inputs->dumps.count; i++) {
        const struct mt_dump *dump = mt_input_open(&inputs->dumps.at[i]);

        if (!dump)
            exit(MT_STATUS_BAD_INPUT);
        mt_progress("packing dumps", i, inputs->dumps.count);
        mt_encoder_start(&encoder, write_bytes, out);
        put_tables(&encoder, dump);
        put_symbols(&encoder, report->code, dump, &named);
        if (i + 1 < inputs->dumps.count)
            mt_encoder_row(&encoder, MT_TABLE_SYMBOLS,
                           &(const struct mt_dump_symbol){ .function = mt_text_of(MT_CONTINUED) });
        (void)mt_encoder_finish(&encoder); /* the stream remembers an error */
        mt_input_close(&inputs->dumps.at[i]);
    }
    mt_index_free(&named);
}
