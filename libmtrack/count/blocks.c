#include "libmtrack/count/blocks.h"

#include "libmtrack/base/lock.h"
#include "libmtrack/base/memory.h"

struct leaf_request {
    struct mt_span **span;
    enum mt_tier tier;
    uint32_t region;
};

static bool page_is_empty(void *const *slot)
{
    void *const *page = (void *const *)((uintptr_t)slot & ~(uintptr_t)(MT_PAGE_BYTES - 1));

    for (size_t i = 0; i < MT_PAGE_BYTES / sizeof *page; i++)
        if (page[i])
            return false;
    return true;
}

static void add_leaf_locked(void *argument)
{
    const struct leaf_request *request = argument;
    const size_t bytes = mt_tier_entry_bytes(request->tier)
                         << (MT_REGION_SHIFT - mt_tier_granule_shift(request->tier));

    if (!*request->span)
        MT_PUBLISH(*request->span, mt_memory_reserve(sizeof(struct mt_span)));
    if (!*request->span)
        return;

    void **slot = &(*request->span)->leaves[request->tier][request->region];
    if (*slot)
        return;
    if (page_is_empty(slot))
        mt_memory_account_locked(MT_PART_BLOCKS, MT_PAGE_BYTES);

    void *leaf = mt_memory_take_locked(MT_PART_BLOCKS, bytes);
    if (leaf)
        mt_memory_populate(leaf, bytes);
    MT_PUBLISH(*slot, leaf);
}

bool mt_blocks_put(struct mt_blocks *blocks, uintptr_t address, struct mt_block block,
                   struct mt_block *stale)
{
    const enum mt_tier tier = mt_blocks_tier(blocks, address, block.size);

    *stale = (struct mt_block){ 0 };
    if (address >> MT_ADDRESS_BITS)
        return false;

    struct mt_span **span = &blocks->spans[address >> MT_SPAN_SHIFT];
    void *entry = mt_blocks_entry(blocks, tier, address);
    if (!entry) {
        mt_locked(add_leaf_locked,
                  &(struct leaf_request){ span, tier, (address >> MT_REGION_SHIFT) % MT_REGIONS });
        entry = mt_blocks_entry(blocks, tier, address);
        if (!entry)
            return false;
    }
    *stale = mt_entry_block(tier, entry, mt_entry_word(tier, entry));
    mt_entry_set(tier, entry, address, block);
    return true;
}

struct mt_block mt_blocks_take(struct mt_blocks *blocks, uintptr_t address)
{
    if (address >> MT_ADDRESS_BITS)
        return (struct mt_block){ 0 };

#pragma GCC unroll 8
    for (enum mt_tier tier = 0; tier < MT_TIERS; tier++) {
        void *entry = mt_blocks_entry(blocks, tier, address);
        const uint64_t word = entry ? mt_entry_word(tier, entry) : 0;

        if (word && mt_entry_is_for(tier, word, address)) {
            const struct mt_block block = mt_entry_block(tier, entry, word);

            mt_entry_clear(tier, entry);
            return block;
        }
    }
    return (struct mt_block){ 0 };
}
