#include "libmtrack/count/sample.h"

uint8_t mt_sample_filter[1 << MT_FILTER_BITS] MT_SPARSE;

static uint64_t stream;

static uint64_t scramble(uint64_t value)
{
    for (uint32_t round = 0; round < 3; round++)
        value = mt_hash(value ^ value >> 31);
    return value;
}

void mt_sample_seed(uint64_t seed)
{
    MT_STORE(stream, scramble(seed));
    mt_self.random = 0;
    mt_self.skips = mt_self.skips_after = 0;
}

static uint64_t random_below(uint64_t limit)
{
    mt_self.random = mt_self.random * 0xd1342543de82ef95U + 1;
    return (uint64_t)((unsigned __int128)mt_self.random * limit >> 64);
}

static void plan_next_group(void)
{
    const int64_t place = (int64_t)random_below(MT_SAMPLE_GROUP);

    mt_self.skips = mt_self.skips_after + place;
    mt_self.skips_after = MT_SAMPLE_GROUP - 1 - place;
}

bool mt_sample_draw_by_chance(uint64_t size)
{
    uint64_t odds = size + !size;

    if (mt_unlikely(!mt_self.random)) {
        mt_self.random = scramble(MT_ADD_SHARED(stream, 1));
        plan_next_group();
    }
    if (size < mt_settings.sample_below / MT_SAMPLE_GROUP) {
        if (mt_sample_skips())
            return false;
        plan_next_group();
        odds *= MT_SAMPLE_GROUP;
    }
    return random_below(mt_settings.sample_below) < odds;
}

void mt_sample_note_block(const void *block, int32_t change)
{
    uint8_t *place = mt_sample_place(block);
    uint8_t count = MT_LOAD(*place);

    while (count != UINT8_MAX &&
           !__atomic_compare_exchange_n(place, &count, (uint8_t)(count + change), true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}
