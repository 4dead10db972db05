/*
 * One thread's stacks, as a tree of callers. Only the owner adds to it or reorders it; a dump reads
 * `frame` and `parent`, which never change, of the nodes below `count`.
 */
#ifndef MT_STACK_TREE_H
#define MT_STACK_TREE_H

#include "libmtrack/base/memory.h"
#include "libmtrack/dump/format.h"

/* Node 0 is none. The roots follow, one for each enum mt_cut. */
#define MT_ROOT(cut) (1U + (uint32_t)(cut))

/* Marks the frame of a stack's innermost node, whose `child` is the id of a cell. */
#define MT_LEAF 0x80000000U

struct mt_node {
    uint32_t frame; /* 0 in a root */
    uint32_t parent;
    uint32_t child; /* the most recently used comes first: recursive programs return to it */
    uint32_t sibling;
};

struct mt_tree {
    struct mt_vector nodes;
    uint32_t count;
    uint32_t newest_frame; /* no node has a higher one */
};

MT_INLINE struct mt_node *mt_tree_node(const struct mt_tree *tree, uint32_t id)
{
    return (struct mt_node *)tree->nodes.items + id;
}

MT_INLINE bool mt_tree_make_room(struct mt_tree *tree)
{
    return tree->count < UINT32_MAX && mt_vector_fit(&tree->nodes, MT_PART_STACKS,
                                                     (tree->count + 1UL) * sizeof(struct mt_node));
}

/* Needs room. */
MT_INLINE uint32_t mt_tree_add(struct mt_tree *tree, uint32_t parent, uint32_t frame,
                               uint32_t child)
{
    const uint32_t id = tree->count;

    *mt_tree_node(tree, id) =
        (struct mt_node){ frame, parent, child, mt_tree_node(tree, parent)->child };
    tree->newest_frame = MT_MAX(tree->newest_frame, frame & ~MT_LEAF);
    MT_PUBLISH(tree->count, id + 1);
    mt_tree_node(tree, parent)->child = id;
    return id;
}

/* The first child with `frame` for which `accept` holds (NULL: any), now at the front; or 0. */
MT_INLINE uint32_t mt_tree_find(const struct mt_tree *tree, uint32_t parent, uint32_t frame,
                                bool (*accept)(uint32_t child, uint32_t key), uint32_t key)
{
    struct mt_node *nodes = tree->nodes.items;
    uint32_t *first = &nodes[parent].child;

    if (mt_unlikely((frame & ~MT_LEAF) >
                    tree->newest_frame)) /* some functions make thousands of calls */
        return 0;
    for (uint32_t *link = first, id; (id = *link); link = &nodes[id].sibling) {
        if (nodes[id].frame != frame || (accept && !accept(nodes[id].child, key)))
            continue;
        if (link != first) {
            *link = nodes[id].sibling;
            nodes[id].sibling = *first;
            *first = id;
        }
        return id;
    }
    return 0;
}

#endif
