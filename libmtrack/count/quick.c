#include "libmtrack/count/quick.h"

void mt_quick_finish(void)
{
    mt_leave_slow(mt_self.thread);
}

enum mt_quick mt_quick_seek_common(const struct mt_caller *caller, struct mt_thread *thread,
                                   const void *block, uint64_t size, void *record,
                                   const struct mt_resize *resize)
{
    return mt_quick_seek_alloc(MT_TIER_32, caller,
                               (struct mt_quick_alloc){ thread, block, size, record, resize });
}

bool mt_quick_alloc_elsewhere(const struct mt_caller *caller, const void *block, uint64_t size,
                              const struct mt_resize *resize)
{
    if (!mt_settings.quick_below)
        return false;

    const enum mt_tier tier = mt_blocks_tier(&mt_heap_blocks, (uintptr_t)block, size);
    if (tier == MT_TIER_512)
        return mt_quick_took(mt_quick_alloc_in(MT_TIER_512, caller, block, size, resize));
    if (tier == MT_TIER_32)
        return mt_quick_took(mt_quick_alloc_in(MT_TIER_32, caller, block, size, resize));
    if (tier == MT_TIER_16)
        return mt_quick_took(mt_quick_alloc_in(MT_TIER_16, caller, block, size, resize));
    return tier == MT_TIER_8 &&
           mt_quick_took(mt_quick_alloc_in(MT_TIER_8, caller, block, size, resize));
}

bool mt_quick_free_elsewhere(const void *block, struct mt_block *old)
{
    return mt_settings.quick_below &&
           (mt_quick_took(mt_quick_free_in(MT_TIER_32, true, block, old)) ||
            mt_quick_took(mt_quick_free_in(MT_TIER_16, true, block, old)) ||
            mt_quick_took(mt_quick_free_in(MT_TIER_512, true, block, old)) ||
            mt_quick_took(mt_quick_free_in(MT_TIER_8, true, block, old)));
}
