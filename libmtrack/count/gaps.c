#include "libmtrack/count/gaps.h"

uint64_t mt_gaps[MT_GAP_COUNT];

const char *const mt_gap_names[MT_GAP_COUNT] = {
#define X(id, name) name,
    MT_GAPS(X)
#undef X
};

void mt_gap(enum mt_gap kind)
{
    MT_ADD_SHARED(mt_gaps[kind], 1);
}

void mt_gaps_clear(void)
{
    for (uint32_t kind = 0; kind < MT_GAP_COUNT; kind++)
        MT_STORE(mt_gaps[kind], 0);
}
