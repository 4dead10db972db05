/*
 * The code that profiles refer to: modules, frames, and one tree of all stacks. A profile and the
 * base of its diff share it, so equal stacks have equal numbers in both.
 *
 * Nothing is named until it is asked for, and then once for each distinct (module, address).
 * All strings are from tools/common/strings.h.
 */
#ifndef MT_REPORT_CODE_H
#define MT_REPORT_CODE_H

#include "libmtrack/dump/reader.h"
#include "libmtrack/names.h"
#include "tools/common/containers.h"

enum {
    MT_NAME_LIMIT = 4096,
};

enum mt_module_state {
    MT_MODULE_UNOPENED,
    MT_MODULE_MISSING,
    MT_MODULE_CHANGED, /* the file is not the one that ran, so it names nothing */
    MT_MODULE_STRIPPED,
    MT_MODULE_NAMED,
};

/* One build of a program or library, wherever it was installed. */
struct mt_module {
    const char *name; /* without the folder */
    const char *path;
    const char *build_id; /* in hex; "" if it has none */
    struct mt_text raw_id;
    const char *lineage; /* what other builds of it are known by in a diff */
    uint64_t file_bytes;
    uint64_t file_mtime;
    MT_LIST(char *) places; /* the paths at which processes had it, byte for byte */
    bool is_program;
    bool is_runtime;
    bool is_one_row; /* in a diff: the other side's build has no names to compare with */
    uint32_t sides;  /* a bit for each enum mt_side that has it */
    enum mt_module_state state;
    struct mt_binary *binary;
};

/* A function, inlined or not, at one address. */
struct mt_symbol {
    const char *function; /* NULL if unknown */
    const char *file;     /* NULL if unknown */
    uint32_t line;        /* 0 if unknown */
    uint32_t frame;
};

struct mt_frame {
    struct mt_module *module; /* NULL for generated code */
    uint64_t address;
    struct mt_symbol *symbols; /* use mt_frame_named() */
    uint32_t symbol_count;
    const char *label; /* use mt_symbol_label() */
};

/* A stack is a node: its frame, then its parent's stack. Parents come before their children. */
struct mt_node {
    uint32_t parent;
    uint32_t frame;
    uint32_t depth; /* 0 in a root, which has no frame; the roots are the first MT_CUTS nodes */
    uint32_t cut;   /* enum mt_cut of the root */
};

/* Where to look for binaries and their debug files. */
struct mt_search {
    const char *sysroot; /* "" for this machine's own root */
    MT_LIST(const char *) debug_folders;
};

struct mt_code_map {
    MT_LIST(struct mt_module *) modules;
    MT_LIST(struct mt_frame) frames;
    MT_LIST(struct mt_node) nodes;
    struct mt_index module_index, frame_index;
    struct mt_edges node_edges;
    size_t named; /* frames, so far */
    struct mt_search search;
    const char *wrappers; /* the globs of every process, and of --wrappers */
};

enum mt_side {
    MT_SIDE_NOW,
    MT_SIDE_BASE,
    MT_SIDES,
    MT_BOTH_SIDES = (1 << MT_SIDES) - 1, /* as bits */
};

/* A dump's text as a string, cut to MT_NAME_LIMIT bytes: a name may be repeated in many rows. */
const char *mt_name_of_text(struct mt_text text);

void mt_code_start(struct mt_code_map *code);

void mt_code_add_wrappers(struct mt_code_map *code, const char *globs);

#define MT_NO_FRAME UINT32_MAX /* stands for mtrack's own frames, which stacks leave out */

/* These two return the number here of each of the dump's frames or nodes. The caller frees it. */
uint32_t *mt_code_add_frames(struct mt_code_map *code, const struct mt_dump *dump,
                             enum mt_side side);
uint32_t *mt_code_add_stacks(struct mt_code_map *code, const struct mt_dump *dump,
                             enum mt_side side);

/* The frame, with at least one symbol, the innermost inlined function first. */
const struct mt_frame *mt_frame_named(struct mt_code_map *code, uint32_t frame);

/* module+0xOFFSET, or the bare address of generated code. */
const char *mt_address_label(const struct mt_module *module, uint64_t address);

/* The function, or else module+0xOFFSET. */
const char *mt_symbol_label(const struct mt_code_map *code, const struct mt_symbol *symbol);

/* Steps outward through the symbols of a stack's innermost `frames` frames. */
struct mt_walk {
    struct mt_code_map *code;
    uint32_t node;
    uint32_t frames;
    uint32_t inlined; /* start at 0 */
};

/* NULL after the last. */
const struct mt_symbol *mt_walk_next(struct mt_walk *walk);

/* Why the frames shown are not the whole stack, as a kind of gap; NULL if they are. */
const char *mt_stack_gap(const struct mt_code_map *code, uint32_t node, uint32_t frames);

/* The frame that stands for the missing part of a stack, or with NULL for an empty stack. */
const char *mt_gap_label(const char *gap);

#endif
