#include "libmtrack/count/sample.h"

uint8_t mt_sample_filter[1 << MT_FILTER_BITS];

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
}

uint64_t mt_sample_seed_thread(void)
{
    return scramble(MT_ADD_SHARED(stream, 1));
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
