/*
 * One thread's stacks, as a tree of callers whose every edge is a path: as many frames as fit in a
 * word. Paths are filled from the outermost frame, so a stack has one spelling: its last path.
 *
 * The paths under a node form a binary trie by their hash. Unlike one large hash table, that keeps
 * what is used together in the same cache lines, and it never has to be rebuilt.
 *
 * Only the owner adds to the tree. A dump reads the paths up to a cell's, and notes their rows.
 */
#ifndef MT_STACK_TREE_H
#define MT_STACK_TREE_H

#include "libmtrack/base/memory.h"
#include "libmtrack/dump/format.h"

/* Node 0 is none. The roots follow, one for each enum mt_cut. */
#define MT_ROOT(cut) (1U + (uint32_t)(cut))

struct mt_path {
    uint64_t frames; /* their codes, the innermost lowest; 0 in a root */
    uint32_t parent;
    union {
        uint32_t context;  /* where a path is a cell's key */
        uint32_t node;     /* where it is a step of a walk: its own, or 0 until that is needed */
        uint32_t dump_row; /* where it is a node: the writer's */
    };
};

struct mt_branch {
    struct mt_path path;
    uint32_t next[2]; /* in its trie */
};

struct mt_node {
    struct mt_branch branch;
    uint32_t nodes; /* the first of each trie */
    uint32_t cells;
};

struct mt_tree {
    struct mt_vector nodes;
    uint32_t count;
    uint32_t likely; /* a node that the next walk may well pass; the owner may set it */
};

/* A frame's code is its id above two bits that tell the code's width. Low ids get short ones. */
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

MT_INLINE struct mt_node *mt_tree_node(const struct mt_tree *tree, uint32_t id)
{
    return (struct mt_node *)tree->nodes.items + id;
}

MT_INLINE struct mt_path *mt_tree_path(const struct mt_tree *tree, uint32_t id)
{
    return &mt_tree_node(tree, id)->branch.path;
}

/*
 * Searches the trie that starts at `link`. Returns the link that leads to the path, or the empty
 * one where it belongs. `context` is NULL for nodes, which have none.
 */
MT_INLINE uint32_t *mt_trie_find(uint32_t *link, uint64_t frames, const uint32_t *context,
                                 struct mt_branch *(*branch_of)(const void *owner, uint32_t id),
                                 const void *owner)
{
    for (uint64_t turns = mt_hash(frames + (context ? *context : 0)); *link; turns <<= 1) {
        struct mt_branch *branch = branch_of(owner, *link);

        if (branch->path.frames == frames && (!context || branch->path.context == *context))
            break;
        link = &branch->next[turns >> 63];
    }
    return link;
}

/* Takes the innermost frame off a stack. At the end it returns 0, and `parent` is the root. */
MT_INLINE uint32_t mt_tree_pop(const struct mt_tree *tree, struct mt_path *stack)
{
    const struct mt_path *parent = mt_tree_path(tree, stack->parent);

    if (!stack->frames && parent->frames) {
        stack->frames = parent->frames;
        stack->parent = parent->parent;
    }
    return mt_codes_pop(&stack->frames);
}

/* The node for a full path, made if need be; or 0 without memory. */
uint32_t mt_tree_node_for(struct mt_tree *tree, uint64_t frames, uint32_t parent);

#endif
