/*
 * A count of frees that any thread may add to. Usually one consumer makes them all, so the first
 * thread to come gets a pair of counters of its own, and needs no atomic operation.
 */
#ifndef MT_COUNT_FREES_H
#define MT_COUNT_FREES_H

#include "libmtrack/arch/arch.h"

struct mt_frees {
    const void *first; /* the writer of index 0; index 1 is everyone else's */
    uint64_t counts[2];
    uint64_t bytes[2];
};

/* `writer` stands for the calling thread's state, or is NULL. */
MT_INLINE void mt_frees_add(struct mt_frees *frees, const void *writer, uint64_t count,
                            uint64_t bytes)
{
    const void *first = MT_LOAD(frees->first);

    if (writer && (first == writer ||
                   (!first && __atomic_compare_exchange_n(&frees->first, &first, writer, false,
                                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED)))) {
        mt_add(&frees->counts[0], count);
        mt_add(&frees->bytes[0], bytes);
    } else {
        MT_ADD_SHARED(frees->counts[1], count);
        MT_ADD_SHARED(frees->bytes[1], bytes);
    }
}

MT_INLINE uint64_t mt_frees_count(const struct mt_frees *frees)
{
    return MT_LOAD(frees->counts[0]) + MT_LOAD(frees->counts[1]);
}

MT_INLINE uint64_t mt_frees_bytes(const struct mt_frees *frees)
{
    return MT_LOAD(frees->bytes[0]) + MT_LOAD(frees->bytes[1]);
}

#endif
