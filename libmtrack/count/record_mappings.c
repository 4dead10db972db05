#include "libmtrack/count/record.h"

#include "libmtrack/base/lock.h"
#include "libmtrack/count/attribute.h"
#include "libmtrack/count/gaps.h"
#include "libmtrack/dump/schedule.h"

#include <sys/auxv.h>

struct change {
    struct mt_range range; /* afterwards, what was there */
    bool protects;
    bool has_grown;
};

static void change_locked(void *argument)
{
    struct change *change = argument;

    if (change->protects)
        mt_mappings_protect_locked(change->range);
    else
        change->range = mt_mappings_set_locked(change->range);
    change->has_grown = mt_mapped.bytes > mt_checkpoint_above[MT_GROWTH_MAPPED];
}

static struct mt_range record_change(const struct mt_caller *caller, const void *start,
                                     uint64_t size, enum mt_pages pages, bool protects)
{
    const uintptr_t page_mask = getauxval(AT_PAGESZ) - 1;
    const uintptr_t end = ((uintptr_t)start + size + page_mask) & ~page_mask;
    const struct mt_range nothing = { 0 };
    struct change change = { { (uintptr_t)start, end, 0, pages }, protects, false };

    /* The kernel refuses these, so they change nothing. */
    if ((uintptr_t)start & page_mask || end >> MT_ADDRESS_BITS || mt_is_foreign(caller))
        return nothing;

    struct mt_thread *thread = mt_enter(caller);
    if (!thread)
        return nothing;
    mt_spend(thread, end - (uintptr_t)start);
    if (pages == MT_PAGES_WRITABLE)
        change.range.cell = mt_attribute(thread, caller, mt_context(MT_KIND_MAPPING, 0)).id;
    if (!mt_locked(change_locked, &change)) {
        mt_gap(MT_GAP_UNRECORDED_CALL);
        change.range = nothing;
    }
    if (change.has_grown)
        thread->leaving |= MT_LEAVE_CHECKPOINT;
    mt_leave(thread);
    return change.range;
}

struct mt_range mt_record_map(const struct mt_caller *caller, const void *start, uint64_t size,
                              enum mt_pages pages)
{
    return record_change(caller, start, size, pages, false);
}

void mt_record_protect(const struct mt_caller *caller, const void *start, uint64_t size,
                       enum mt_pages pages)
{
    record_change(caller, start, size, pages, true);
}

static void restore_locked(void *range)
{
    mt_mappings_restore_locked(*(const struct mt_range *)range);
}

void mt_record_map_undo(struct mt_range before)
{
    if (before.pages != MT_PAGES_OTHER && !mt_locked(restore_locked, &before))
        mt_gap(MT_GAP_UNRECORDED_CALL);
}
