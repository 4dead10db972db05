#include "libmtrack/count/attribute.h"

#include "libmtrack/base/lock.h"
#include "libmtrack/count/sites.h"

/* Outside a scope, the category follows from the stack and is no part of the key. */
MT_INLINE bool has_context(uint32_t id, uint32_t context)
{
    const uint32_t difference = mt_cell(id)->context ^ context;

    return !(context & MT_CONTEXT_SCOPED ? difference : difference >> MT_CONTEXT_KIND_SHIFT);
}

static void add_chunk_locked(void *argument)
{
    struct mt_thread *thread = argument;

    thread->next_cell = mt_cells_add_chunk_locked(thread, false);
}

/* Returns 0 without memory. */
MT_APART static uint32_t add_cell(struct mt_thread *thread, const struct mt_stack *stack,
                                  uint32_t context)
{
    if (thread->next_cell % MT_CHUNK_CELLS == 0) {
        thread->next_cell = 0;
        if (!mt_memory_is_full())
            mt_locked(add_chunk_locked, thread);
    }
    if (!thread->next_cell || !mt_tree_make_room(&thread->tree))
        return 0;

    const bool heap = mt_context_kind(context) == MT_KIND_HEAP;
    const struct mt_site site = mt_sites_choose(&thread->tree, stack, heap);
    const uint32_t id = thread->next_cell++;
    struct mt_cell *cell = mt_cell(id);

    cell->site = mt_gauge_fit(&thread->shares, site.gauge) ? site.gauge : MT_GAUGE_NO_SITE;
    cell->context = context & MT_CONTEXT_SCOPED ? context : context | site.category;
    MT_PUBLISH(cell->node, mt_tree_add(&thread->tree, stack->parent, stack->frame | MT_LEAF, id));
    return id;
}

MT_INLINE uint32_t walk_to_cell(struct mt_thread *thread, const struct mt_caller *caller,
                                uint32_t context)
{
    const struct mt_stack stack = mt_walk(&thread->trail, &thread->tree, caller);
    uint32_t id = 0;

    if (mt_likely(stack.frame)) {
        const uint32_t leaf =
            mt_tree_find(&thread->tree, stack.parent, stack.frame | MT_LEAF, has_context, context);

        id = leaf ? mt_tree_node(&thread->tree, leaf)->child : add_cell(thread, &stack, context);
        if (leaf && stack.checks && mt_memo_wants(&thread->memo, id))
            mt_memo_add(&thread->memo, caller, context, &stack, mt_cell(id), id);
    }
    return mt_likely(id)
               ? id
               : mt_thread_spare_cell(thread, context, stack.parent == MT_ROOT(MT_CUT_FORK));
}

struct mt_target mt_attribute(struct mt_thread *thread, const struct mt_caller *caller,
                              uint32_t context)
{
    const bool missed = thread->missed;

    thread->missed = false;
    context |= thread->scope;
    if (mt_is_paused(thread))
        return (struct mt_target){ NULL, mt_is_foreign(caller) ? 0 : MT_CELL_UNCOUNTED };

    const struct mt_memo_entry *entry =
        missed ? NULL : mt_memo_find_slow(&thread->memo, caller, context);
    if (!entry && mt_is_foreign(caller))
        return (struct mt_target){ NULL, 0 };

    const uint32_t id = entry ? entry->answer_id : walk_to_cell(thread, caller, context);
    mt_attribute_check(thread, caller, mt_cell(id));
    return (struct mt_target){ mt_cell(id), id };
}
