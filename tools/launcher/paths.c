#include "tools/launcher/paths.h"

#include "tools/common/containers.h"
#include "tools/launcher/launcher.h"

#include <err.h>
#include <errno.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *mt_paths_format(const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return mt_must(length < 0 ? NULL : text);
}

bool mt_paths_same_file(const char *left, const char *right)
{
    struct stat one, other;

    return stat(left, &one) == 0 && stat(right, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

char *mt_paths_own_file(const char *name, const char *installed)
{
    char *self = realpath("/proc/self/exe", NULL);

    if (!self)
        err(MT_EXIT_FAILED, "cannot find %s without /proc/self/exe", name);

    const char *folder = dirname(self);
    char *path = mt_paths_format("%s/%s", folder, name);

    if (access(path, R_OK) != 0) {
        int prefix = (int)(strrchr(folder, '/') - folder);

        free(path);
        path = mt_paths_format("%.*s/%s/%s", prefix, folder, installed, name);
        if (access(path, R_OK) != 0)
            err(MT_EXIT_FAILED, "%s", path);
    }
    free(self);
    return path;
}

char *mt_paths_dump_folder(const char *folder)
{
    char *inside = mt_paths_format("%s/.", folder);

    for (char *slash = inside; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(inside, 0777) != 0 && errno != EEXIST)
            err(MT_EXIT_USAGE, "cannot create %s", inside);
        *slash = '/';
    }

    char *absolute = realpath(inside, NULL);

    if (!absolute || access(inside, W_OK) != 0)
        errx(MT_EXIT_USAGE, "cannot write dumps to %s: %s; choose a folder with --dir",
             absolute ? absolute : folder, strerror(errno));
    free(inside);
    return absolute;
}
