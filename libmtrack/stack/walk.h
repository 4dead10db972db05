/*
 * Walking a stack by rules, and spelling it as a path in the thread's tree.
 *
 * A walk is a function of the stack words that it reads. The trail keeps the thread's last stack
 * with those words, its "checks", so a walk stops as soon as it meets the trail and finds the
 * checks from there outwards unchanged. Checks are always tested innermost first, one at a time:
 * each proves that the next one's slot is still part of the stack.
 */
#ifndef MT_STACK_WALK_H
#define MT_STACK_WALK_H

#include "libmtrack/stack/step.h"
#include "libmtrack/stack/tree.h"

/* A frame of the last stack. */
struct mt_step {
    _Alignas(MT_CACHE_LINE) struct mt_registers at;
    struct mt_path path;     /* the stack from here outwards */
    struct mt_check *checks; /* the first of those that prove the stack from here outwards */
    bool needs_fp;           /* and whether `at.fp` matters to it */
};

/* What the last walk's checks are good for. */
enum mt_trust {
    MT_TRUST_NONE,
    MT_TRUST_PROOF, /* of that stack */
    MT_TRUST_MEET,  /* and of its outer parts, for the next walk */
};

struct mt_trail {
    struct mt_step *steps;   /* the root, then frames from the outermost; the checks lie before */
    struct mt_visit *visits; /* innermost first */
    struct mt_step *laid;    /* the innermost frame of the last walk */
    struct mt_step *meets;   /* the innermost that the next may meet */
    struct mt_step *deep;    /* beyond this, the outermost frames are not shown */
    /* A walk that meets the trail must end between these, or it is made afresh. */
    struct mt_step *shortest;
    struct mt_step *longest;
    struct mt_visit *reach; /* the end of the visits that one walk takes */
    uint32_t founded;       /* outermost checks that the others imply */
    enum mt_trust trust;
    uint64_t generation;
    struct mt_near near;
    struct mt_readable readable;
};

/* What proves the frames that are shown of a stack, innermost first, until the next walk. */
struct mt_proof {
    const struct mt_check *checks; /* NULL if nothing does */
    uint32_t count;
};

size_t mt_trail_bytes(void);
void mt_trail_start(struct mt_trail *trail, void *storage);

/*
 * The path is good until the next walk. It has no frames if there is only the root that says why.
 * Learning rules may begin a series of locks, which the caller ends.
 */
const struct mt_path *mt_walk(struct mt_trail *trail, struct mt_tree *tree,
                              const struct mt_caller *caller);

/* For the walk just made, if it found frames. */
struct mt_proof mt_walk_proof(struct mt_trail *trail, const struct mt_caller *caller);

/* Whether the stack is whole, and has no signal handler on it. */
bool mt_walk_is_plain(struct mt_trail *trail, const struct mt_caller *caller);

#endif
