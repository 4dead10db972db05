#include "libmtrack/count/mappings.h"

#include "libmtrack/base/memory.h"
#include "libmtrack/count/cells.h"
#include "libmtrack/count/gaps.h"

#include <string.h>

struct mt_mapped mt_mapped;

static struct mt_vector storage;
static struct mt_range *ranges; /* ascending, disjoint, never MT_PAGES_OTHER */
static size_t count;

static bool is_counted(const struct mt_range *range)
{
    return range->pages == MT_PAGES_WRITABLE && range->cell >= mt_first_cell;
}

static void count_in(const struct mt_range *range)
{
    if (!is_counted(range))
        return;
    mt_cell(range->cell)->bytes += range->end - range->start;
    mt_mapped.bytes += range->end - range->start;
    mt_mapped.peak = MT_MAX(mt_mapped.peak, mt_mapped.bytes);
    mt_mapped.high = MT_MAX(mt_mapped.high, mt_mapped.bytes);
}

static void count_out(const struct mt_range *range)
{
    if (!is_counted(range))
        return;
    mt_cell(range->cell)->freed_bytes += range->end - range->start;
    mt_mapped.bytes -= range->end - range->start;
}

/* Keeps room on both sides, for the two splits and the insertion that a change can need. */
static bool make_room(void)
{
    const size_t before = ranges ? (size_t)(ranges - (struct mt_range *)storage.items) : 0;

    if (before >= 3 && (before + count + 3) * sizeof *ranges <= storage.bytes)
        return true;
    if (!mt_vector_fit_locked(&storage, MT_PART_MAPPINGS, (2 * count + 6) * sizeof *ranges)) {
        mt_gap(MT_GAP_UNRECORDED_CALL);
        return false;
    }

    struct mt_range *items = storage.items;
    ranges = memmove(items + (storage.bytes / sizeof *items - count) / 2, items + before,
                     count * sizeof *items);
    return true;
}

/* Makes `old` ranges from `at` into `new` ones. The shorter side moves: mmap works downwards. */
static void resize(size_t at, size_t old, size_t new)
{
    if (old != new &&at < count / 2)
        ranges = memmove(ranges + old - new, ranges, at * sizeof *ranges);
    else if (old != new)
        memmove(ranges + at + new, ranges + at + old, (count - at - old) * sizeof *ranges);
    count += new - old;
}

/* Returns the index of the first range from `address` on, splitting one that spans it. */
static size_t split(uintptr_t address)
{
    size_t low = 0;

    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;

        if (ranges[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == count || ranges[low].start >= address)
        return low;
    resize(low, 0, 1);
    ranges[low] = ranges[low + 1];
    ranges[low].end = ranges[low + 1].start = address;
    return low + 1;
}

/* Joins like neighbours among the ranges from `first` to `end` and the two beside them. */
static void join(size_t first, size_t end)
{
    size_t kept = first - (first > 0);

    end += end < count;
    for (size_t at = kept + 1; at < end; at++) {
        if (ranges[kept].end == ranges[at].start && ranges[kept].pages == ranges[at].pages &&
            ranges[kept].cell == ranges[at].cell)
            ranges[kept].end = ranges[at].end;
        else
            ranges[++kept] = ranges[at];
    }
    if (kept + 1 < end)
        resize(kept + 1, end - kept - 1, 0);
}

struct mt_range mt_mappings_set_locked(struct mt_range range)
{
    struct mt_range before = { range.start, range.end, 0, MT_PAGES_OTHER };

    if (range.start >= range.end || !make_room())
        return before;

    const size_t first = split(range.start);
    const size_t end = split(range.end);
    const size_t added = range.pages != MT_PAGES_OTHER;
    if (first < end && ranges[first].start == range.start) {
        before.cell = ranges[first].cell;
        before.pages = ranges[first].pages;
    }
    for (size_t at = first; at < end; at++)
        count_out(&ranges[at]);
    resize(first, end - first, added);
    if (added)
        ranges[first] = range;
    join(first, first + added);
    count_in(&range);
    if (is_counted(&range))
        mt_cell(range.cell)->calls++;
    return before;
}

void mt_mappings_restore_locked(struct mt_range range)
{
    mt_mappings_set_locked(range);
    if (is_counted(&range)) {
        struct mt_cell *cell = mt_cell(range.cell);
        const uint64_t bytes = MT_MIN(range.end - range.start, cell->freed_bytes);

        cell->calls--;
        cell->bytes -= bytes;
        cell->freed_bytes -= bytes;
    }
}

void mt_mappings_protect_locked(struct mt_range range)
{
    bool changed = false;

    if (range.start >= range.end || !count || !make_room())
        return;

    const size_t first = split(range.start);
    const size_t end = split(range.end);
    for (size_t at = first; at < end; at++) {
        if (ranges[at].pages == range.pages)
            continue;
        count_out(&ranges[at]);
        ranges[at].pages = range.pages;
        ranges[at].cell = range.cell;
        count_in(&ranges[at]);
        changed = true;
    }
    join(first, end);
    if (changed && is_counted(&range))
        mt_cell(range.cell)->calls++;
}
