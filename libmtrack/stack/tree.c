#include "libmtrack/stack/tree.h"

MT_INLINE struct mt_branch *branch_of(const void *tree, uint32_t id)
{
    return &mt_tree_node(tree, id)->branch;
}

MT_INLINE uint32_t *find(const struct mt_tree *tree, uint64_t frames, uint32_t parent)
{
    return mt_trie_find(&mt_tree_node(tree, parent)->nodes, frames, NULL, branch_of, tree);
}

/* Searches again, as making room may move the nodes. */
MT_APART static uint32_t add_node(struct mt_tree *tree, uint64_t frames, uint32_t parent)
{
    const uint32_t id = tree->count;

    if (id == UINT32_MAX ||
        !mt_vector_fit(&tree->nodes, MT_PART_STACKS, (id + 1UL) * sizeof(struct mt_node)))
        return 0;
    *mt_tree_path(tree, id) = (struct mt_path){ .frames = frames, .parent = parent };
    tree->count = id + 1;
    mt_signal_fence();
    *find(tree, frames, parent) = id;
    return id;
}

uint32_t mt_tree_node_for(struct mt_tree *tree, uint64_t frames, uint32_t parent)
{
    uint32_t id = tree->likely;

    while (mt_tree_path(tree, id)->parent > parent)
        id = mt_tree_path(tree, id)->parent;
    if (mt_tree_path(tree, id)->frames == frames && mt_tree_path(tree, id)->parent == parent)
        return id;
    id = *find(tree, frames, parent);
    return mt_likely(id) ? id : add_node(tree, frames, parent);
}
