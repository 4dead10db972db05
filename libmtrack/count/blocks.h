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

/* Where a small block at `address` would be in the common tier, or NULL. */
MT_INLINE uint32_t *mt_blocks_common_entry(const struct mt_blocks *blocks, uintptr_t address)
{
    const struct mt_span *span = MT_ACQUIRE(blocks->spans[(address >> MT_SPAN_SHIFT) % MT_SPANS]);

    if (mt_unlikely(!span || address % 16))
        return NULL;

    uint32_t *leaf =
        MT_ACQUIRE(span->leaves[MT_TIER_32][(address >> MT_REGION_SHIFT) % MT_REGIONS]);
    return mt_likely(leaf) ? leaf + (address >> 5) % ((1 << MT_REGION_SHIFT) / 32) : NULL;
}

MT_INLINE bool mt_blocks_fills_32(const struct mt_blocks *blocks, uint64_t size)
{
    return size + MT_LOAD(blocks->padding) >= 32;
}

MT_INLINE uint32_t mt_entry_of(uintptr_t address, struct mt_block block)
{
    return block.cell << MT_ENTRY_CELL_SHIFT | (uint32_t)(address & 16) << 5 | (uint32_t)block.size;
}

MT_INLINE bool mt_entry_is_for(uint32_t entry, uintptr_t address)
{
    return !((entry >> 5 ^ address) & 16);
}

/* The common tier's entry for a small block, if that is where it belongs and the entry is empty. */
MT_INLINE uint32_t *mt_blocks_vacancy(const struct mt_blocks *blocks, uintptr_t address,
                                      uint64_t size)
{
    uint32_t *entry =
        mt_blocks_fills_32(blocks, size) ? mt_blocks_common_entry(blocks, address) : NULL;

    return mt_likely(entry && !MT_LOAD(*entry)) ? entry : NULL;
}

MT_INLINE struct mt_block mt_entry_block(uint32_t entry)
{
    return (struct mt_block){ entry % MT_SMALL_BELOW, entry >> MT_ENTRY_CELL_SHIFT };
}

#endif
