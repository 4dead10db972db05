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
    mt_cell_wide(range->cell)->bytes[MT_FLOW_MADE] += range->end - range->start;
    mt_mapped.bytes += range->end - range->start;
    mt_mapped.peak = MT_MAX(mt_mapped.peak, mt_mapped.bytes);
    mt_mapped.high = MT_MAX(mt_mapped.high, mt_mapped.bytes);
}

static void count_out(const struct mt_range *range)
{
    if (!is_counted(range))
        return;
    mt_cell_wide(range->cell)->bytes[MT_FLOW_FREED] += range->end - range->start;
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

static bool continues(const struct mt_range *range, const struct mt_range *next)
{
    return range->end == next->start && range->pages == next->pages && range->cell == next->cell &&
           range->leaving == next->leaving;
}

/* Joins like neighbours and drops what is gone, from the range before `first` to that at `end`. */
static void tidy(size_t first, size_t end)
{
    size_t kept = first - (first > 0);

    end += end < count;
    for (size_t at = kept; at < end; at++) {
        if (kept > 0 && continues(&ranges[kept - 1], &ranges[at]))
            ranges[kept - 1].end = ranges[at].end;
        else if (ranges[at].pages != MT_PAGES_OTHER)
            ranges[kept++] = ranges[at];
    }
    resize(kept, end - kept, 0);
}

/* Returns whether it was not so already. */
static bool turn(struct mt_range *range, enum mt_pages pages, uint32_t cell)
{
    if (range->pages == pages)
        return false;
    count_out(range);
    range->pages = pages;
    range->cell = cell;
    count_in(range);
    return true;
}

enum mt_pages mt_mappings_change_locked(enum mt_map_change change, struct mt_range range)
{
    if (range.start >= range.end || (!count && change != MT_MAP_SET) || !make_room())
        return MT_PAGES_OTHER;

    const size_t first = split(range.start);
    size_t end = split(range.end);
    const enum mt_pages before =
        first < end && ranges[first].start == range.start ? ranges[first].pages : MT_PAGES_OTHER;
    bool made = change == MT_MAP_SET;

    for (struct mt_range *at = ranges + first; at < ranges + end; at++) {
        if (change == MT_MAP_PROTECT)
            made |= turn(at, range.pages, range.cell);
        else if (change == MT_MAP_SET || (change == MT_MAP_LEFT && at->leaving))
            turn(at, MT_PAGES_OTHER, 0);
        else
            at->leaving = change == MT_MAP_LEAVE;
    }
    if (change == MT_MAP_SET) {
        resize(first, end - first, 1);
        ranges[first] = range;
        end = first + 1;
        count_in(&range);
    }
    tidy(first, end);
    if (made && is_counted(&range))
        mt_cell_wide(range.cell)->calls[MT_FLOW_MADE]++;
    return before;
}
