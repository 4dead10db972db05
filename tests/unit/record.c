/* Calls that a well-behaved program cannot make on purpose. */
#include "libmtrack/count/record.h"
#include "tests/unit/unit.h"

TEST(freeing_an_unknown_block_is_a_gap_and_no_free)
{
    start();
    allocate(place(0), 40);
    release(place(1));
    release(place(0));
    release(place(0));

    const struct mt_dump *dump = snapshot();
    EQUAL(total(dump, MT_KIND_HEAP).frees, 1);
    EQUAL(gap(dump, "unknown_free"), 2);
}

TEST(a_block_whose_address_is_used_again_is_a_missed_free)
{
    start();
    allocate(place(0), 40);
    allocate(place(0), 50);

    const struct mt_dump *dump = snapshot();
    EQUAL(total(dump, MT_KIND_HEAP).live_bytes, 50);
    EQUAL(dump->process->peak_bytes, 50);
    EQUAL(gap(dump, "missed_free"), 1);
}

TEST(a_block_that_cannot_be_filed_is_counted_and_not_left_live)
{
    start();
    allocate((uintptr_t)1 << 60, 40);

    const struct mt_dump *dump = snapshot();
    EQUAL(total(dump, MT_KIND_HEAP).bytes, 40);
    EQUAL(total(dump, MT_KIND_HEAP).live_bytes, 0);
    EQUAL(gap(dump, "untracked_block"), 1);
}

TEST(a_resize_that_is_undone_changes_nothing)
{
    start();
    allocate(place(0), 60000);

    const struct mt_resize resize = mt_record_resize_begin(MT_CALLER, (void *)place(0));
    mt_record_resize_undo(&resize);

    const struct mt_dump *dump = snapshot();
    const struct mt_dump_row heap = total(dump, MT_KIND_HEAP);
    EQUAL(heap.calls, 1);
    EQUAL(heap.frees, 0);
    EQUAL(heap.live_bytes, 60000);
    EQUAL(heap.at_peak_bytes, 60000);
    EQUAL(dump->process->peak_bytes, 60000);
    release(place(0));
    EQUAL(total(snapshot(), MT_KIND_HEAP).live_bytes, 0);
}
