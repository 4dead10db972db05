#include "libmtrack/count/attribute.h"

#include "libmtrack/base/lock.h"
#include "libmtrack/count/sites.h"

static void add_chunk_locked(void *argument)
{
    struct mt_thread *thread = argument;

    thread->next_cell = mt_cells_add_chunk_locked(thread, false);
}

/* Returns 0 without memory. */
MT_APART static uint32_t add_cell(struct mt_thread *thread, struct mt_path key, uint32_t *link)
{
    if (thread->next_cell % MT_CHUNK_CELLS == 0) {
        thread->next_cell = 0;
        if (!mt_memory_is_full())
            mt_locked(add_chunk_locked, thread);
    }
    if (!thread->next_cell)
        return 0;

    const bool heap = mt_context_kind(key.context) == MT_KIND_HEAP;
    const struct mt_site site = mt_sites_choose(&thread->tree, key, heap);
    const uint32_t id = thread->next_cell++;

    mt_cell_start(id, key,
                  (struct mt_gauges){
                      mt_gauge_fit(&thread->shares, site.gauge) ? site.gauge : MT_GAUGE_NO_SITE,
                      key.context & MT_CONTEXT_SCOPED ? (uint16_t)key.context : site.category });
    mt_signal_fence();
    *link = id;
    return id;
}

/* Stacks tend to return in the order in which they first came. */
MT_INLINE struct mt_target expect_after(struct mt_thread *thread, uint32_t id)
{
    struct mt_chunk *chunk = mt_chunk_of(id);
    const uint32_t at = id % MT_CHUNK_CELLS;
    const uint32_t next = (at + 1) % MT_CHUNK_CELLS;

    thread->likely_cell = id - at + next;
    __builtin_prefetch(&chunk->keys[next + 1]);
    __builtin_prefetch(&chunk->cells[next + 1]);
    return (struct mt_target){ &chunk->cells[at], id };
}

MT_INLINE struct mt_branch *branch_of(const void *unused, uint32_t id)
{
    (void)unused;
    return mt_cell_branch(id);
}

/* Where the id of the key's cell is, or belongs. */
MT_INLINE uint32_t *find_cell(struct mt_thread *thread, const struct mt_path *key)
{
    const struct mt_path *likely = mt_cell_key(thread->likely_cell);

    if (likely->frames == key->frames && likely->parent == key->parent &&
        likely->context == key->context)
        return &thread->likely_cell;
    return mt_trie_find(&mt_tree_node(&thread->tree, key->parent)->cells, key->frames,
                        &key->context, branch_of, NULL);
}

struct mt_target mt_attribute_by_walk(struct mt_thread *thread, const struct mt_caller *caller,
                                      uint32_t context)
{
    if (mt_is_foreign(caller))
        return (struct mt_target){ NULL, 0 };
    thread->tree.likely = mt_cell_key(thread->likely_cell)->parent;
    __builtin_prefetch(mt_tree_node(&thread->tree, thread->tree.likely));

    const struct mt_path *stack = mt_walk(&thread->trail, &thread->tree, caller);
    const struct mt_path key = { stack->frames, stack->parent, { context } };
    uint32_t id = 0;

    if (mt_likely(key.frames)) {
        uint32_t *link = find_cell(thread, &key);

        id = *link;
        if (mt_unlikely(!id))
            id = add_cell(thread, key, link);
        else if (mt_memo_wants(&thread->memo, id))
            mt_memo_add(&thread->memo, caller, context, mt_walk_proof(&thread->trail, caller),
                        mt_cell(id), id);
    }
    mt_lock_end_series();
    if (mt_unlikely(!id))
        id = mt_thread_spare_cell(thread, context, key.parent == MT_ROOT(MT_CUT_FORK));
    mt_attribute_check(thread, caller, id);
    return expect_after(thread, id);
}

struct mt_target mt_attribute(struct mt_thread *thread, const struct mt_caller *caller,
                              uint32_t context)
{
    context |= thread->scope;
    if (mt_is_paused(thread))
        return (struct mt_target){ NULL, mt_is_foreign(caller) ? 0 : MT_CELL_UNCOUNTED };

    const struct mt_memo_entry *entry = mt_memo_find_slow(&thread->memo, caller, context);
    return entry ? mt_attribute_to(thread, caller, entry)
                 : mt_attribute_by_walk(thread, caller, context);
}
