#include "libmtrack/stack/walk.h"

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
        .limit = limit,
        .reach = limit / headroom(),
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

/* The slot of the first check from `step` outwards that fails, or NULL. */
MT_INLINE const uintptr_t *changed_slot(const struct mt_trail *trail, const struct mt_step *step)
{
    const uintptr_t *const stop = &trail->steps->at.sp;
    struct mt_check *end = end_of_checks(trail, step);
    const uintptr_t *const kept_slot = end->slot;
    const uintptr_t kept_value = end->value;

    *end = (struct mt_check){ stop, 0 };

    const uintptr_t *slot = mt_arch_first_difference(step->checks).slot;
    *end = (struct mt_check){ kept_slot, kept_value };
    return slot == stop ? NULL : slot;
}

MT_SLOW static void renew(struct mt_trail *trail, uint64_t generation)
{
    trail->meets = trail->steps;
    trail->steps->at.sp = UINTPTR_MAX;
    trail->steps->checks = end_of_checks(trail, trail->steps);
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
                              struct mt_step *meet, uint32_t limit)
{
    struct mt_visit *visit = trail->visits;
    const struct mt_visit *const last = visit + limit;
    struct mt_registers at = { mt_caller_sp(caller), caller->pc, caller->fp };
    uintptr_t top = mt_step_top(&trail->readable, at.sp);

    for (mt_registers_copy(&visit->at, &at); mt_likely(visit < last);) {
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
    }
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
MT_APART static uint32_t founded_checks(const struct mt_trail *trail, const struct mt_step *step)
{
    const struct mt_step *outer = step - 1;
    const struct mt_module *module = innermost_of(outer->frames)->module;
    const bool lasts = module && module->runtime &&
                       innermost_of(step->frames)->rule.kind == MT_RULE_SP &&
                       trail->steps[0].parent == MT_ROOT(MT_CUT_NONE) &&
                       mt_readable_is_own(&trail->readable, outer->at.sp);

    const struct mt_check *end = trail->steps->checks;
    if (outer == trail->steps + FOUNDATION)
        return lasts ? (uint32_t)(end - step->checks) : 0;

    const struct mt_module *entry = innermost_of(trail->steps[1].frames)->module;
    return lasts && trail->founded && module == innermost_of(outer[-1].frames)->module && entry &&
                   entry->record.role == MT_MODULE_PROGRAM
               ? (uint32_t)(end - step->checks)
               : MT_MIN(trail->founded, (uint32_t)(end - outer->checks));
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
    uint64_t frames = step->frames;
    uint32_t parent = step->parent;
    bool needs_fp = step->needs_fp;

    while (visit-- > trail->visits) {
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
            if (!step->node && !(step->node = mt_tree_node_for(tree, frames, parent)))
                return NULL;
            parent = step->node;
            frames = 0;
        }
        frames = frames << shape->width | shape->code;
        mt_registers_copy(&(++step)->at, &visit->at);
        step->frames = frames;
        step->parent = parent;
        step->node = 0;
        step->checks = checks;
        step->needs_fp = needs_fp;
        if (mt_unlikely(step <= trail->steps + FOUNDATION + 2) && step > trail->steps + FOUNDATION)
            trail->founded = founded_checks(trail, step);
    }
    return step;
}

/* Without meeting the trail. */
MT_APART static struct ending climb_alone(struct mt_trail *trail, const struct mt_caller *caller,
                                          uint32_t limit)
{
    return climb(trail, caller, trail->steps, limit);
}

/* Whether a walk that met the trail leaves it too long, or too short to fill the depth. */
MT_INLINE bool outgrows(const struct mt_trail *trail, struct ending ending)
{
    const uint64_t frames = (uint64_t)((ending.kept - trail->steps) + (ending.end - trail->visits));

    return frames > trail->limit ||
           (trail->steps[0].parent == MT_ROOT(MT_CUT_DEPTH) && frames <= mt_settings.depth);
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
MT_APART static enum mt_trust start_afresh(struct mt_trail *trail, struct ending ending)
{
    const uint64_t frames = (uint64_t)(ending.end - trail->visits);

    trail->steps[0].parent = MT_ROOT(ending.cut);
    if (ending.cut == MT_CUT_DEPTH)
        return frames > mt_settings.depth ? MT_TRUST_MEET : MT_TRUST_PROOF;
    return frames && ending.cut <= MT_CUT_NO_UNWIND_INFO && !may_have_overrun(trail, ending.end - 1)
               ? MT_TRUST_MEET
               : MT_TRUST_NONE;
}

struct mt_path mt_walk(struct mt_trail *trail, struct mt_tree *tree, const struct mt_caller *caller)
{
    struct mt_step *meet = begin_walk(trail, caller);

    struct ending ending = climb(trail, caller, meet, trail->reach);
    if (mt_unlikely(outgrows(trail, ending)) && ending.kept > trail->steps)
        ending = climb_alone(trail, caller, trail->reach);
    trail->trust = ending.kept > trail->steps ? MT_TRUST_MEET : start_afresh(trail, ending);

    struct mt_step *innermost = descend(trail, tree, ending);
    if (mt_unlikely(!innermost))
        return (struct mt_path){ .parent = MT_ROOT(MT_CUT_NO_MEMORY) };
    trail->laid = innermost;
    mt_signal_fence();
    if (mt_likely(trail->trust == MT_TRUST_MEET))
        trail->meets = innermost - 1;
    return (struct mt_path){ .frames = innermost->frames, .parent = innermost->parent };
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

    const struct ending ending = climb_alone(trail, caller, trail->limit);
    for (const struct mt_visit *visit = trail->visits; visit < ending.end; visit++)
        if (innermost_of(visit->shape.code)->rule.kind == MT_RULE_SIGNAL)
            return false;
    return ending.cut == MT_CUT_NONE;
}
