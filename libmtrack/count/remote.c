#include "libmtrack/count/remote.h"

void mt_remote_free(struct mt_thread *thread, struct mt_block block)
{
    mt_remote_count(thread, block.cell, mt_sample_weigh(block.size), 1);
}

void mt_remote_take_back(struct mt_thread *thread, struct mt_block block)
{
    mt_remote_count(thread, block.cell, mt_sample_weigh(block.size), -1);
}

void mt_remote_pool_free(struct mt_block block)
{
    if (block.cell >= mt_first_cell)
        mt_remote_add(NULL, block.cell, (struct mt_weight){ 1, block.size });
}
