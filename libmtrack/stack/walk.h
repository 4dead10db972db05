/*
 * Walking a stack by rules, and finding its place in the thread's tree.
 *
 * A walk is a function of the stack words that it reads. The trail keeps the thread's last stack
 * with those words, its "checks", so a walk stops as soon as it meets the trail and finds the
 * checks from there outwards unchanged. Checks are always tested innermost first, one at a time:
 * each proves that the next one's slot is still part of the stack.
 */
#ifndef MT_STACK_WALK_H
#define MT_STACK_WALK_H

#include "libmtrack/arch/arch.h"
#include "libmtrack/stack/frames.h"
#include "libmtrack/stack/readable.h"
#include "libmtrack/stack/tree.h"

/* A frame of the last stack. */
struct mt_step {
    uintptr_t sp;
    uintptr_t pc;
    uintptr_t fp;
    uint32_t node;
    uint16_t checks; /* how many prove the stack from here outwards */
    bool needs_fp;   /* and whether `fp` matters to it */
};

/* A frame of the walk under way, with the slots in which it found its caller's registers. */
struct mt_visit {
    uintptr_t sp;
    uintptr_t pc;
    uintptr_t fp;
    union mt_rule rule;
    const uintptr_t *pc_slot;
    const uintptr_t *fp_slot;
    const uintptr_t *sp_slot;
};

struct mt_trail {
    struct mt_step *steps;   /* the root, then frames from the outermost */
    struct mt_check *checks; /* outermost first */
    struct mt_visit *visits; /* innermost first */
    struct mt_cached_rule
        *near; /* the rules in use, dense enough to stay in the processor's cache */
    uint64_t near_mask;
    uint32_t limit;   /* frames that fit */
    uint32_t reach;   /* that one walk takes */
    uint32_t frames;  /* that a walk may meet */
    uint32_t founded; /* outermost checks that the others imply */
    uint64_t generation;
    struct mt_readable readable;
};

/* A stack: its innermost frame, under a node. */
struct mt_stack {
    uint32_t parent;
    uint32_t frame; /* 0 if there is only the root that says why */
    /* What proves the frames that are shown, until the next walk. NULL if nothing does. */
    const struct mt_check *checks;
    uint32_t check_count;
};

size_t mt_trail_bytes(void);
void mt_trail_start(struct mt_trail *trail, void *storage);

struct mt_stack mt_walk(struct mt_trail *trail, struct mt_tree *tree,
                        const struct mt_caller *caller);

/* Whether the stack is whole, and has no signal handler on it. */
bool mt_walk_is_plain(struct mt_trail *trail, const struct mt_caller *caller);

#endif
