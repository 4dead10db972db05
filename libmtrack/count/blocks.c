#include "libmtrack/count/blocks.h"

#include "libmtrack/base/lock.h"
#include "libmtrack/base/memory.h"

struct large_entry {
    uint64_t size;
    uint64_t key; /* cell << 16 | the low 16 bits of the address */
};

static const uint8_t GRANULE_SHIFTS[MT_TIERS] = {
    [MT_TIER_1] = 0,  [MT_TIER_8] = 4,   [MT_TIER_16] = 4,
    [MT_TIER_32] = 5, [MT_TIER_512] = 9, [MT_TIER_64K] = MT_REGION_SHIFT,
};

struct leaf_request {
    struct mt_span **span;
    enum mt_tier tier;
    uint32_t region;
};

MT_INLINE bool is_large(enum mt_tier tier)
{
    return tier == MT_TIER_512 || tier == MT_TIER_64K;
}

MT_INLINE size_t entry_bytes(enum mt_tier tier)
{
    return is_large(tier) ? sizeof(struct large_entry) : sizeof(uint32_t);
}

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
    const size_t entries = (size_t)1 << (MT_REGION_SHIFT - GRANULE_SHIFTS[request->tier]);

    if (!*request->span)
        MT_PUBLISH(*request->span, mt_memory_reserve(sizeof(struct mt_span)));
    if (!*request->span)
        return;

    void **slot = &(*request->span)->leaves[request->tier][request->region];
    if (*slot)
        return;
    if (page_is_empty(slot))
        mt_memory_account_locked(MT_PART_BLOCKS, MT_PAGE_BYTES);
    MT_PUBLISH(*slot, mt_memory_take_locked(MT_PART_BLOCKS, entries * entry_bytes(request->tier)));
}

MT_INLINE void *entry_in(const struct mt_span *span, enum mt_tier tier, uintptr_t address)
{
    char *leaf =
        span ? MT_ACQUIRE(span->leaves[tier][(address >> MT_REGION_SHIFT) % MT_REGIONS]) : NULL;

    return leaf ? leaf + (size_t)((uint16_t)address >> GRANULE_SHIFTS[tier]) * entry_bytes(tier)
                : NULL;
}

/* Small entries tell only two addresses apart, so each small tier has an alignment. */
MT_INLINE bool may_hold(enum mt_tier tier, uintptr_t address)
{
    return is_large(tier) || (tier == MT_TIER_1   ? address % 8 != 0
                              : tier == MT_TIER_8 ? address % 16 == 8
                                                  : address % 16 == 0);
}

static enum mt_tier tier_for(const struct mt_blocks *blocks, uintptr_t address, uint64_t size)
{
    if (size >= MT_SMALL_BELOW)
        return size >> MT_REGION_SHIFT ? MT_TIER_64K : MT_TIER_512;
    if (address % 16)
        return address % 8 ? MT_TIER_1 : MT_TIER_8;
    return mt_blocks_fills_32(blocks, size) ? MT_TIER_32 : MT_TIER_16;
}

bool mt_blocks_put(struct mt_blocks *blocks, uintptr_t address, struct mt_block block,
                   struct mt_block *stale)
{
    const enum mt_tier tier = tier_for(blocks, address, block.size);

    *stale = (struct mt_block){ 0 };
    if (address >> MT_ADDRESS_BITS)
        return false;

    struct mt_span **span = &blocks->spans[address >> MT_SPAN_SHIFT];
    void *entry = entry_in(MT_ACQUIRE(*span), tier, address);
    if (!entry) {
        mt_locked(add_leaf_locked,
                  &(struct leaf_request){ span, tier, (address >> MT_REGION_SHIFT) % MT_REGIONS });
        entry = entry_in(MT_ACQUIRE(*span), tier, address);
        if (!entry)
            return false;
    }
    if (is_large(tier)) {
        struct large_entry *large = entry;

        *stale = (struct mt_block){ large->size, (uint32_t)(MT_LOAD(large->key) >> 16) };
        large->size = block.size;
        MT_STORE(large->key, (uint64_t)block.cell << 16 | (uint16_t)address);
    } else {
        *stale = mt_entry_block(MT_LOAD(*(uint32_t *)entry));
        MT_STORE(*(uint32_t *)entry, mt_entry_of(address, block));
    }
    return true;
}

struct mt_block mt_blocks_take(struct mt_blocks *blocks, uintptr_t address)
{
    const struct mt_span *span =
        address >> MT_ADDRESS_BITS ? NULL : MT_ACQUIRE(blocks->spans[address >> MT_SPAN_SHIFT]);

#pragma GCC unroll 8
    for (enum mt_tier tier = 0; tier < MT_TIERS; tier++) {
        void *entry = may_hold(tier, address) ? entry_in(span, tier, address) : NULL;

        if (entry && is_large(tier)) {
            struct large_entry *large = entry;
            const uint64_t key = MT_LOAD(large->key);

            if (key && (uint16_t)key == (uint16_t)address) {
                MT_STORE(large->key, 0);
                return (struct mt_block){ large->size, (uint32_t)(key >> 16) };
            }
        } else if (entry) {
            const uint32_t word = MT_LOAD(*(uint32_t *)entry);

            if (word && mt_entry_is_for(word, address)) {
                MT_STORE(*(uint32_t *)entry, 0);
                return mt_entry_block(word);
            }
        }
    }
    return (struct mt_block){ 0 };
}
