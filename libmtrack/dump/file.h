/*
 * Dumps as files. One is written under a hidden name, then renamed to the first free
 * NAME.PID.N.mtrack, so it appears whole or not at all. Everything needs the lock.
 */
#ifndef MT_DUMP_FILE_H
#define MT_DUMP_FILE_H

#include "libmtrack/dump/schedule.h"

void mt_file_start_locked(void);

/* Only at start: a folder that is removed later may be one that the program wants gone. */
void mt_file_make_folder_locked(void);

/*
 * `replaces` does away with this image's stand-in, and `stands_in` makes the new dump that.
 * Returns 0 or an errno value, which it reports on stderr unless it did so for the last dump.
 */
int mt_file_write_locked(const struct mt_occasion *occasion, bool replaces, bool stands_in);

/* The last dump's path, or why it could not be written. */
const char *mt_file_outcome_locked(void);

/* Only after a dump that was written. */
void mt_file_remove_last_locked(void);

#endif
