#include "libmtrack/base/memory.h"
#include "libmtrack/count/record.h"
#include "tests/unit/unit.h"

enum {
    PAGES = 96,
};

static void *page(uint64_t number)
{
    return (void *)(place(0) + number * MT_PAGE_BYTES);
}

SITE static enum mt_pages change(enum mt_map_change kind, uint64_t first, uint64_t count,
                                 enum mt_pages pages)
{
    const enum mt_pages before =
        mt_record_map(MT_CALLER, kind, page(first), count * MT_PAGE_BYTES, pages);

    mt_keep_frame();
    return before;
}

static enum mt_pages map(uint64_t first, uint64_t count, enum mt_pages pages)
{
    return change(MT_MAP_SET, first, count, pages);
}

static void protect(uint64_t first, uint64_t count, enum mt_pages pages)
{
    change(MT_MAP_PROTECT, first, count, pages);
}

TEST(mapped_bytes_equal_a_page_by_page_models)
{
    enum mt_pages model[PAGES] = { MT_PAGES_OTHER };
    uint64_t peak = 0;
    uint64_t random = 3;

    start();
    for (uint32_t step = 1; step <= 5000; step++) {
        const uint32_t first = draw(&random, PAGES);
        const uint32_t count = 1 + draw(&random, MT_MIN(PAGES - first, 12));
        const enum mt_pages pages = draw(&random, 3);
        const bool protects = pages != MT_PAGES_OTHER && draw(&random, 2);
        uint64_t bytes = 0;

        if (protects)
            protect(first, count, pages);
        else
            EXPECT(map(first, count, pages) == model[first]);
        for (uint32_t i = first; i < first + count; i++)
            if (!protects || model[i] != MT_PAGES_OTHER)
                model[i] = pages;
        for (uint32_t i = 0; i < PAGES; i++)
            bytes += model[i] == MT_PAGES_WRITABLE ? MT_PAGE_BYTES : 0;
        peak = MT_MAX(peak, bytes);
        EXPECT(mt_mapped.bytes == bytes);
        EXPECT(step % 100 || total(snapshot(), MT_KIND_MAPPING).live_bytes == bytes);
    }
    EQUAL(snapshot()->process->mapped_peak_bytes, peak);
    EQUAL(snapshot()->process->peak_bytes, 0);
}

static uint64_t table_bytes(void)
{
    return mt_usage[MT_PART_MAPPINGS].live;
}

TEST(like_neighbours_are_joined_so_the_table_stays_small)
{
    start();
    map(0, 5000, MT_PAGES_RESERVED);

    const uint64_t before = table_bytes();
    for (uint64_t i = 0; i < 5000; i++) {
        protect(i, 1, MT_PAGES_WRITABLE);
        protect(i, 1, MT_PAGES_RESERVED);
    }
    EQUAL(table_bytes(), before);
    EQUAL(total(snapshot(), MT_KIND_MAPPING).calls, 5000);
}

TEST(an_unmap_that_fails_changes_nothing)
{
    start();
    map(0, 10, MT_PAGES_WRITABLE);
    map(10, 90, MT_PAGES_RESERVED);
    change(MT_MAP_LEAVE, 2, 50, MT_PAGES_OTHER);
    change(MT_MAP_STAYED, 2, 50, MT_PAGES_OTHER);

    const struct mt_dump_row mapped = total(snapshot(), MT_KIND_MAPPING);
    EQUAL(mapped.calls, 1);
    EQUAL(mapped.bytes, 10UL * MT_PAGE_BYTES);
    EQUAL(mapped.live_bytes, 10UL * MT_PAGE_BYTES);
}

TEST(pages_that_another_thread_gets_during_an_unmap_stay)
{
    start();
    map(0, 10, MT_PAGES_WRITABLE);
    change(MT_MAP_LEAVE, 0, 10, MT_PAGES_OTHER);
    map(4, 3, MT_PAGES_WRITABLE);
    change(MT_MAP_LEFT, 0, 10, MT_PAGES_OTHER);
    EQUAL(total(snapshot(), MT_KIND_MAPPING).live_bytes, 3UL * MT_PAGE_BYTES);
}
