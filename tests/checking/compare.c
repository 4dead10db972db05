/* Compares the stack of every recorded call with unw_backtrace, frame for frame. */
#define UNW_LOCAL_ONLY
#ifndef MT_CHECKING
#define MT_CHECKING
#endif
#include "libmtrack/base/lock.h"
#include "libmtrack/base/text.h"
#include "libmtrack/count/attribute.h"
#include "libmtrack/settings.h"
#include "libmtrack/stack/frames.h"

#include <libunwind.h>

enum {
    FRAME_LIMIT = 256,
};

static uint64_t checked;
static uint64_t different;

static bool is_at(const struct mt_frame *frame, uintptr_t pc)
{
    return mt_frame_address(frame) + (frame->module ? frame->module->map->l_addr : 0) == pc;
}

/* Where ours ends for want of unwind information, libunwind may guess on. */
static bool agrees(const struct mt_tree *tree, struct mt_path stack, void *const *pc,
                   void *const *end)
{
    bool interrupted = false;
    uint64_t depth = 0;

    for (uint32_t id; (id = mt_tree_pop(tree, &stack)); depth++, pc++) {
        const struct mt_frame *frame = mt_frame(id);

        if (depth == MT_MIN(mt_settings.depth, FRAME_LIMIT / 2))
            return true;
        if (pc == end || !is_at(frame, (uintptr_t)*pc + interrupted))
            return false;
        interrupted = frame->rule.kind == MT_RULE_SIGNAL;
    }
    if (stack.parent == MT_ROOT(MT_CUT_DEPTH))
        return depth == mt_settings.depth && pc != end;
    return stack.parent != MT_ROOT(MT_CUT_NONE) || pc == end;
}

void mt_attribute_check(const struct mt_thread *thread, const struct mt_caller *caller,
                        uint32_t cell)
{
    void *frames[FRAME_LIMIT];
    void *const *end = frames + unw_backtrace(frames, FRAME_LIMIT);
    void *const *first = frames;

    while (first < end && (uintptr_t)*first != caller->pc)
        first++;
    MT_ADD_SHARED(checked, 1);
    if (!agrees(&thread->tree, *mt_cell_key(cell), first, end))
        MT_ADD_SHARED(different, 1);
}

static void say_locked(void *unused)
{
    (void)unused;
    mt_say_locked("checked ", mt_digits(MT_LOAD(checked)).text, " stacks, ",
                  mt_digits(MT_LOAD(different)).text, " differ");
}

__attribute__((destructor)) static void say(void)
{
    mt_locked(say_locked, NULL);
}
