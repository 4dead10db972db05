/*
 * One thread's stacks, as a tree of callers whose every edge is a path: as many frames as fit in a
 * word. Paths are filled from the outermost frame, so a stack has one spelling: its last path.
 *
 * Only the owner adds to the tree. A dump reads the nodes below `count`, which never change.
 */
#ifndef MT_STACK_TREE_H
#define MT_STACK_TREE_H

#include "libmtrack/dump/format.h"
#include "libmtrack/stack/index.h"

/* Node 0 is none. The roots follow, one for each enum mt_cut. */
#define MT_ROOT(cut) (1U + (uint32_t)(cut))

enum {
    MT_PATH_FRAMES = 7, /* at most */
};

struct mt_path {
    uint64_t frames; /* their codes, the innermost lowest; 0 in a root */
    uint32_t parent;
    union {
        uint32_t context;  /* where a path is a cell's key */
        uint32_t dump_row; /* where it is a node: the writer's */
    };
};

struct mt_tree {
    struct mt_vector nodes; /* struct mt_path */
    struct mt_index index;
    uint32_t count;
    uint32_t last; /* the node that was last asked for */
};

/* A frame's code is its id above two bits that tell the code's width. Early frames get short ones.
 */
MT_INLINE uint32_t mt_code_of(uint32_t frame)
{
    return frame << 2 | (uint32_t)((frame >= 1 << 8) + (frame >= 1 << 11) + (frame >= 1 << 14));
}

MT_INLINE uint32_t mt_code_width(uint64_t code)
{
    return (10U | 13U << 8 | 16U << 16 | 24U << 24) >> code % 4 * 8 & 0xff;
}

/* Takes the innermost frame off, and returns its id. */
MT_INLINE uint32_t mt_codes_pop(uint64_t *frames)
{
    const uint32_t width = mt_code_width(*frames);
    const uint32_t code = (uint32_t)*frames & ((1U << width) - 1);

    *frames >>= width;
    return code >> 2;
}

MT_INLINE uint64_t mt_path_hash(struct mt_path path)
{
    const unsigned __int128 product = (unsigned __int128)(path.frames ^ 0xa0761d6478bd642fU) *
                                      mt_hash((uint64_t)path.context << 32 | path.parent);

    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

MT_INLINE struct mt_path *mt_tree_node(const struct mt_tree *tree, uint32_t id)
{
    return (struct mt_path *)tree->nodes.items + id;
}

/* Takes the innermost frame off a stack. At the end it returns 0, and `parent` is the root. */
MT_INLINE uint32_t mt_tree_pop(const struct mt_tree *tree, struct mt_path *stack)
{
    const struct mt_path *parent = mt_tree_node(tree, stack->parent);

    if (!stack->frames && parent->frames) {
        stack->frames = parent->frames;
        stack->parent = parent->parent;
    }
    return mt_codes_pop(&stack->frames);
}

/* The node for a full path, made if need be; or 0 without memory. */
uint32_t mt_tree_node_for(struct mt_tree *tree, uint64_t frames, uint32_t parent);

#endif
