/* Building paths, and finding mtrack's own files. These exit with a message when they fail. */
#ifndef MT_LAUNCHER_PATHS_H
#define MT_LAUNCHER_PATHS_H

#include <stdbool.h>

/* printf() into a string for the caller to free. Unlike mt_format(), it keeps every byte. */
__attribute__((format(printf, 1, 2))) char *mt_paths_format(const char *format, ...);

/* False if either is missing. */
bool mt_paths_same_file(const char *left, const char *right);

/*
 * The absolute path of `name` beside this executable, as in build/, or else in `installed`, which
 * is a folder of the prefix. The caller frees it.
 */
char *mt_paths_own_file(const char *name, const char *installed);

/* Creates `folder` and its parents, checks that dumps can go there, and makes it absolute. */
char *mt_paths_dump_folder(const char *folder);

#endif
