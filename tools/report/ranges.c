#include "tools/report/ranges.h"

void mt_ranges_add(struct mt_ranges *ranges, uint64_t low, uint64_t high, uint64_t item)
{
    if (low < high)
        MT_APPEND(ranges->list, (struct mt_range){ low, high, item, 0 });
}

static int outer_first(const void *left, const void *right, void *context)
{
    const struct mt_range *a = left;
    const struct mt_range *b = right;

    (void)context;
    if (a->low != b->low)
        return mt_order(a->low, b->low);
    return a->high != b->high ? mt_order(b->high, a->high) : mt_order(a->item, b->item);
}

/* From range number `from` outward, the first that ends after `address`. */
static size_t around(const struct mt_ranges *ranges, size_t from, uint64_t address)
{
    while (from && ranges->list.at[from - 1].high <= address)
        from = ranges->list.at[from - 1].enclosing;
    return from;
}

void mt_ranges_seal(struct mt_ranges *ranges)
{
    MT_SORT(ranges->list, outer_first, NULL);
    for (size_t i = 0; i < ranges->list.count; i++)
        ranges->list.at[i].enclosing = around(ranges, i, ranges->list.at[i].low);
}

const struct mt_range *mt_ranges_find(const struct mt_ranges *ranges, uint64_t address)
{
    size_t begun = 0;

    for (size_t end = ranges->list.count; begun < end;) {
        const size_t middle = begun + (end - begun) / 2;

        if (ranges->list.at[middle].low <= address)
            begun = middle + 1;
        else
            end = middle;
    }
    const size_t found = around(ranges, begun, address);
    return found ? &ranges->list.at[found - 1] : NULL;
}
