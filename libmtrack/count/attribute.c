#include "libmtrack/count/attribute.h"

#include "libmtrack/base/lock.h"
#include "libmtrack/count/sites.h"

enum {
    /* Recursive programs have many stacks that seldom return; the memo takes those that do. */
    MEMO_ODDS = 16,
};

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

    const bool heap = (context >> MT_CONTEXT_KIND_SHIFT & 7) == MT_KIND_HEAP;
    const struct mt_site site = mt_sites_choose(&thread->tree, stack, heap);
    const size_t shares = (site.gauge + 1UL) * sizeof(struct mt_share);
    const uint32_t id = thread->next_cell++;
    struct mt_cell *cell = mt_cell(id);

    cell->site =
        mt_vector_fit(&thread->shares, MT_PART_THREADS, shares) ? site.gauge : MT_GAUGE_NO_SITE;
    cell->context = context & MT_CONTEXT_SCOPED ? context : context | site.category;
    MT_PUBLISH(cell->node, mt_tree_add(&thread->tree, stack->parent, stack->frame | MT_LEAF, id));
    return id;
}

struct mt_target mt_attribute_slow(struct mt_thread *thread, const struct mt_caller *caller,
                                   uint64_t key)
{
    const uint32_t context = (uint32_t)key;

    if (mt_is_foreign(caller))
        return (struct mt_target){ NULL, 0 };

    const struct mt_stack stack = mt_walk(&thread->trail, &thread->tree, caller);
    uint32_t id = 0;
    if (mt_likely(stack.frame)) {
        const uint32_t leaf =
            mt_tree_find(&thread->tree, stack.parent, stack.frame | MT_LEAF, has_context, context);

        id = leaf ? mt_tree_node(&thread->tree, leaf)->child : add_cell(thread, &stack, context);
        if (leaf && stack.checks && ++thread->misses % MEMO_ODDS == 0)
            mt_memo_add(&thread->memo, caller, key, &stack, mt_cell(id), id);
    }
    if (mt_unlikely(!id))
        id = mt_thread_spare_cell(thread, context, stack.parent == MT_ROOT(MT_CUT_FORK));
    return (struct mt_target){ mt_cell(id), id };
}
