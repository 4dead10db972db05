#include "tools/common/folders.h"

#include "libmtrack/dump/format.h"

#include <string.h>

static int has_dump_name(const struct dirent *entry)
{
    const char *suffix = strrchr(entry->d_name, '.');

    return suffix && strcmp(suffix, MT_DUMP_SUFFIX) == 0;
}

int mt_folder_dumps(const char *folder, struct dirent ***entries)
{
    return scandir(folder, entries, has_dump_name, versionsort);
}
