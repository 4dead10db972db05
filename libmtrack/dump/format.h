/*
 * The dump format: a handful of tables, each a list of rows.
 *
 * A row is some 64-bit numbers followed by some texts, and the structs below are the schema: the
 * encoder and the reader work from their layout. To stay readable for ever, add tables at the end
 * of MT_TABLES, numbers after a row's last number, texts after its last text and enum values last.
 * Never reorder or remove any. docs/dump-format.md gives the bytes.
 *
 * A reference to a row of another table is its index plus one; 0 means none.
 */
#ifndef MT_DUMP_FORMAT_H
#define MT_DUMP_FORMAT_H

#include <stddef.h>
#include <stdint.h>

#define MT_DUMP_MAGIC "\x89MTRACK\n"
#define MT_DUMP_SUFFIX ".mtrack"

enum {
    MT_DUMP_MAGIC_BYTES = 8,
    MT_DUMP_VERSION = 1,
    MT_RECORD_END = 0,        /* any other record type is an enum mt_table plus one */
    MT_RECORD_HEAD_BYTES = 8, /* type (2), texts in a row (2), length (4) */
    MT_TEXT_LIMIT = 16384,    /* the encoder cuts longer texts */
    MT_SIZE_BUCKETS = 65,     /* bucket b holds the sizes that need exactly b bits */
};

/* Any bytes. The reader puts a NUL after them, so `bytes` also serves as a C string. */
struct mt_text {
    const char *bytes;
    size_t length;
};

enum mt_trigger {
    MT_TRIGGER_EXIT,       /* `status` is the exit status */
    MT_TRIGGER_EXEC,       /* the image was replaced */
    MT_TRIGGER_DEATH,      /* `status` is the fatal signal */
    MT_TRIGGER_SIGNAL,     /* the dump signal, or `mtrack dump` */
    MT_TRIGGER_CALL,       /* mtrack_dump() */
    MT_TRIGGER_INTERVAL,   /* MTRACK_INTERVAL */
    MT_TRIGGER_CHECKPOINT, /* growth; if it is the newest, the process runs on or was killed */
};

/* Exactly one row. */
struct mt_dump_process {
    uint64_t image;    /* random; the same in every dump of one process image */
    uint64_t sequence; /* rises with each dump of the image */
    uint64_t pid;
    uint64_t parent_pid;
    uint64_t trigger; /* enum mt_trigger */
    uint64_t status;
    uint64_t start_unix_ms;
    uint64_t elapsed_ms;
    uint64_t sample_bytes; /* above 1, heap and copy figures are estimates, already weighed */
    uint64_t depth;        /* frames of a stack to show, innermost first; the tree may hold more */
    uint64_t copies;       /* 1 if copies were recorded */
    uint64_t timing;       /* 1 if time_ns was measured */
    uint64_t tick_ms;
    uint64_t resets;     /* calls of mtrack_reset() */
    uint64_t own_malloc; /* 1 if the program has its own malloc, which mtrack cannot see */
    uint64_t peak_bytes;
    uint64_t max_slack_bytes; /* how much too low any maximum may be; 0 with one thread */
    uint64_t mapped_peak_bytes;
    uint64_t rss_bytes; /* the three RSS figures are 0 without /proc */
    uint64_t rss_peak_bytes;
    uint64_t rss_file_bytes;
    uint64_t allocator_used_bytes;     /* jemalloc's stats.allocated; 0 if it was not asked */
    uint64_t allocator_resident_bytes; /* jemalloc's stats.resident */
    uint64_t allocator_metadata_bytes; /* jemalloc's stats.metadata */
    uint64_t run;                      /* MTRACK_RUN, by which `mtrack run` knows its own dumps */
    struct mt_text name;
    struct mt_text command;   /* the arguments, with a NUL between two */
    struct mt_text allocator; /* path of the module that serves malloc */
    struct mt_text wrappers;  /* MTRACK_WRAPPERS */
};

enum mt_module_role {
    MT_MODULE_LIBRARY,
    MT_MODULE_PROGRAM,
    MT_MODULE_MTRACK, /* reports leave its frames out */
};

struct mt_dump_module {
    uint64_t role;       /* enum mt_module_role */
    uint64_t file_bytes; /* with file_mtime, tells a rebuilt file that has no build id */
    uint64_t file_mtime; /* seconds */
    struct mt_text path;
    struct mt_text build_id; /* raw bytes; empty if there is none */
};

struct mt_dump_frame {
    uint64_t module;  /* 0 for generated code */
    uint64_t address; /* a return address as the ELF file numbers it; absolute without a module */
};

/* Why a stack goes no further out. */
enum mt_cut {
    MT_CUT_NONE,
    MT_CUT_NO_UNWIND_INFO,
    MT_CUT_DEPTH,
    MT_CUT_NO_MEMORY,
    MT_CUT_FORK,
    MT_CUTS,
};

/*
 * A stack is a node: its frame, then its parent's stack. A root has no parent and no frame, and
 * says whether the stacks under it are whole. Each thread has its own tree, so equal stacks recur.
 */
struct mt_dump_node {
    uint64_t parent; /* an earlier node; the file holds the distance, the reader the reference */
    uint64_t frame;
    uint64_t cut; /* enum mt_cut, in a root */
};

enum mt_kind {
    MT_KIND_HEAP,
    MT_KIND_COPY,    /* `detail` is a label, or 0 */
    MT_KIND_MAPPING, /* calls, bytes and live_bytes */
    MT_KIND_POOL,    /* blocks that the program announced; never part of the heap's figures */
    MT_KIND_FAILURE, /* `detail` is an enum mt_failure; calls only */
    MT_KINDS,
};

enum mt_failure {
    MT_FAILURE_NO_MEMORY,
    MT_FAILURE_TOO_LARGE,
    MT_FAILURE_BAD_ALIGNMENT,
    MT_FAILURES,
};

/* What one stack did. A process's totals are the sums of these rows, kind by kind. */
struct mt_dump_row {
    uint64_t node;
    uint64_t calls;
    uint64_t bytes;
    uint64_t category;
    uint64_t site;   /* heap rows: the maximum that this row shares with others */
    uint64_t thread; /* 0 if several threads used the row in turn */
    uint64_t kind;   /* enum mt_kind */
    uint64_t frees;
    uint64_t live_blocks;
    uint64_t live_bytes;
    uint64_t at_peak_bytes;
    uint64_t temporary; /* blocks freed before their thread's next allocation */
    uint64_t reallocs;
    uint64_t realloc_moved_bytes;
    uint64_t realloc_grown_bytes; /* the sum of new - old over the reallocs that grew */
    uint64_t time_ns;
    uint64_t detail;
};

/* A call site as the process saw it, without debug information. */
struct mt_dump_site {
    uint64_t max_bytes;
};

struct mt_dump_category {
    uint64_t live_bytes;
    uint64_t max_bytes;
    uint64_t recent_max_bytes; /* since the previous dump */
    uint64_t avg_bytes;        /* over the last 64 ticks */
    struct mt_text name;
};

/* One glob of MTRACK_CATEGORIES. */
struct mt_dump_rule {
    uint64_t matched; /* 0 if no recorded frame matched */
    struct mt_text category;
    struct mt_text glob;
};

struct mt_dump_label {
    struct mt_text name;
};

struct mt_dump_thread {
    uint64_t tid;     /* 0 in a row that merges ended threads */
    uint64_t threads; /* how many the row stands for */
    uint64_t ended;
    uint64_t allocs;
    uint64_t alloc_bytes;
    uint64_t live_bytes; /* of the blocks that it allocated */
    uint64_t copies;
    uint64_t copy_bytes;
    uint64_t alloc_time_ns;
    uint64_t copy_time_ns;
    struct mt_text name;
};

/* A named count. The tables `gaps` and `reallocs` (in_place, moved, shrunk) are made of these. */
struct mt_dump_count {
    uint64_t count;
    struct mt_text name;
};

/* A non-empty histogram bucket: sizes from 2^(bucket-1) to 2^bucket - 1; bucket 0 is size 0. */
struct mt_dump_size {
    uint64_t kind; /* MT_KIND_HEAP or MT_KIND_COPY */
    uint64_t bucket;
    uint64_t count;
};

/* The highest values from start_ms until the next point, or the dump. */
struct mt_dump_point {
    uint64_t start_ms;
    uint64_t heap_bytes;
    uint64_t mapped_bytes;
    uint64_t rss_bytes;
};

/* A category's highest value in a point; left out where it is 0. */
struct mt_dump_level {
    uint64_t point;
    uint64_t category;
    uint64_t bytes;
};

/* mtrack's own memory, read once everything above was written. */
struct mt_dump_part {
    uint64_t live_bytes;
    uint64_t max_bytes;
    struct mt_text name;
};

/* What writing this dump took. */
struct mt_dump_cost {
    uint64_t time_ns;
};

/* Only in packed dumps: a frame's names. A frame's rows are adjacent, innermost inlined first. */
struct mt_dump_symbol {
    uint64_t frame;
    uint64_t line;
    struct mt_text function;
    struct mt_text file;
};

/* X(id, field of struct mt_dump, row type, texts in a row) */
#define MT_TABLES(X)                                                                               \
    X(PROCESS, process, mt_dump_process, 4)                                                        \
    X(MODULES, modules, mt_dump_module, 2)                                                         \
    X(FRAMES, frames, mt_dump_frame, 0)                                                            \
    X(NODES, nodes, mt_dump_node, 0)                                                               \
    X(ROWS, rows, mt_dump_row, 0)                                                                  \
    X(SITES, sites, mt_dump_site, 0)                                                               \
    X(CATEGORIES, categories, mt_dump_category, 1)                                                 \
    X(RULES, rules, mt_dump_rule, 2)                                                               \
    X(LABELS, labels, mt_dump_label, 1)                                                            \
    X(THREADS, threads, mt_dump_thread, 1)                                                         \
    X(GAPS, gaps, mt_dump_count, 1)                                                                \
    X(REALLOCS, reallocs, mt_dump_count, 1)                                                        \
    X(SIZES, sizes, mt_dump_size, 0)                                                               \
    X(POINTS, points, mt_dump_point, 0)                                                            \
    X(LEVELS, levels, mt_dump_level, 0)                                                            \
    X(PARTS, parts, mt_dump_part, 1)                                                               \
    X(COST, cost, mt_dump_cost, 0)                                                                 \
    X(SYMBOLS, symbols, mt_dump_symbol, 2)

enum mt_table {
#define X(id, field, type, texts) MT_TABLE_##id,
    MT_TABLES(X)
#undef X
    MT_TABLE_COUNT
};

struct mt_schema {
    uint32_t row_bytes;
    uint16_t numbers;
    uint16_t texts;
};

extern const struct mt_schema mt_schemas[MT_TABLE_COUNT];

/* Folds one record, or the file's head, into the running checksum, which starts at 0. */
uint64_t mt_checksum(uint64_t sum, const uint8_t *bytes, size_t length);

#endif
