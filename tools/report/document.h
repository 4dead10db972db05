/*
 * Headings, paragraphs and tables, laid out for a terminal or as Markdown. Any string may be
 * passed: it stays text, and on a terminal it is wrapped or shortened to fit.
 */
#ifndef MT_REPORT_DOCUMENT_H
#define MT_REPORT_DOCUMENT_H

#include "tools/common/containers.h"

#include <stdbool.h>
#include <stdio.h>

enum mt_column_kind {
    MT_COLUMN_NUMBER,
    MT_COLUMN_NAME,
    MT_COLUMN_ASIDE, /* text that is the first to give way */
};

struct mt_column {
    const char *title;
    enum mt_column_kind kind;
    size_t width; /* 0 if it is left out */
};

/* A line under a row of a table. */
struct mt_note {
    size_t cells_before;
    const char *name;
    const char *place;
    bool is_frame;
};

struct mt_document {
    FILE *out;
    bool is_markdown;
    bool has_colour;
    size_t width;
    bool has_text;
    MT_LIST(struct mt_column) columns;
    MT_LIST(const char *) cells;
    MT_LIST(struct mt_note) notes;
};

/* Takes the width and the use of colour from the stream and the environment. */
struct mt_document mt_document_on(FILE *out, bool is_markdown);

void mt_document_heading(struct mt_document *document, const char *text);

/* Sets what follows apart from what came before. */
void mt_document_break(struct mt_document *document);

void mt_document_paragraph(struct mt_document *document, const char *text);

/* Short items side by side, the first in bold if `is_title`. NULL items are left out. */
void mt_document_facts(struct mt_document *document, const char *const *items, size_t count,
                       bool is_title);

/* A table is its columns, then its cells row by row, then its end. An empty column is left out. */
void mt_document_column(struct mt_document *document, const char *title, enum mt_column_kind kind);
void mt_document_cell(struct mt_document *document, const char *text);
void mt_document_note(struct mt_document *document, const char *name, const char *place,
                      bool is_frame);
void mt_document_end_table(struct mt_document *document);

/* A function's name with <> in place of its template arguments. */
const char *mt_without_arguments(const char *name);

#endif
