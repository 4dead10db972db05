/*
 * The dumps that the paths on the command line lead to. A file may hold several dumps, one after
 * another. All are checked first, and then read again one at a time, so that memory does not grow
 * with the number of files.
 */
#ifndef MT_REPORT_INPUTS_H
#define MT_REPORT_INPUTS_H

#include "tools/report/options.h"

/* The function of a last symbol, without a frame, in a dump that is not the last in its file. */
#define MT_CONTINUED "continued"

struct mt_input {
    const char *path;
    size_t offset;
    size_t length;
    struct mt_dump_process facts; /* without the texts */
    bool is_packed;
    bool is_newest;      /* of its process image */
    bool is_held;        /* it could not be read again, so it stays in memory */
    struct mt_dump dump; /* empty unless open or held */
};

struct mt_inputs {
    MT_LIST(struct mt_input) dumps; /* by process image, oldest first */
    MT_LIST(const char *) files;    /* bad ones too */
    size_t bad_files;               /* each has been named on stderr */
    size_t images;
};

/* `processes` are pids or globs of program names; if there are any, other dumps are left out. */
void mt_inputs_scan(struct mt_inputs *inputs, const struct mt_words *paths,
                    const struct mt_words *processes);

/* NULL, having said why, if the file has changed. */
const struct mt_dump *mt_input_open(struct mt_input *input);
void mt_input_close(struct mt_input *input);

/* Whether the file starts like a dump. */
bool mt_is_dump_file(const char *path);

#endif
