/* Frees that are counted beside a cell, because the thread that makes them may not own it. */
#ifndef MT_COUNT_REMOTE_H
#define MT_COUNT_REMOTE_H

#include "libmtrack/count/threads.h"

/* A heap block's. With a `sign` of -1, takes one back. */
void mt_remote_free(struct mt_thread *thread, struct mt_block block, int64_t sign);

/* A pool block's, which belongs to no gauge. */
void mt_remote_pool_free(struct mt_block block);

#endif
