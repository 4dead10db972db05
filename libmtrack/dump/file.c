#include "libmtrack/dump/file.h"

#include "libmtrack/base/sys.h"
#include "libmtrack/base/text.h"
#include "libmtrack/dump/writer.h"
#include "libmtrack/process.h"
#include "libmtrack/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum {
    NAME_LIMIT = 100,
    SEARCH_LIMIT = 100, /* with more dumps than this, lower numbers are not tried again */
};

static char path[MT_PATH_BYTES] MT_SPARSE;
static uint64_t last_number;
static int last_error;
static struct {
    bool exists;
    uint64_t number;
    uint64_t inode;
} stand_in;

void mt_file_start_locked(void)
{
    last_number = 0;
    last_error = 0;
    stand_in.exists = false;
}

void mt_file_make_folder_locked(void)
{
    char folder[MT_PATH_BYTES];

    if (mt_sys(faccessat, AT_FDCWD, mt_settings.folder, F_OK) != -ENOENT)
        return;
    mt_join(folder, mt_settings.folder, "/");
    for (char *slash = folder; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mt_sys(mkdirat, AT_FDCWD, folder, 0777);
    }
}

/* The name is made safe for shells and globs. */
static void make_path(char out[static MT_PATH_BYTES], const char *prefix, uint64_t number,
                      const char *suffix)
{
    char name[NAME_LIMIT];

    mt_join(name, mt_process.name.length ? mt_process.name.bytes : "program");
    for (char *at = name; *at; at++) {
        const bool letter = (*at | 32) >= 'a' && (*at | 32) <= 'z';

        if (!letter && (uint8_t)*at < 0x80 &&
            !strchr(at > name ? "0123456789+.-" : "0123456789", *at))
            *at = '_';
    }
    mt_join_list(out, MT_PATH_BYTES,
                 (const char *const[]){ mt_settings.folder, "/", prefix, name, ".",
                                        mt_digits(mt_process.pid).text, ".", mt_digits(number).text,
                                        suffix, NULL });
}

static uint64_t inode_of(const char *file)
{
    struct stat status = { 0 };

    mt_sys(newfstatat, AT_FDCWD, file, &status, AT_SYMLINK_NOFOLLOW);
    return status.st_ino;
}

static int write_to(void *fd, const uint8_t *bytes, size_t length)
{
    return mt_sys_write_all(*(const int32_t *)fd, bytes, length);
}

static int write_file(const char *file, const struct mt_occasion *occasion)
{
    int32_t fd =
        (int32_t)mt_sys(openat, AT_FDCWD, file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (fd < 0)
        return -fd;
    mt_sys(fchmod, fd, 0600); /* whatever the umask */

    const int error = mt_writer_write_locked(occasion, write_to, &fd);
    const int closing = (int)-mt_sys(close, fd);
    if (error || closing)
        mt_sys(unlinkat, AT_FDCWD, file, 0);
    return error ? error : closing;
}

static int take_free_name(const char *hidden)
{
    for (uint64_t number = last_number > SEARCH_LIMIT ? last_number : 0;; number++) {
        make_path(path, "", number, MT_DUMP_SUFFIX);

        int64_t result = mt_sys(renameat2, AT_FDCWD, hidden, AT_FDCWD, path, RENAME_NOREPLACE);
        if (result == -EINVAL) { /* NFS has no such rename */
            result = mt_sys(linkat, AT_FDCWD, hidden, AT_FDCWD, path, 0);
            if (result == 0)
                mt_sys(unlinkat, AT_FDCWD, hidden, 0);
        }
        if (result == 0)
            last_number = number;
        if (result != -EEXIST)
            return (int)-result;
    }
}

/* A stand-in that is the newest dump gives up its name, in one step; an older one is removed. */
static int publish(const char *hidden, bool replaces)
{
    char old[MT_PATH_BYTES];

    make_path(old, "", stand_in.number, MT_DUMP_SUFFIX);
    replaces = replaces && stand_in.exists && inode_of(old) == stand_in.inode;
    if (replaces && stand_in.number == last_number) {
        mt_join(path, old);
        return (int)-mt_sys(renameat, AT_FDCWD, hidden, AT_FDCWD, path);
    }

    const int error = take_free_name(hidden);
    if (!error && replaces)
        mt_sys(unlinkat, AT_FDCWD, old, 0);
    return error;
}

int mt_file_write_locked(const struct mt_occasion *occasion, bool replaces, bool stands_in)
{
    char hidden[MT_PATH_BYTES];

    make_path(hidden, ".", mt_process.image, ".tmp");
    int error = write_file(hidden, occasion);
    if (!error && (error = publish(hidden, replaces)))
        mt_sys(unlinkat, AT_FDCWD, hidden, 0);
    if (!error && replaces) {
        stand_in.exists = stands_in;
        stand_in.number = last_number;
        stand_in.inode = stands_in ? inode_of(path) : 0;
    }
    if (error)
        mt_join(path, "cannot write a dump in ", mt_settings.folder, ": ", strerrordesc_np(error));
    if (error && error != last_error)
        mt_say_locked(path);
    last_error = error;
    return error;
}

const char *mt_file_outcome_locked(void)
{
    return path;
}

void mt_file_remove_last_locked(void)
{
    mt_sys(unlinkat, AT_FDCWD, path, 0);
}
