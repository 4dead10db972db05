#include "tools/report/document.h"

#include "tools/common/strings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    PIPE_WIDTH = 100,
    NARROWEST = 40,
    GUTTER = 2,
    SHORT_NAME = 12,
    SHORT_ASIDE = 16,
    FRAME_INDENT = 8,
    MARKDOWN_CELL = 160,
};

static const char BOLD[] = "\033[1m";
static const char FAINT[] = "\033[2m";
static const char CYAN[] = "\033[36m";

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);

    return value && *value;
}

struct mt_document mt_document_on(FILE *out, bool is_markdown)
{
    const char *columns = getenv("COLUMNS");
    const char *terminal = getenv("TERM");
    struct winsize size = { 0 };
    size_t width = columns ? strtoul(columns, NULL, 10) : 0;

    if (!width)
        width =
            ioctl(fileno(out), TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : PIPE_WIDTH;
    return (struct mt_document){
        .out = out,
        .is_markdown = is_markdown,
        .has_colour = !is_markdown && isatty(fileno(out)) && !is_set("NO_COLOR") &&
                      !(terminal && strcmp(terminal, "dumb") == 0),
        .width = mt_larger(width, NARROWEST),
    };
}

const char *mt_without_arguments(const char *name)
{
    char *plain = mt_zeroed(strlen(name) + 1, 1);
    size_t length = 0;
    size_t depth = 0;

    for (const char *at = name; *at; at++) {
        /* The demangler writes "operator<< <char>". */
        const bool follows_word = length && (isalnum((unsigned char)at[-1]) || at[-1] == '_' ||
                                             (length > 1 && at[-1] == ' ' && at[-2] == '<'));
        const bool is_operator = length >= 8 && strncmp(plain + length - 8, "operator", 8) == 0;

        if (depth && *at == '>' && at[-1] != '-')
            depth--;
        if (!depth)
            plain[length++] = *at;
        if (*at == '<' && (depth || (follows_word && !is_operator)))
            depth++;
    }
    const char *result = depth ? name : mt_string(plain);
    free(plain);
    return result;
}

/* Both ends of a name say more than its middle. */
static const char *shortened(const char *text, size_t width)
{
    if (mt_columns(text) > width)
        text = mt_without_arguments(text);
    const size_t columns = mt_columns(text);
    if (columns <= width)
        return text;

    const size_t head = mt_bytes_within(text, width / 3);
    size_t tail = mt_bytes_within(text, columns - (width - 1 - width / 3));
    if (mt_columns(text + tail) > width - 1 - width / 3) /* a wide character was split */
        tail += mt_bytes_within(text + tail, 2);
    return mt_format("%.*s…%s", (int)head, text, text + tail);
}

/* An underscore between two letters means nothing to Markdown, and most names have one. */
static void put_markdown(FILE *out, const char *text)
{
    for (const char *at = text; *at; at++) {
        const bool in_word =
            at > text && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1]);

        if (strchr("<>&@", *at))
            (void)fputs(*at == '<'   ? "&lt;"
                        : *at == '>' ? "&gt;"
                        : *at == '&' ? "&amp;"
                                     : "@&#8203;",
                        out);
        else if (strchr("\\`*[]|~#!$", *at) || (*at == '_' && !in_word))
            (void)fprintf(out, "\\%c", *at);
        else
            (void)fputc(*at, out);
    }
}

/* `text` is printable. */
static void put(struct mt_document *document, const char *style, const char *text)
{
    const bool is_styled = style && document->has_colour && *text;

    document->has_text = true;
    if (document->is_markdown)
        put_markdown(document->out, text);
    else if (is_styled)
        (void)fprintf(document->out, "%s%s\033[0m", style, text);
    else
        (void)fputs(text, document->out);
}

static void raw(const struct mt_document *document, const char *text)
{
    (void)fputs(text, document->out);
}

static void pad(const struct mt_document *document, size_t columns)
{
    (void)fprintf(document->out, "%*s", (int)columns, "");
}

void mt_document_break(struct mt_document *document)
{
    if (document->has_text)
        raw(document, "\n");
}

void mt_document_heading(struct mt_document *document, const char *text)
{
    char *capitals = mt_must(strdup(text));

    for (char *at = capitals; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    mt_document_break(document);
    raw(document, document->is_markdown ? "#### " : "");
    put(document, BOLD,
        document->is_markdown ? mt_printable(text)
                              : shortened(mt_printable(capitals), document->width));
    raw(document, document->is_markdown ? "\n\n" : "\n");
    free(capitals);
}

void mt_document_paragraph(struct mt_document *document, const char *text)
{
    text = mt_printable(text);
    if (document->is_markdown) {
        raw(document, "- ");
        put(document, NULL, text);
        raw(document, "\n");
        return;
    }
    for (size_t indent = 0; *text; indent = GUTTER) {
        size_t length = mt_bytes_within(text, document->width - indent);
        const char *space = text[length] ? memrchr(text, ' ', length + 1) : NULL;

        if (space && space > text)
            length = (size_t)(space - text);
        pad(document, indent);
        put(document, NULL, mt_string_of_bytes(text, length));
        raw(document, "\n");
        text += length + (text[length] == ' ');
    }
}

void mt_document_facts(struct mt_document *document, const char *const *items, size_t count,
                       bool is_title)
{
    const char *between = document->is_markdown ? " · " : "   ";
    size_t used = 0;

    raw(document, !document->is_markdown ? "" : is_title ? "### " : "- ");
    for (size_t i = 0; i < count; i++) {
        if (!items[i])
            continue;
        const size_t room = is_title && i == 0 ? document->width * 3 / 5 : document->width;
        const char *text = shortened(mt_printable(items[i]), room);
        const size_t columns = mt_columns(text);
        const bool fits = document->is_markdown || used + 3 + columns <= document->width;

        if (used)
            raw(document, fits ? between : "\n");
        used = used && fits ? used + 3 + columns : columns;
        put(document, is_title && i == 0 ? BOLD : NULL, text);
    }
    raw(document, document->is_markdown && is_title ? "\n\n" : "\n");
}

void mt_document_column(struct mt_document *document, const char *title, enum mt_column_kind kind)
{
    MT_APPEND(document->columns, (struct mt_column){ title, kind, 0 });
}

void mt_document_cell(struct mt_document *document, const char *text)
{
    MT_APPEND(document->cells, mt_printable(text ? text : ""));
}

void mt_document_note(struct mt_document *document, const char *name, const char *place,
                      bool is_frame)
{
    MT_APPEND(document->notes, (struct mt_note){ document->cells.count, mt_printable(name),
                                                 mt_printable(place), is_frame });
}

/* Returns the table's width. With `brief`, names count without their template arguments. */
static size_t measure(struct mt_document *document, bool brief)
{
    size_t total = 0;

    for (size_t i = 0; i < document->columns.count; i++) {
        struct mt_column *column = &document->columns.at[i];

        column->width = 0;
        for (size_t at = i; at < document->cells.count; at += document->columns.count) {
            const char *text = document->cells.at[at];

            column->width = mt_larger(
                column->width,
                mt_columns(brief && strchr(text, '<') ? mt_without_arguments(text) : text));
        }
        if (column->width) {
            column->width = mt_larger(column->width, strlen(column->title));
            total += GUTTER + column->width;
        }
    }
    return total;
}

/* Takes a column from the widest text column that is above `floor`. */
static bool narrow(struct mt_document *document, enum mt_column_kind kind, size_t floor)
{
    struct mt_column *widest = NULL;

    for (size_t i = 0; i < document->columns.count; i++) {
        struct mt_column *column = &document->columns.at[i];

        if (column->kind == kind && column->width > (widest ? widest->width : floor))
            widest = column;
    }
    if (widest)
        widest->width--;
    return widest != NULL;
}

/* Leaves out the last column of a kind, but never the table's first. Returns the room gained. */
static size_t drop(struct mt_document *document, enum mt_column_kind kind)
{
    for (size_t i = document->columns.count; i-- > 1;) {
        const size_t width = document->columns.at[i].width;

        if (document->columns.at[i].kind == kind && width) {
            document->columns.at[i].width = 0;
            return GUTTER + width;
        }
    }
    return 0;
}

static void fit(struct mt_document *document)
{
    size_t total = measure(document, false);

    if (document->is_markdown || total <= document->width)
        return;
    total = measure(document, true);
    for (size_t gained = 1; total > document->width && gained; total -= gained) {
        gained = narrow(document, MT_COLUMN_ASIDE, 2 * SHORT_NAME) ||
                 narrow(document, MT_COLUMN_NAME, 3 * SHORT_NAME) ||
                 narrow(document, MT_COLUMN_ASIDE, SHORT_ASIDE) ||
                 narrow(document, MT_COLUMN_NAME, 2 * SHORT_NAME);
        if (!gained)
            gained = drop(document, MT_COLUMN_ASIDE);
        if (!gained)
            gained = narrow(document, MT_COLUMN_NAME, SHORT_NAME);
        if (!gained)
            gained = drop(document, MT_COLUMN_NUMBER);
    }
}

/* The titles if `cells` is NULL. */
static void put_row(struct mt_document *document, const char *const *cells)
{
    size_t owed = 0; /* spaces, written only if text follows */
    const char *name_style = CYAN;

    for (size_t i = 0; i < document->columns.count; i++) {
        const struct mt_column *column = &document->columns.at[i];
        const char *text = cells ? cells[i] : column->title;

        if (!column->width)
            continue;
        if (document->is_markdown) {
            raw(document, "| ");
            put(document, NULL, shortened(text, MARKDOWN_CELL));
            raw(document, " ");
            continue;
        }
        text = shortened(text, column->width);
        const size_t spare = mt_excess(column->width, mt_columns(text));
        const bool is_number = column->kind == MT_COLUMN_NUMBER;
        owed += GUTTER + (is_number ? spare : 0);
        if (*text) {
            pad(document, owed);
            owed = 0;
        }
        owed += is_number ? 0 : spare;
        if (cells && column->kind == MT_COLUMN_NAME) {
            put(document, name_style, text);
            name_style = NULL;
        } else {
            put(document, cells && is_number ? NULL : FAINT, text);
        }
    }
    raw(document, document->is_markdown ? "|\n" : "\n");
}

static void put_markdown_note(struct mt_document *document, const struct mt_note *note)
{
    const char **cells = mt_zeroed(document->columns.count, sizeof(const char *));
    const char *text = mt_format("%s%s  %s", note->is_frame ? "↳ " : "", note->name, note->place);

    for (size_t i = 0; i < document->columns.count; i++) {
        const bool takes_it = document->columns.at[i].kind == MT_COLUMN_NAME;

        cells[i] = takes_it ? text : "";
        if (takes_it)
            text = "";
    }
    put_row(document, cells);
    free((void *)cells);
}

static void put_note(struct mt_document *document, const struct mt_note *note)
{
    const size_t indent = note->is_frame ? FRAME_INDENT : FRAME_INDENT - GUTTER;
    const size_t room = document->width - indent;
    const char *place = shortened(note->place, room / 2);

    pad(document, indent);
    put(document, note->is_frame ? NULL : BOLD,
        shortened(note->name, room - (*place ? GUTTER + mt_columns(place) : 0)));
    pad(document, *place ? GUTTER : 0);
    put(document, FAINT, place);
    raw(document, "\n");
}

void mt_document_end_table(struct mt_document *document)
{
    size_t note = 0;

    fit(document);
    put_row(document, NULL);
    for (size_t i = 0; document->is_markdown && i < document->columns.count; i++)
        if (document->columns.at[i].width)
            raw(document, document->columns.at[i].kind == MT_COLUMN_NUMBER ? "| ---: " : "| --- ");
    raw(document, document->is_markdown ? "|\n" : "");
    for (size_t at = 0; at < document->cells.count;) {
        put_row(document, document->cells.at + at);
        at += document->columns.count;
        for (; note < document->notes.count && document->notes.at[note].cells_before == at; note++)
            (document->is_markdown ? put_markdown_note : put_note)(document,
                                                                   &document->notes.at[note]);
    }
    free(document->columns.at);
    free((void *)document->cells.at);
    free(document->notes.at);
    *document = (struct mt_document){ .out = document->out,
                                      .is_markdown = document->is_markdown,
                                      .has_colour = document->has_colour,
                                      .width = document->width,
                                      .has_text = true };
}
