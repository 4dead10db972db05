/*
 * The block table: the size and cell of every live block, found by address. Blocks themselves are
 * left as the allocator made them.
 *
 * The table shadows the address space, so it has the heap's own locality. A block is filed in the
 * coarsest tier whose granule it fills, so no two live blocks share an entry and none needs a lock.
 * Small glibc blocks cost 4 bytes for each 32, and those from 1 KiB up 16 bytes for each KiB.
 */
#ifndef MT_COUNT_BLOCKS_H
#define MT_COUNT_BLOCKS_H

#include "libmtrack/arch/arch.h"

enum mt_tier {
    MT_TIER_32, /* the common path's */
    MT_TIER_16,
    MT_TIER_1K,
    MT_TIER_8,
    MT_TIER_64K,
    MT_TIER_1, /* for pools that do not align their blocks */
    MT_TIERS,
};

enum {
    MT_SPAN_SHIFT = 30,
    MT_REGION_SHIFT = 16,
    MT_REGIONS = 1 << (MT_SPAN_SHIFT - MT_REGION_SHIFT),
    MT_SMALL_BELOW = 1024,
    /*
     * A small block's entry: cell (23 bits), bits 4 and 3 of the address, whether the size goes on,
     * its low 6 bits. From 64 bytes up a block covers the next granule too, whose entry holds the
     * rest of the size, and reads as empty because its cell is 0.
     */
    MT_ENTRY_CELL_SHIFT = 9,
    MT_ENTRY_SIZE_BITS = 6,
    MT_ENTRY_GOES_ON = 1 << MT_ENTRY_SIZE_BITS,
    MT_ENTRY_ADDRESS = 3 << 7,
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
    uint64_t padding; /* blocks up to this much short of 32 bytes still lie 32 apart */
    struct mt_span *spans[1 << (MT_ADDRESS_BITS - MT_SPAN_SHIFT)];
};

/* Returns false if it cannot be filed. `*stale` is the block that it displaces, if any. */
MT_APART bool mt_blocks_put_slow(struct mt_blocks *blocks, uintptr_t address, struct mt_block block,
                                 struct mt_block *stale);
MT_APART struct mt_block mt_blocks_take_slow(struct mt_blocks *blocks, uintptr_t address);

/* NULL also for an address that the common path does not take: out of range, or unaligned. */
MT_INLINE uint32_t *mt_blocks_common_entry(const struct mt_blocks *blocks, uintptr_t address)
{
    if (mt_unlikely(address & (UINTPTR_MAX << MT_ADDRESS_BITS | 7)))
        return NULL;

    const struct mt_span *span = MT_ACQUIRE(blocks->spans[address >> MT_SPAN_SHIFT]);
    if (mt_unlikely(!span))
        return NULL;
    uint32_t *leaf =
        MT_ACQUIRE(span->leaves[MT_TIER_32][(address >> MT_REGION_SHIFT) % MT_REGIONS]);
    return mt_likely(leaf) ? leaf + (uint16_t)address / 32 : NULL;
}

MT_INLINE uint32_t mt_entry_address(uintptr_t address)
{
    return (uint32_t)(address << 4) & MT_ENTRY_ADDRESS;
}

MT_INLINE void mt_entry_write(uint32_t *entry, uintptr_t address, struct mt_block block)
{
    const uint32_t rest = (uint32_t)block.size >> MT_ENTRY_SIZE_BITS;
    const uint32_t goes_on = rest != 0;

    MT_STORE(entry[goes_on], rest);
    MT_STORE(entry[0], block.cell << MT_ENTRY_CELL_SHIFT | mt_entry_address(address) |
                           goes_on * MT_ENTRY_GOES_ON | ((uint32_t)block.size % MT_ENTRY_GOES_ON));
}

MT_INLINE struct mt_block mt_entry_read(const uint32_t *entry, uint32_t word)
{
    const uint32_t goes_on = 0U - (word >> MT_ENTRY_SIZE_BITS & 1);
    const uint32_t rest = MT_LOAD(entry[1]) & goes_on & (MT_SMALL_BELOW / MT_ENTRY_GOES_ON - 1);

    return (struct mt_block){ rest << MT_ENTRY_SIZE_BITS | word % MT_ENTRY_GOES_ON,
                              word >> MT_ENTRY_CELL_SHIFT };
}

MT_INLINE bool mt_entry_is_for(uint32_t word, uintptr_t address)
{
    return word >> MT_ENTRY_CELL_SHIFT && (word & MT_ENTRY_ADDRESS) == mt_entry_address(address);
}

/* Files the block if it is of the common kind and displaces none. */
MT_INLINE bool mt_blocks_try_put(struct mt_blocks *blocks, uintptr_t address, struct mt_block block)
{
    if (mt_unlikely(block.size >= MT_SMALL_BELOW || block.size + blocks->padding < 32))
        return false;

    uint32_t *entry = mt_blocks_common_entry(blocks, address);
    if (mt_unlikely(!entry || MT_LOAD(*entry) >> MT_ENTRY_CELL_SHIFT))
        return false;
    mt_entry_write(entry, address, block);
    return true;
}

/* Removes a block. Call it before the allocator has the block back, and can hand it out again. */
MT_INLINE struct mt_block mt_blocks_take(struct mt_blocks *blocks, uintptr_t address)
{
    uint32_t *entry = mt_blocks_common_entry(blocks, address);
    const uint32_t word = mt_likely(entry) ? MT_LOAD(*entry) : 0;

    if (mt_unlikely(!mt_entry_is_for(word, address)))
        return mt_blocks_take_slow(blocks, address);
    MT_STORE(*entry, 0);
    return mt_entry_read(entry, word);
}

#endif
