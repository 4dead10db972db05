#include "libmtrack/count/sample.h"
#include "libmtrack/count/record.h"
#include "tests/unit/unit.h"

#include <math.h>

TEST(exact_mode_keeps_every_call_at_its_own_size)
{
    START("MTRACK_SAMPLE=1");
    for (uint64_t size = 0; size < 1000; size++) {
        EXPECT(mt_sample_draw(size));
        EXPECT(mt_sample_calls(mt_sample_weigh(size).count) == 1);
        EXPECT(mt_sample_weigh(size).bytes == size);
    }
}

TEST(a_call_as_large_as_the_mean_is_always_kept)
{
    START("MTRACK_SAMPLE=4K");
    for (uint64_t size = 4096; size < 5000; size++) {
        EXPECT(mt_sample_draw(size));
        EXPECT(mt_sample_weigh(size).count == mt_settings.count_unit);
        EXPECT(mt_sample_weigh(size).bytes == size);
    }
}

TEST(weighed_draws_estimate_calls_and_bytes_without_bias)
{
    static const uint64_t SIZES[] = { 0, 1, 24, 100, 700, 1023 };
    const double calls = 1e6;

    START("MTRACK_SAMPLE=1K", "MTRACK_SEED=1");
    for (size_t i = 0; i < MT_LENGTH(SIZES); i++) {
        const struct mt_weight weight = mt_sample_weigh(SIZES[i]);
        const double error = 4 * sqrt(calls * (1024 / (double)MT_MAX(SIZES[i], 1) - 1)) + 500;
        uint64_t kept = 0;

        for (uint32_t call = 0; call < calls; call++)
            kept += mt_sample_draw(SIZES[i]);
        ck_assert_double_eq_tol((double)mt_sample_calls(kept * weight.count), calls, error);
        ck_assert_double_eq_tol((double)(kept * weight.bytes), calls * (double)SIZES[i],
                                error * (double)SIZES[i] + 1);
    }
}

/* Small calls are drawn by groups, with which a program's period might fall in step. */
TEST(every_place_in_a_period_is_drawn_as_often_as_its_size_asks)
{
    static const uint64_t SIZES[] = { 0, 40, 255, 256, 9000 };
    const uint32_t rounds = 40000;
    uint64_t kept[MT_SAMPLE_GROUP] = { 0 };

    START("MTRACK_SAMPLE=64K", "MTRACK_SEED=1");
    for (size_t i = 0; i < MT_LENGTH(SIZES); i++) {
        const double each = rounds * (double)MT_MAX(SIZES[i], 1) / (64 * KIB);
        uint64_t sum = 0;

        memset(kept, 0, sizeof kept);
        for (uint32_t call = 0; call < rounds * MT_SAMPLE_GROUP; call++)
            kept[call % MT_SAMPLE_GROUP] +=
                !mt_record_skips_copy(SIZES[i]) && mt_sample_draw(SIZES[i]);
        for (uint32_t at = 0; at < MT_SAMPLE_GROUP; at++) {
            EXPECT(fabs((double)kept[at] - each) < 5 * sqrt(each) + 3);
            sum += kept[at];
        }
        ck_assert_double_eq_tol((double)sum, each * MT_SAMPLE_GROUP,
                                4 * sqrt(each * MT_SAMPLE_GROUP));
    }
}

TEST(a_sampled_block_is_freed_at_the_weight_it_came_with)
{
    START("MTRACK_SAMPLE=1K", "MTRACK_SEED=1");
    for (uint64_t i = 0; i < 50000; i++)
        allocate(place(0) + 304 * i, i % 300);
    ck_assert_uint_gt(total(snapshot(), MT_KIND_HEAP).live_bytes, 0);
    for (uint64_t i = 0; i < 50000; i++)
        release(place(0) + 304 * i);

    const struct mt_dump *dump = snapshot();
    EQUAL(total(dump, MT_KIND_HEAP).live_bytes, 0);
    EQUAL(total(dump, MT_KIND_HEAP).live_blocks, 0);
    EQUAL(dump->gaps_count, 0);
}
