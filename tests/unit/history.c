/* Averages, recent maxima and the timeline, on a clock that the tests move. */
#include "libmtrack/count/history.h"
#include "libmtrack/count/control.h"
#include "libmtrack/count/record.h"
#include "tests/unit/unit.h"

#include <sys/mman.h>

static void begin(void)
{
    START("MTRACK_TICK_MS=100");
    mt_control_push("cache");
}

static struct mt_dump_category cache(void)
{
    return *category(snapshot(), "cache");
}

TEST(a_young_process_averages_over_its_own_life)
{
    begin();
    pass_ms(300);
    allocate(place(0), 4000);
    pass_ms(100);
    EQUAL(cache().avg_bytes, 1000);
}

TEST(the_average_is_right_across_idle_periods)
{
    begin();
    allocate(place(0), 6400);
    pass_ms(1000000);
    release(place(0));
    pass_ms(1600);
    EQUAL(cache().avg_bytes, 4800);
    pass_ms(4750);
    EQUAL(cache().avg_bytes, 50);
    pass_ms(50);
    EQUAL(cache().avg_bytes, 0);
    EQUAL(cache().max_bytes, 6400);
}

TEST(a_dump_never_moves_the_window)
{
    begin();
    allocate(place(0), 6400);
    pass_ms(6400);
    release(place(0));
    for (uint64_t ms = 0; ms < 6400; ms += 20) {
        EXPECT(cache().avg_bytes == 6400 - ms);
        EXPECT(cache().avg_bytes == 6400 - ms);
        pass_ms(20);
    }
}

TEST(a_burst_before_an_idle_period_is_dated_to_within_a_small_part_of_it)
{
    begin();
    for (uint64_t i = 0; i < 10000; i++)
        allocate(place(0) + 1024 * i, 1000);
    pass_ms(100000);
    for (uint64_t i = 0; i < 10000; i++)
        release(place(0) + 1024 * i);
    pass_ms(3200);
    ck_assert_double_eq_tol((double)cache().avg_bytes, 5e6, 5e4);
}

TEST(however_busy_a_thread_was_it_misdates_at_most_128_KiB)
{
    begin();
    for (uint64_t i = 0; i < 200000; i++) {
        allocate(place(0), 500);
        release(place(0));
    }
    pass_ms(100000);
    for (uint64_t i = 0; i < 1000; i++)
        allocate(place(0) + 512 * i, 500);
    ck_assert_uint_le(cache().avg_bytes, 128 << 10);
}

static uint64_t rss_after(uint64_t ms)
{
    pass_ms(ms);
    mt_record_poll();
    return mt_history.rss.bytes;
}

TEST(the_rss_is_read_again_when_the_heap_has_moved_or_after_a_while)
{
    const uint64_t bytes = 64 << 20;

    begin();

    const uint64_t before = rss_after(3000);
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    EQUAL(rss_after(40), before);
    allocate(place(0), 16 * bytes);
    pass_ms(40);
    release(place(0));
    ck_assert_uint_gt(mt_history.rss.bytes, before + bytes / 2);
    rss_after(40);
    munmap(pages, bytes);
    ck_assert_uint_gt(rss_after(400), before + bytes / 2);
    ck_assert_uint_lt(rss_after(100), before + bytes / 2);
}

TEST(the_recent_maximum_dates_a_spike)
{
    begin();
    allocate(place(0), 100);
    allocate(place(1), 9000);
    release(place(1));
    EQUAL(cache().recent_max_bytes, 9100);
    EQUAL(cache().recent_max_bytes, 100);
    allocate(place(1), 50);
    release(place(1));

    const struct mt_dump_category last = cache();
    EQUAL(last.recent_max_bytes, 150);
    EQUAL(last.max_bytes, 9100);
}

TEST(the_timeline_keeps_each_spike_when_points_merge)
{
    const uint64_t apart_ms = 3600000;
    uint64_t seen = 0;

    begin();
    allocate(place(0), 10);
    for (uint64_t spike = 1; spike <= 20; spike++) {
        pass_ms(apart_ms);
        allocate(place(1), 3000 * (21 - spike));
        release(place(1));
    }
    pass_ms(apart_ms);

    const struct mt_dump *dump = snapshot();
    ck_assert_uint_le(dump->points_count, MT_POINT_LIMIT);
    EQUAL(dump->levels_count, dump->points_count);
    for (size_t i = 0; i < dump->points_count; i++) {
        const struct mt_dump_point *point = &dump->points[i];

        EQUAL(dump->levels[i].bytes, point->heap_bytes);
        if (point->heap_bytes == 10)
            continue;
        seen++;
        EQUAL(point->heap_bytes, 10 + 3000 * (21 - seen));
        ck_assert_uint_lt(seen * apart_ms - point->start_ms, dump->points[1].start_ms);
    }
    EQUAL(seen, 20);
}
