#include "tools/report/inputs.h"

#include "tools/common/folders.h"
#include "tools/common/strings.h"
#include "tools/report/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct contents {
    MT_LIST(uint8_t) bytes;
};

static bool starts_like_dump(const uint8_t *bytes, size_t length)
{
    return memcmp(bytes, MT_DUMP_MAGIC, mt_smaller(length, MT_DUMP_MAGIC_BYTES)) == 0;
}

/*
 * Reads up to `limit` bytes, but stops as soon as they cannot be a dump: the file may be endless.
 * Returns an errno value.
 */
static int read_file(const char *path, size_t offset, size_t limit, struct contents *contents)
{
    const int descriptor =
        strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got =
        descriptor < 0 || (offset && lseek(descriptor, (off_t)offset, SEEK_SET) < 0) ? -1 : 1;

    contents->bytes.capacity = mt_smaller(limit, 1 << 16);
    contents->bytes.at = mt_must(malloc(contents->bytes.capacity));
    while (got > 0 && contents->bytes.count < limit &&
           starts_like_dump(contents->bytes.at, contents->bytes.count)) {
        if (contents->bytes.count == contents->bytes.capacity)
            contents->bytes.at = mt_grow(contents->bytes.at, &contents->bytes.capacity, 1);
        got = read(descriptor, contents->bytes.at + contents->bytes.count,
                   mt_smaller(contents->bytes.capacity, limit) - contents->bytes.count);
        contents->bytes.count += got > 0 ? (size_t)got : 0;
    }
    const int error = got < 0 ? errno : 0;
    if (descriptor >= 0)
        close(descriptor);
    return error;
}

bool mt_is_dump_file(const char *path)
{
    struct contents contents = { 0 };
    const bool is_dump = read_file(path, 0, MT_DUMP_MAGIC_BYTES, &contents) == 0 &&
                         contents.bytes.count == MT_DUMP_MAGIC_BYTES &&
                         starts_like_dump(contents.bytes.at, contents.bytes.count);

    free(contents.bytes.at);
    return is_dump;
}

/* Where the next dump starts, or `length`. The reader judges whatever this does not follow. */
static size_t length_of_first(const uint8_t *bytes, size_t length)
{
    for (size_t at = MT_DUMP_MAGIC_BYTES + sizeof(uint32_t); at + MT_RECORD_HEAD_BYTES <= length;) {
        uint64_t head;

        memcpy(&head, bytes + at, sizeof head);
        at += MT_RECORD_HEAD_BYTES + (head >> 32);
        if ((head & UINT16_MAX) == MT_RECORD_END)
            return at < length && starts_like_dump(bytes + at, length - at) ? at : length;
    }
    return length;
}

static void reject(struct mt_inputs *inputs, const char *path, const char *why)
{
    mt_progress_clear();
    mt_complain("%s: %s", path, why);
    inputs->bad_files++;
}

static bool is_chosen(const struct mt_dump_process *process, const struct mt_words *choices)
{
    for (size_t i = 0; i < choices->count; i++)
        if (mt_name_matches(choices->at[i], strlen(choices->at[i]), process->name.bytes) ||
            strcmp(choices->at[i], mt_format("%" PRIu64, process->pid)) == 0)
            return true;
    return choices->count == 0;
}

static void add_dump(struct mt_inputs *inputs, struct mt_input input,
                     const struct mt_words *choices)
{
    if (!is_chosen(input.dump.process, choices)) {
        mt_dump_free(&input.dump);
        return;
    }
    input.facts = *input.dump.process;
    input.facts.name = input.facts.command = (struct mt_text){ "", 0 };
    input.facts.allocator = input.facts.wrappers = input.facts.name;
    input.is_packed = input.dump.symbols_count > 0;
    input.is_held |= input.facts.trigger == MT_TRIGGER_CHECKPOINT; /* it may soon be replaced */
    if (inputs->dumps.count)
        mt_input_close(&inputs->dumps.at[inputs->dumps.count - 1]);
    MT_APPEND(inputs->dumps, input);
}

static bool promises_another(const struct mt_dump *dump)
{
    const size_t count = dump->symbols_count;

    return count && !dump->symbols[count - 1].frame &&
           strcmp(dump->symbols[count - 1].function.bytes, MT_CONTINUED) == 0;
}

static void scan_file(struct mt_inputs *inputs, const char *path, const struct mt_words *choices)
{
    struct contents contents = { 0 };
    struct stat status;
    const bool is_stream =
        strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
    const int error = read_file(path, 0, SIZE_MAX, &contents);
    const char *why = error ? strerror(error) : NULL;

    for (size_t at = 0; !why && (at == 0 || at < contents.bytes.count);) {
        const uint8_t *bytes = contents.bytes.at + at;
        struct mt_input input = { .path = path, .offset = at, .is_held = is_stream };

        input.length = length_of_first(bytes, contents.bytes.count - at);
        why = mt_dump_parse(&input.dump, bytes, input.length);
        at += input.length;
        if (why)
            break;
        if (at == contents.bytes.count && promises_another(&input.dump))
            why = "the file is cut off between two dumps";
        add_dump(inputs, input, choices);
    }
    if (why)
        reject(inputs, path, why);
    free(contents.bytes.at);
}

static void list_folder(struct mt_inputs *inputs, const char *folder)
{
    struct dirent **entries = NULL;
    const int count = mt_folder_dumps(folder, &entries);
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";

    if (count <= 0)
        reject(inputs, folder, count ? strerror(errno) : "the folder has no .mtrack files");
    for (int i = 0; i < count; i++) {
        struct stat status;
        char *path;

        if (asprintf(&path, "%s%s%s", folder, slash, entries[i]->d_name) < 0)
            path = NULL;
        if (stat(mt_must(path), &status) == 0 && !S_ISREG(status.st_mode)) {
            reject(inputs, path, "not a regular file");
            free(path);
        } else {
            MT_APPEND(inputs->files, path);
        }
        free(entries[i]);
    }
    free((void *)entries);
}

static int by_image(const struct mt_input *a, const struct mt_input *b)
{
    if (a->facts.start_unix_ms != b->facts.start_unix_ms)
        return mt_order(a->facts.start_unix_ms, b->facts.start_unix_ms);
    if (a->facts.pid != b->facts.pid)
        return mt_order(a->facts.pid, b->facts.pid);
    return mt_order(a->facts.image, b->facts.image);
}

static int by_age(const void *left, const void *right, void *context)
{
    const struct mt_input *a = left;
    const struct mt_input *b = right;

    (void)context;
    if (by_image(a, b))
        return by_image(a, b);
    if (a->facts.sequence != b->facts.sequence)
        return mt_order(a->facts.sequence, b->facts.sequence);
    return mt_order(a->is_packed, b->is_packed);
}

/* Of the copies of one dump, only the last stays, which is a packed one if there is any. */
static void find_newest(struct mt_inputs *inputs)
{
    size_t kept = 0;

    MT_SORT(inputs->dumps, by_age, NULL);
    for (size_t i = 0; i < inputs->dumps.count; i++) {
        struct mt_input *input = &inputs->dumps.at[i];

        input->is_newest = i + 1 == inputs->dumps.count || by_image(input, input + 1) != 0;
        inputs->images += input->is_newest;
        if (input->is_newest || input->facts.sequence != input[1].facts.sequence)
            inputs->dumps.at[kept++] = *input;
        else
            mt_dump_free(&input->dump);
    }
    inputs->dumps.count = kept;
}

void mt_inputs_scan(struct mt_inputs *inputs, const struct mt_words *paths,
                    const struct mt_words *processes)
{
    for (size_t i = 0; i < paths->count; i++) {
        struct stat status;

        if (stat(paths->at[i], &status) == 0 && S_ISDIR(status.st_mode))
            list_folder(inputs, paths->at[i]);
        else
            MT_APPEND(inputs->files, paths->at[i]);
    }
    for (size_t i = 0; i < inputs->files.count; i++) {
        mt_progress("checking files", i, inputs->files.count);
        scan_file(inputs, inputs->files.at[i], processes);
    }
    find_newest(inputs);
    if (!inputs->dumps.count && !inputs->bad_files)
        reject(inputs, paths->at[0], "no process matches --process");
}

const struct mt_dump *mt_input_open(struct mt_input *input)
{
    struct contents contents = { 0 };

    if (input->dump.storage)
        return &input->dump;
    const int error = read_file(input->path, input->offset, input->length, &contents);
    const bool is_same = !error &&
                         !mt_dump_parse(&input->dump, contents.bytes.at, contents.bytes.count) &&
                         input->dump.process->image == input->facts.image;
    free(contents.bytes.at);
    if (is_same)
        return &input->dump;
    mt_progress_clear();
    mt_complain("%s: the file changed while it was being read", input->path);
    return NULL;
}

void mt_input_close(struct mt_input *input)
{
    if (!input->is_held)
        mt_dump_free(&input->dump);
}
