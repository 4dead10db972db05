#include "tools/common/containers.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *mt_must(void *memory)
{
    if (!memory) {
        (void)fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
        exit(2);
    }
    return memory;
}

void *mt_zeroed(size_t count, size_t size)
{
    return mt_must(calloc(count ? count : 1, size));
}

void *mt_grow(void *items, size_t *capacity, size_t size)
{
    *capacity = *capacity ? 2 * *capacity : 4;
    return mt_must(reallocarray(items, *capacity, size));
}

void mt_sort(void *items, size_t count, size_t size,
             int (*compare)(const void *, const void *, void *), void *context)
{
    if (count > 1)
        qsort_r(items, count, size, compare, context);
}

/* The seed moves with ASLR, so no file can be made to collide. It never shows in the numbers. */
static uint64_t hash_of(const uint64_t *key, size_t words)
{
    uint64_t hash = (uintptr_t)&hash_of;

    for (size_t i = 0; i < words; i++) {
        const __uint128_t product = (__uint128_t)(hash ^ key[i]) * 0x9e3779b97f4a7c15U;

        hash = (uint64_t)product ^ (uint64_t)(product >> 64);
    }
    return (hash * 0xd6e8feb86659fd93U) >> 32;
}

static void widen(struct mt_index *index)
{
    const size_t mask = index->slots ? 2 * index->mask + 1 : 15;
    uint64_t *slots = mt_must(mask <= UINT32_MAX ? malloc((mask + 1) * sizeof *slots) : NULL);

    explicit_bzero(slots, (mask + 1) * sizeof *slots); /* a page read first would fault twice */
    for (size_t i = 0; index->slots && i <= index->mask; i++) {
        size_t at = (index->slots[i] >> 32) & mask;

        if (!index->slots[i])
            continue;
        while (slots[at])
            at = (at + 1) & mask;
        slots[at] = index->slots[i];
    }
    free(index->slots);
    index->slots = slots;
    index->mask = mask;
}

uint32_t mt_index_number(struct mt_index *index, const uint64_t *key, size_t words)
{
    const uint64_t hash = hash_of(key, words);

    if (!index->slots || 3 * index->count >= 2 * index->mask)
        widen(index);
    size_t at = hash & index->mask;
    for (; index->slots[at]; at = (at + 1) & index->mask) {
        const uint32_t number = (uint32_t)index->slots[at] - 1;

        if (index->slots[at] >> 32 == hash &&
            memcmp(index->keys.at + number * words, key, words * sizeof *key) == 0)
            return number;
    }
    for (size_t i = 0; i < words; i++)
        MT_APPEND(index->keys, key[i]);
    index->slots[at] = hash << 32 | ++index->count;
    return (uint32_t)index->count - 1;
}

void mt_index_free(struct mt_index *index)
{
    free(index->slots);
    free(index->keys.at);
    *index = (struct mt_index){ 0 };
}

uint32_t mt_edges_number(struct mt_edges *edges, uint32_t parent, uint32_t label)
{
    while (edges->first.count <= parent)
        MT_APPEND(edges->first, (struct mt_first_edges){ 0 });

    struct mt_edge *first = edges->first.at[parent].at;
    for (size_t i = 0; i < sizeof edges->first.at->at / sizeof *first; i++) {
        if (!first[i].number)
            first[i] = (struct mt_edge){ label, ++edges->count };
        if (first[i].label == label)
            return first[i].number - 1;
    }

    const uint32_t further = MT_NUMBER(&edges->further, (uint64_t)parent << 32 | label);
    if (further == edges->further_numbers.count)
        MT_APPEND(edges->further_numbers, edges->count++);
    return edges->further_numbers.at[further];
}

void mt_edges_free(struct mt_edges *edges)
{
    free(edges->first.at);
    mt_index_free(&edges->further);
    free(edges->further_numbers.at);
    *edges = (struct mt_edges){ 0 };
}
