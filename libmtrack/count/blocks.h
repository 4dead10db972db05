/*
 * The block table: the size and cell of every live block, found by address. Blocks themselves are
 * left as the allocator made them.
 *
 * The table shadows the address space, so it has the heap's own locality. A block is filed in the
 * coarsest tier whose granule it fills, so no two live blocks share an entry and none needs a lock.
 * Small glibc blocks cost 4 bytes for each 32, and those from 512 bytes up 16 for each 512.
 */
#ifndef MT_COUNT_BLOCKS_H
#define MT_COUNT_BLOCKS_H

#include "libmtrack/arch/arch.h"

enum mt_tier {
    MT_TIER_32, /* the common path's */
    MT_TIER_16,
    MT_TIER_512,
    MT_TIER_8, /* odd multiples of 8 */
    MT_TIER_64K,
    MT_TIER_1, /* for pools that do not align their blocks */
    MT_TIERS,
};

enum {
    MT_SPAN_SHIFT = 30,
    MT_SPANS = 1 << (MT_ADDRESS_BITS - MT_SPAN_SHIFT),
    MT_REGION_SHIFT = 16,
    MT_REGIONS = 1 << (MT_SPAN_SHIFT - MT_REGION_SHIFT),
    /* A small block's entry: its cell, bit 4 of its address, its size. 0 is empty. */
    MT_SMALL_BELOW = 512,
    MT_ENTRY_CELL_SHIFT = 10,
    MT_CELL_BITS = 32 - MT_ENTRY_CELL_SHIFT,
};

struct mt_block {
    uint64_t size;
    uint32_t cell; /* 0 if there is no block */
};

/* A large block's entry. */
struct mt_large_entry {
    uint64_t size;
    uint64_t key; /* cell << 16 | the low 16 bits of the address; 0 is empty */
};

/* Leaves are published under the lock and never freed. */
struct mt_span {
    void *leaves[MT_TIERS][MT_REGIONS];
};

struct mt_blocks {
    struct mt_span *spans[MT_SPANS];
    uint64_t padding; /* blocks up to this much short of 32 bytes still lie 32 apart */
};

/* Returns false if it cannot be filed. `*stale` is the block that it displaces, if any. */
bool mt_blocks_put(struct mt_blocks *blocks, uintptr_t address, struct mt_block block,
                   struct mt_block *stale);

/* Removes a block. Call it before the allocator has the block back, and can hand it out again. */
struct mt_block mt_blocks_take(struct mt_blocks *blocks, uintptr_t address);

MT_INLINE bool mt_tier_is_large(enum mt_tier tier)
{
    return tier == MT_TIER_512 || tier == MT_TIER_64K;
}

MT_INLINE uint32_t mt_tier_granule_shift(enum mt_tier tier)
{
    static const uint8_t SHIFTS[MT_TIERS] = {
        [MT_TIER_1] = 0,  [MT_TIER_8] = 4,   [MT_TIER_16] = 4,
        [MT_TIER_32] = 5, [MT_TIER_512] = 9, [MT_TIER_64K] = MT_REGION_SHIFT,
    };

    return SHIFTS[tier];
}

MT_INLINE size_t mt_tier_entry_bytes(enum mt_tier tier)
{
    return mt_tier_is_large(tier) ? sizeof(struct mt_large_entry) : sizeof(uint32_t);
}

/* Small entries tell only two addresses apart, so each small tier has an alignment. */
MT_INLINE bool mt_tier_may_hold(enum mt_tier tier, uintptr_t address)
{
    return mt_tier_is_large(tier) || (tier == MT_TIER_1   ? address % 8 != 0
                                      : tier == MT_TIER_8 ? address % 16 == 8
                                                          : address % 16 == 0);
}

MT_INLINE bool mt_blocks_fills_32(const struct mt_blocks *blocks, uint64_t size)
{
    return size + MT_LOAD(blocks->padding) >= 32;
}

MT_INLINE enum mt_tier mt_blocks_tier(const struct mt_blocks *blocks, uintptr_t address,
                                      uint64_t size)
{
    if (size >= MT_SMALL_BELOW)
        return size >> MT_REGION_SHIFT ? MT_TIER_64K : MT_TIER_512;
    if (address % 16)
        return address % 8 ? MT_TIER_1 : MT_TIER_8;
    return mt_blocks_fills_32(blocks, size) ? MT_TIER_32 : MT_TIER_16;
}

/* Where a block at `address` would be in a tier, or NULL. */
MT_INLINE void *mt_blocks_entry(const struct mt_blocks *blocks, enum mt_tier tier,
                                uintptr_t address)
{
    const struct mt_span *span = MT_ACQUIRE(blocks->spans[(address >> MT_SPAN_SHIFT) % MT_SPANS]);

    if (mt_unlikely(!span || !mt_tier_may_hold(tier, address)))
        return NULL;

    char *leaf = MT_ACQUIRE(span->leaves[tier][(address >> MT_REGION_SHIFT) % MT_REGIONS]);
    if (mt_unlikely(!leaf))
        return NULL;

    const uint32_t at = (uint32_t)address % (1U << MT_REGION_SHIFT) >> mt_tier_granule_shift(tier);
    return leaf + at * mt_tier_entry_bytes(tier);
}

/* An entry in one word, which is 0 if it is empty. It is read once, as a neighbour may share it. */
MT_INLINE uint64_t mt_entry_word(enum mt_tier tier, const void *entry)
{
    return mt_tier_is_large(tier) ? MT_LOAD(((const struct mt_large_entry *)entry)->key)
                                  : MT_LOAD(*(const uint32_t *)entry);
}

/* Whether the entry's block, if it has one, is the one at `address`. */
MT_INLINE bool mt_entry_is_for(enum mt_tier tier, uint64_t word, uintptr_t address)
{
    return mt_tier_is_large(tier) ? (uint16_t)word == (uint16_t)address
                                  : !((word >> 5 ^ address) & 16);
}

MT_INLINE struct mt_block mt_entry_block(enum mt_tier tier, const void *entry, uint64_t word)
{
    if (mt_tier_is_large(tier))
        return (struct mt_block){ MT_LOAD(((const struct mt_large_entry *)entry)->size),
                                  (uint32_t)(word >> 16) };
    return (struct mt_block){ word % MT_SMALL_BELOW, (uint32_t)word >> MT_ENTRY_CELL_SHIFT };
}

MT_INLINE void mt_entry_set(enum mt_tier tier, void *entry, uintptr_t address,
                            struct mt_block block)
{
    struct mt_large_entry *large = entry;

    if (mt_tier_is_large(tier)) {
        MT_STORE(large->size, block.size);
        MT_STORE(large->key, (uint64_t)block.cell << 16 | (uint16_t)address);
    } else {
        MT_STORE(*(uint32_t *)entry, block.cell << MT_ENTRY_CELL_SHIFT |
                                         (uint32_t)(address & 16) << 5 | (uint32_t)block.size);
    }
}

MT_INLINE void mt_entry_clear(enum mt_tier tier, void *entry)
{
    if (mt_tier_is_large(tier))
        MT_STORE(((struct mt_large_entry *)entry)->key, 0);
    else
        MT_STORE(*(uint32_t *)entry, 0);
}

#endif
