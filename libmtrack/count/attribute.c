#include "libmtrack/count/attribute.h"

#include "libmtrack/base/lock.h"
#include "libmtrack/count/sites.h"

MT_INLINE bool has_key(const void *unused, uint32_t id, const void *wanted)
{
    const struct mt_path *key = mt_cell_key(id);
    const struct mt_path *path = wanted;

    (void)unused;
    __builtin_prefetch(mt_cell(id), 1);
    return key->frames == path->frames && key->parent == path->parent &&
           key->context == path->context;
}

static uint64_t hash_of(const void *unused, uint32_t id)
{
    (void)unused;
    return mt_path_hash(*mt_cell_key(id));
}

static void add_chunk_locked(void *argument)
{
    struct mt_thread *thread = argument;

    thread->next_cell = mt_cells_add_chunk_locked(thread, false);
}

/* Returns 0 without memory. */
MT_APART static uint32_t add_cell(struct mt_thread *thread, struct mt_path key)
{
    if (thread->next_cell % MT_CHUNK_CELLS == 0) {
        thread->next_cell = 0;
        if (!mt_memory_is_full())
            mt_locked(add_chunk_locked, thread);
    }
    if (!thread->next_cell || !mt_index_make_room(&thread->cells, hash_of, NULL))
        return 0;

    const bool heap = mt_context_kind(key.context) == MT_KIND_HEAP;
    const struct mt_site site = mt_sites_choose(&thread->tree, key, heap);
    const uint32_t id = thread->next_cell++;

    mt_cell_start(id, key,
                  mt_gauge_fit(&thread->shares, site.gauge) ? site.gauge : MT_GAUGE_NO_SITE,
                  key.context & MT_CONTEXT_SCOPED ? (uint16_t)key.context : site.category);
    mt_index_add(&thread->cells, mt_path_hash(key), id);
    return id;
}

/* Stacks tend to return in the order in which they first came, and the index is seldom in cache. */
MT_INLINE uint32_t find_cell(const struct mt_thread *thread, const struct mt_path *key)
{
    const uint32_t last = thread->walked_cell;
    const uint32_t next = last - last % MT_CHUNK_CELLS + (last + 1) % MT_CHUNK_CELLS;

    return has_key(NULL, next, key)
               ? next
               : mt_index_find(&thread->cells, mt_path_hash(*key), has_key, NULL, key);
}

MT_INLINE uint32_t walk_to_cell(struct mt_thread *thread, const struct mt_caller *caller,
                                uint32_t context)
{
    struct mt_path key = mt_walk(&thread->trail, &thread->tree, caller);
    uint32_t id = 0;

    key.context = context;
    if (mt_likely(key.frames)) {
        id = find_cell(thread, &key);
        if (mt_unlikely(!id))
            id = add_cell(thread, key);
        else if (mt_memo_wants(&thread->memo, id))
            mt_memo_add(&thread->memo, caller, context, mt_walk_proof(&thread->trail, caller),
                        mt_cell(id), id);
    }
    if (mt_unlikely(!id))
        return mt_thread_spare_cell(thread, context, key.parent == MT_ROOT(MT_CUT_FORK));
    thread->walked_cell = id;
    return id;
}

struct mt_target mt_attribute_by_walk(struct mt_thread *thread, const struct mt_caller *caller,
                                      uint32_t context)
{
    if (mt_is_foreign(caller))
        return (struct mt_target){ NULL, 0 };

    const uint32_t id = walk_to_cell(thread, caller, context);
    mt_attribute_check(thread, caller, id);
    return (struct mt_target){ mt_cell(id), id };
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
    return entry ? mt_attribute_to(thread, caller, entry)
                 : mt_attribute_by_walk(thread, caller, context);
}
