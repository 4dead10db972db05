/* Frees that are counted beside a cell, because the thread that makes them may not own it. */
#ifndef MT_COUNT_REMOTE_H
#define MT_COUNT_REMOTE_H

#include "libmtrack/count/threads.h"

void mt_remote_free(struct mt_thread *thread, struct mt_block block);

/* Takes back a free that was counted in either way. */
void mt_remote_take_back(struct mt_thread *thread, struct mt_block block);

/* A pool block's, which belongs to no gauge. */
void mt_remote_pool_free(struct mt_block block);

#endif
