#include "libmtrack/count/blocks.h"
#include "tests/unit/unit.h"

static struct mt_blocks table;

/* Returns the block that it displaces. */
static struct mt_block put(uintptr_t address, uint64_t size, uint32_t cell)
{
    struct mt_block stale;

    EXPECT(mt_blocks_put(&table, address, (struct mt_block){ size, cell }, &stale));
    return stale;
}

static bool takes(uintptr_t address, uint64_t size, uint32_t cell)
{
    const struct mt_block block = mt_blocks_take(&table, address);

    return block.cell == cell && (!cell || block.size == size);
}

TEST(a_block_of_any_size_and_alignment_is_found_once)
{
    static const uint64_t SIZES[] = { 0, 1, 8, 16, 31, 32, 511, 512, 65535, 65536, 1ULL << 40 };

    for (size_t i = 0; i < MT_LENGTH(SIZES); i++) {
        for (uintptr_t address = place(1) - 33; address <= place(1) + 33; address++) {
            EXPECT(!put(address, SIZES[i], (1 << MT_CELL_BITS) - 1).cell);
            EXPECT(takes(address, SIZES[i], (1 << MT_CELL_BITS) - 1));
            EXPECT(takes(address, 0, 0));
        }
    }
}

TEST(an_address_near_a_block_does_not_find_it)
{
    static const uint64_t SIZES[] = { 1, 8, 16, 32, 600, 70000 };

    for (size_t i = 0; i < MT_LENGTH(SIZES); i++) {
        put(place(1), SIZES[i], 7);
        for (uintptr_t address = place(1) - 600; address < place(1) + 600; address++)
            EXPECT(address == place(1) || takes(address, 0, 0));
        ck_assert(takes(place(1), SIZES[i], 7));
    }
}

/* Lays blocks of many sizes end to end, as an allocator with this step and smallest block would. */
static void pack(uint64_t step, uint64_t smallest)
{
    static const uint32_t LIMITS[] = { 10, 40, 40, 40, 600, 600, 70000 };

    for (uint32_t pass = 0; pass < 2; pass++) {
        uintptr_t address = ((uintptr_t)1 << 40) - 4096;
        uint64_t random = step;

        for (uint32_t cell = 1; cell <= 2000; cell++) {
            const uint64_t size = draw(&random, LIMITS[draw(&random, MT_LENGTH(LIMITS))]);

            EXPECT(pass ? takes(address, size, cell) : !put(address, size, cell).cell);
            address += MT_MAX((size + step - 1) / step * step, smallest);
        }
    }
}

TEST(neighbours_never_share_a_record)
{
    pack(1, 1);
    pack(8, 8);
    pack(16, 16);
    table.padding = 32;
    pack(16, 32);
}

TEST(a_record_that_was_never_taken_is_handed_back_when_displaced)
{
    static const uint64_t SIZES[] = { 8, 40, 600, 70000 };

    for (size_t i = 0; i < MT_LENGTH(SIZES); i++) {
        put(place(i), SIZES[i], 5);

        const struct mt_block stale = put(place(i), SIZES[i] + 1, 6);
        EQUAL(stale.cell, 5);
        EQUAL(stale.size, SIZES[i]);
        ck_assert(takes(place(i), SIZES[i] + 1, 6));
        ck_assert(takes(place(i), 0, 0));
    }
}

TEST(an_address_beyond_the_address_space_is_refused)
{
    const uintptr_t beyond = (uintptr_t)1 << 60 | place(1);
    struct mt_block stale;

    put(place(1), 40, 5);
    ck_assert(!mt_blocks_put(&table, beyond, (struct mt_block){ 40, 6 }, &stale));
    ck_assert(takes(beyond, 0, 0));
    ck_assert(takes(place(1), 40, 5));
}

static void use_every_fourth(uint32_t number)
{
    for (uint32_t i = number; i < 40000; i += 4)
        EXPECT(!put(place(0) + 48UL * i, 33 + number, i + 1).cell);
    for (uint32_t i = number; i < 40000; i += 4)
        EXPECT(takes(place(0) + 48UL * i, 33 + number, i + 1));
}

TEST(threads_file_neighbouring_blocks_at_once)
{
    run_threads(4, use_every_fourth);
}
