#ifndef MT_TOOLS_FOLDERS_H
#define MT_TOOLS_FOLDERS_H

#include <dirent.h>

/* scandir for the entries that are named like dumps, in versionsort's order. */
int mt_folder_dumps(const char *folder, struct dirent ***entries);

#endif
