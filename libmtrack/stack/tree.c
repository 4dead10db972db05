#include "libmtrack/stack/tree.h"

MT_INLINE bool is_path(const void *tree, uint32_t id, const void *key)
{
    const struct mt_path *node = mt_tree_node(tree, id);
    const struct mt_path *path = key;

    return node->frames == path->frames && node->parent == path->parent;
}

static uint64_t hash_of(const void *tree, uint32_t id)
{
    const struct mt_path *node = mt_tree_node(tree, id);

    return mt_path_hash((struct mt_path){ .frames = node->frames, .parent = node->parent });
}

MT_APART static uint32_t add_node(struct mt_tree *tree, struct mt_path path)
{
    const uint32_t id = tree->count;

    if (id > MT_INDEX_ID_MASK || !mt_index_make_room(&tree->index, hash_of, tree) ||
        !mt_vector_fit(&tree->nodes, MT_PART_STACKS, (id + 1UL) * sizeof path))
        return 0;
    *mt_tree_node(tree, id) = path;
    MT_PUBLISH(tree->count, id + 1);
    mt_index_add(&tree->index, mt_path_hash(path), id);
    return id;
}

uint32_t mt_tree_node_for(struct mt_tree *tree, uint64_t frames, uint32_t parent)
{
    const struct mt_path path = { .frames = frames, .parent = parent };
    uint32_t id = tree->last + 1;

    if (id >= tree->count || !is_path(tree, id, &path))
        id = mt_index_find(&tree->index, mt_path_hash(path), is_path, tree, &path);
    tree->last = mt_likely(id) ? id : add_node(tree, path);
    return tree->last;
}
