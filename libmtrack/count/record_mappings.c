#include "libmtrack/count/record.h"

#include "libmtrack/base/lock.h"
#include "libmtrack/count/attribute.h"
#include "libmtrack/count/gaps.h"
#include "libmtrack/dump/schedule.h"

#include <sys/auxv.h>

struct job {
    enum mt_map_change change;
    struct mt_range range;
    enum mt_pages before;
    bool has_grown;
};

static void change_locked(void *argument)
{
    struct job *job = argument;

    job->before = mt_mappings_change_locked(job->change, job->range);
    job->has_grown = mt_mapped.bytes > mt_checkpoint_above[MT_GROWTH_MAPPED];
}

enum mt_pages mt_record_map(const struct mt_caller *caller, enum mt_map_change change,
                            const void *start, uint64_t size, enum mt_pages pages)
{
    const uintptr_t page_mask = getauxval(AT_PAGESZ) - 1;
    const uintptr_t end = ((uintptr_t)start + size + page_mask) & ~page_mask;
    struct job job = { change, { (uintptr_t)start, end, 0, pages, false }, MT_PAGES_OTHER, false };

    /* The kernel refuses the first two, so they change nothing. */
    if ((uintptr_t)start & page_mask || (size | end) >> MT_ADDRESS_BITS || mt_is_foreign(caller))
        return MT_PAGES_OTHER;

    struct mt_thread *thread = mt_enter(caller);
    if (!thread)
        return MT_PAGES_OTHER;
    mt_spend(thread, size);
    if (pages == MT_PAGES_WRITABLE)
        job.range.cell = mt_attribute(thread, caller, mt_context(MT_KIND_MAPPING, 0)).id;
    if (job.range.cell >= mt_first_cell)
        mt_cell_wide(job.range.cell); /* the first use takes the lock itself */
    if (!mt_locked(change_locked, &job))
        mt_gap(MT_GAP_UNRECORDED_CALL);
    if (job.has_grown)
        thread->leaving |= MT_LEAVE_CHECKPOINT;
    mt_leave(thread);
    return job.before;
}
