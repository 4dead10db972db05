#include "libmtrack/stack/walk.h"

#include "libmtrack/base/lock.h"
#include "libmtrack/settings.h"

#include <string.h>

enum {
    CHECKS_PER_FRAME = 3,
    FOUNDATION = 2,
    FIRST_NEAR_RULES = 128,
    USUAL_DEPTH = 128,
};

/* Where a walk ended: the visits before `end`, on top of the trail up to `kept`. */
struct ending {
    const struct mt_visit *end;
    struct mt_step *kept;
    enum mt_cut cut; /* if it kept only the root */
};

/*
 * Stacks cut at exactly MTRACK_DEPTH would share no root, so each would cost a whole walk and a
 * whole branch. A walk therefore goes twice as far, and the trail may grow to twice that, before it
 * is laid afresh. Only the frames that are shown are ever checked. A lower depth is a wish for
 * fewer stacks.
 */
static uint32_t headroom(void)
{
    return mt_settings.depth < USUAL_DEPTH ? 1 : 2;
}

static uint32_t frame_limit(void)
{
    return (uint32_t)mt_settings.depth * headroom() * headroom();
}

static size_t check_bytes(void)
{
    return (frame_limit() * sizeof(struct mt_check) * CHECKS_PER_FRAME | (MT_CACHE_LINE - 1)) + 1 +
           MT_CACHE_LINE;
}

size_t mt_trail_bytes(void)
{
    return FIRST_NEAR_RULES * sizeof(struct mt_near_rule) + check_bytes() +
           (frame_limit() + 1) * (sizeof(struct mt_step) + sizeof(struct mt_visit));
}

/* The checks grow down from where the steps grow up, so that short stacks touch few pages. */
void mt_trail_start(struct mt_trail *trail, void *storage)
{
    const uint32_t limit = frame_limit();
    struct mt_visit *visits = (void *)((struct mt_near_rule *)storage + FIRST_NEAR_RULES);
    struct mt_step *steps = (void *)((char *)(visits + limit + 1) + check_bytes());

    *trail = (struct mt_trail){
        .steps = steps,
        .visits = visits,
        .meets = steps,
        .deep = steps + mt_settings.depth,
        .shortest = steps,
        .longest = steps + limit,
        .reach = visits + limit / headroom(),
        .generation = UINT64_MAX,
        .near = { { storage, FIRST_NEAR_RULES * sizeof(struct mt_near_rule), false },
                  FIRST_NEAR_RULES - 1,
                  0 },
    };
}

/* Where the checks end that matter to the stack from `step` outwards. One more fits there. */
MT_INLINE struct mt_check *end_of_checks(const struct mt_trail *trail, const struct mt_step *step)
{
    return mt_unlikely(step > trail->deep) ? (step - mt_settings.depth)->checks
                                           : (struct mt_check *)trail->steps - 1;
}

/* It always fails. One stands behind the last check. */
MT_INLINE struct mt_check stop_check(const struct mt_trail *trail)
{
    return (struct mt_check){ &trail->generation, 1 };
}

MT_APART static const uintptr_t *changed_slot_within_depth(const struct mt_trail *trail,
                                                           const struct mt_step *step)
{
    struct mt_check *end = end_of_checks(trail, step);
    const struct mt_check kept = *end;

    *end = stop_check(trail);

    const uintptr_t *slot = mt_arch_first_difference(step->checks).slot;
    *end = kept;
    return slot;
}

/* The slot of the first check from `step` outwards that fails, or NULL. */
MT_INLINE const uintptr_t *changed_slot(const struct mt_trail *trail, const struct mt_step *step)
{
    const uintptr_t *slot = mt_unlikely(step > trail->deep)
                                ? changed_slot_within_depth(trail, step)
                                : mt_arch_first_difference(step->checks).slot;

    return slot == stop_check(trail).slot ? NULL : slot;
}

MT_SLOW static void renew(struct mt_trail *trail, uint64_t generation)
{
    trail->meets = trail->steps;
    trail->steps->at.sp = UINTPTR_MAX;
    trail->steps->checks = end_of_checks(trail, trail->steps);
    *trail->steps->checks = stop_check(trail);
    memset(trail->near.rules.items, 0, trail->near.rules.bytes);
    trail->generation = generation;
}

/* Returns the innermost step that may be met. The trail is void until it is laid again. */
MT_INLINE struct mt_step *begin_walk(struct mt_trail *trail, const struct mt_caller *caller)
{
    const uint64_t generation = MT_LOAD(mt_frames_generation);

    if (mt_unlikely(trail->generation != generation))
        renew(trail, generation);

    struct mt_step *innermost = trail->meets;
    trail->meets = trail->steps;
    mt_readable_start(&trail->readable, caller);
    mt_signal_fence();
    return innermost;
}

MT_INLINE struct ending climb(struct mt_trail *trail, const struct mt_caller *caller,
                              struct mt_step *meet, const struct mt_visit *last)
{
    struct mt_visit *visit = trail->visits;
    struct mt_registers at = { mt_caller_sp(caller), caller->pc, caller->fp };
    uintptr_t top = mt_step_top(&trail->readable, at.sp);

    mt_registers_copy(&visit->at, &at);
    do {
        const struct mt_near_rule *near = mt_near_rule(&trail->near, at.pc);

        visit->shape = near->shape;
        if (mt_likely(near->pc == at.pc && mt_step_plain(&near->shape, &at, top))) {
            mt_registers_copy(&(++visit)->at, &at);
        } else {
            enum mt_cut cut;
            const enum mt_stepped stepped =
                mt_step_any(&trail->readable, &trail->near, visit, &cut);

            if (stepped != MT_STEPPED)
                return (struct ending){ visit + (stepped == MT_STEPPED_LAST), trail->steps, cut };
            mt_registers_copy(&at, &(++visit)->at);
            top = mt_step_top(&trail->readable, at.sp);
        }
        if (mt_unlikely(!at.pc))
            return (struct ending){ visit, trail->steps, MT_CUT_NONE };

        while (meet->at.sp < at.sp) /* the root's is the highest */
            meet--;
        if (((meet->at.sp ^ at.sp) | (meet->at.pc ^ at.pc)) ||
            (meet->needs_fp && meet->at.fp != at.fp))
            continue;

        const uintptr_t *changed = changed_slot(trail, meet);
        if (!changed)
            return (struct ending){ visit, meet, MT_CUT_NONE };
        while (meet->at.sp <= (uintptr_t)changed)
            meet--;
    } while (mt_likely(visit < last));
    return (struct ending){ visit, trail->steps, MT_CUT_DEPTH };
}

static const struct mt_frame *innermost_of(uint64_t frames)
{
    return mt_frame(mt_codes_pop(&frames));
}

/*
 * The outermost frames of a thread's own stack stay until it ends: its entry point, libc's function
 * that starts it, and on the main thread libc's caller of main. Reaching the frame that the last of
 * them calls proves them all. Returns how many checks that saves, once `step` is laid.
 */
static uint32_t founded_checks(const struct mt_trail *trail, const struct mt_step *step)
{
    const struct mt_step *outer = step - 1;
    const struct mt_module *module = innermost_of(outer->path.frames)->module;
    const bool lasts = module && module->runtime &&
                       innermost_of(step->path.frames)->rule.kind == MT_RULE_SP &&
                       trail->steps[0].path.parent == MT_ROOT(MT_CUT_NONE) &&
                       mt_readable_is_own(&trail->readable, outer->at.sp);

    const struct mt_check *end = trail->steps->checks;
    if (outer == trail->steps + FOUNDATION)
        return lasts ? (uint32_t)(end - step->checks) : 0;

    const struct mt_module *entry = innermost_of(trail->steps[1].path.frames)->module;
    return lasts && trail->founded && module == innermost_of(outer[-1].path.frames)->module &&
                   entry && entry->record.role == MT_MODULE_PROGRAM
               ? (uint32_t)(end - step->checks)
               : MT_MIN(trail->founded, (uint32_t)(end - outer->checks));
}

/* After the steps beyond `kept` are laid, where that is one of the outermost. */
MT_APART static void find_foundation(struct mt_trail *trail, const struct mt_step *kept)
{
    for (const struct mt_step *step = MT_MAX(kept, trail->steps + FOUNDATION) + 1;
         step <= MT_MIN(trail->laid, trail->steps + FOUNDATION + 2); step++)
        trail->founded = founded_checks(trail, step);
}

MT_INLINE struct mt_check *add_check(struct mt_check *first, const uintptr_t *slot)
{
    if (slot)
        *--first = (struct mt_check){ slot, *slot };
    return first;
}

/* Lays the visits on the trail, outermost first. Returns the innermost, or NULL without memory. */
MT_INLINE struct mt_step *descend(struct mt_trail *trail, struct mt_tree *tree,
                                  struct ending ending)
{
    const struct mt_visit *visit = ending.end;
    struct mt_step *step = ending.kept;
    struct mt_check *checks = step->checks;
    uint64_t frames = step->path.frames;
    uint32_t parent = step->path.parent;
    bool needs_fp = step->needs_fp;

    for (const struct mt_visit *const first = trail->visits; visit != first;) {
        visit--;
        const struct mt_shape *shape = &visit->shape;

        if (mt_likely(shape->words)) {
            const struct mt_registers *caller = &visit[1].at;

            if (needs_fp && shape->fp_word != MT_FP_KEPT) {
                *--checks =
                    (struct mt_check){ (const uintptr_t *)caller->sp + shape->fp_word, caller->fp };
                needs_fp = false;
            }
            *--checks = (struct mt_check){ mt_return_slot(caller->sp), caller->pc };
        } else {
            checks = add_check(checks, needs_fp ? visit->fp_slot : NULL);
            checks = add_check(checks, visit->pc_slot);
            checks = add_check(checks, visit->sp_slot);
            needs_fp &= !visit->fp_slot;
        }
        needs_fp |= shape->uses_fp;

        if (frames >> (64 - shape->width)) {
            if (!step->path.node && !(step->path.node = mt_tree_node_for(tree, frames, parent)))
                return NULL;
            parent = step->path.node;
            frames = 0;
        }
        frames = frames << shape->width | shape->code;
        mt_registers_copy(&(++step)->at, &visit->at);
        step->path.frames = frames;
        step->path.parent = parent;
        step->path.node = 0;
        step->checks = checks;
        step->needs_fp = needs_fp;
    }
    return step;
}

/* Without meeting the trail. */
MT_APART static struct ending climb_alone(struct mt_trail *trail, const struct mt_caller *caller,
                                          const struct mt_visit *last)
{
    return climb(trail, caller, trail->steps, last);
}

/* Whether a walk that met the trail leaves it too long, or too short to fill the depth. */
MT_INLINE bool outgrows(const struct mt_trail *trail, struct ending ending)
{
    const struct mt_step *innermost = ending.kept + (ending.end - trail->visits);

    return innermost > trail->longest || innermost < trail->shortest;
}

/*
 * Code that switches stacks without saying so leads a walk over the top of a coroutine's stack, to
 * find no address of code there. That page may go away, so nothing must remember to check it.
 */
static bool may_have_overrun(const struct mt_trail *trail, const struct mt_visit *last)
{
    if (!last->shape.words && !last->pc_slot) {
        if (last == trail->visits || innermost_of(last->shape.code)->module)
            return false;
        last--;
    }

    const uintptr_t slot =
        (uintptr_t)(last->shape.words ? mt_return_slot(last[1].at.sp) : last->pc_slot);
    return !mt_readable_is_own(&trail->readable, slot) &&
           slot / MT_PAGE_BYTES != (last->at.sp - 1) / MT_PAGE_BYTES;
}

/* For a walk that did not meet the trail: how far its checks can be trusted. */
static enum mt_trust start_afresh(struct mt_trail *trail, struct ending ending)
{
    const uint64_t frames = (uint64_t)(ending.end - trail->visits);

    trail->steps[0].path.parent = MT_ROOT(ending.cut);
    trail->shortest = ending.cut == MT_CUT_DEPTH ? trail->deep + 1 : trail->steps;
    if (ending.cut == MT_CUT_DEPTH)
        return frames > mt_settings.depth ? MT_TRUST_MEET : MT_TRUST_PROOF;
    return frames && ending.cut <= MT_CUT_NO_UNWIND_INFO && !may_have_overrun(trail, ending.end - 1)
               ? MT_TRUST_MEET
               : MT_TRUST_NONE;
}

/* Lays a walk's frames, and returns its path. */
MT_INLINE const struct mt_path *lay(struct mt_trail *trail, struct mt_tree *tree,
                                    struct ending ending, enum mt_trust trust)
{
    static const struct mt_path NO_MEMORY = { .parent = MT_ROOT(MT_CUT_NO_MEMORY) };
    struct mt_step *innermost = descend(trail, tree, ending);

    if (mt_unlikely(!innermost))
        return &NO_MEMORY;
    trail->laid = innermost;
    trail->trust = trust;
    if (mt_unlikely(ending.kept < trail->steps + FOUNDATION + 2))
        find_foundation(trail, ending.kept);
    mt_signal_fence();
    if (mt_likely(trust == MT_TRUST_MEET))
        trail->meets = innermost - 1;
    return &innermost->path;
}

/* For a walk that kept only the root. */
MT_APART static const struct mt_path *lay_afresh(struct mt_trail *trail, struct mt_tree *tree,
                                                 const struct mt_visit *end, enum mt_cut cut)
{
    const struct ending ending = { end, trail->steps, cut };

    return lay(trail, tree, ending, start_afresh(trail, ending));
}

const struct mt_path *mt_walk(struct mt_trail *trail, struct mt_tree *tree,
                              const struct mt_caller *caller)
{
    const struct ending ending = climb(trail, caller, begin_walk(trail, caller), trail->reach);

    if (mt_unlikely(ending.kept == trail->steps))
        return lay_afresh(trail, tree, ending.end, ending.cut);
    if (mt_likely(!outgrows(trail, ending)))
        return lay(trail, tree, ending, MT_TRUST_MEET);

    const struct ending whole = climb_alone(trail, caller, trail->reach);
    return lay_afresh(trail, tree, whole.end, whole.cut);
}

struct mt_proof mt_walk_proof(struct mt_trail *trail, const struct mt_caller *caller)
{
    const struct mt_step *innermost = trail->laid;
    const struct mt_check *first =
        add_check(innermost->checks, innermost->needs_fp ? &caller->fp : NULL);
    const struct mt_check *implied =
        trail->steps->checks - (innermost > trail->steps + FOUNDATION ? trail->founded : 0);
    const struct mt_check *end = MT_MIN(end_of_checks(trail, innermost), implied);

    return (struct mt_proof){ trail->trust == MT_TRUST_NONE ? NULL : first,
                              (uint32_t)(end - first) };
}

bool mt_walk_is_plain(struct mt_trail *trail, const struct mt_caller *caller)
{
    begin_walk(trail, caller);

    const struct ending ending = climb_alone(trail, caller, trail->visits + frame_limit());
    mt_lock_end_series();
    for (const struct mt_visit *visit = trail->visits; visit < ending.end; visit++)
        if (innermost_of(visit->shape.code)->rule.kind == MT_RULE_SIGNAL)
            return false;
    return ending.cut == MT_CUT_NONE;
}
