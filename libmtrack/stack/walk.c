#include "libmtrack/stack/walk.h"

#include "libmtrack/settings.h"

#include <string.h>

enum {
    CHECKS_PER_FRAME = 3,
    FOUNDATION = 2,
    NEAR_RULES = 2048,
    FIRST_NEAR_RULES = 128, /* small threads and processes touch one page */
    USUAL_DEPTH = 128,
};

struct registers {
    uintptr_t sp;
    uintptr_t pc;
    uintptr_t fp;
};

/* Where a walk ended: `visits` new frames on top of `kept` frames of the trail. */
struct ending {
    uint32_t visits;
    uint32_t kept;
    enum mt_cut cut; /* if it kept none */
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

size_t mt_trail_bytes(void)
{
    return NEAR_RULES * sizeof(struct mt_cached_rule) +
           (frame_limit() + 1) * (sizeof(struct mt_step) + sizeof(struct mt_visit) +
                                  CHECKS_PER_FRAME * sizeof(struct mt_check));
}

void mt_trail_start(struct mt_trail *trail, void *storage)
{
    *trail = (struct mt_trail){ .limit = frame_limit(),
                                .reach = frame_limit() / headroom(),
                                .steps = storage };
    trail->visits = (void *)(trail->steps + trail->limit + 1);
    trail->near = (void *)(trail->visits + trail->limit + 1);
    trail->checks = (void *)(trail->near + NEAR_RULES);
}

MT_INLINE const uintptr_t *slot_at(uintptr_t base, int64_t offset)
{
    return (const uintptr_t *)(base + (uintptr_t)offset);
}

MT_APART static bool step_rare(struct mt_readable *readable, struct mt_visit *visit)
{
    if (visit->rule.kind == MT_RULE_SIGNAL) {
        visit->sp_slot = slot_at(visit->sp, MT_SIGNAL_SP);
        visit->pc_slot = slot_at(visit->sp, MT_SIGNAL_PC);
        visit->fp_slot = slot_at(visit->sp, MT_SIGNAL_FP);
        if (mt_readable(readable, visit->sp_slot) && mt_readable(readable, visit->pc_slot) &&
            mt_readable(readable, visit->fp_slot))
            return true;
    } else if (visit->rule.kind == MT_RULE_REALIGNED) {
        visit->sp_slot = slot_at(visit->fp, visit->rule.offset);
        visit->fp_slot = slot_at(visit->fp, 0);
        if (mt_readable(readable, visit->sp_slot) && mt_readable(readable, visit->fp_slot)) {
            visit->pc_slot = slot_at(*visit->sp_slot, MT_RETURN_FROM_CFA);
            return mt_readable(readable, visit->pc_slot);
        }
    }
    return false;
}

/* Moves to the caller, or returns false and leaves the visit without slots. */
MT_INLINE bool step(struct mt_readable *readable, struct mt_visit *visit, struct registers *at)
{
    const union mt_rule rule = visit->rule;

    if (mt_likely(rule.kind <= MT_RULE_FP)) {
        const uintptr_t cfa = (rule.kind == MT_RULE_FP ? at->fp : at->sp) + (uintptr_t)rule.offset;
        const uintptr_t *pc_slot = slot_at(cfa, MT_RETURN_FROM_CFA);
        const uintptr_t *fp_slot = rule.fp_words ? (const uintptr_t *)cfa - rule.fp_words : pc_slot;

        if (mt_likely(mt_readable(readable, fp_slot) && mt_readable(readable, pc_slot))) {
            const uintptr_t saved_fp = *fp_slot;

            *at = (struct registers){ cfa, *pc_slot, rule.fp_words ? saved_fp : at->fp };
            visit->pc_slot = pc_slot;
            visit->fp_slot = rule.fp_words ? fp_slot : NULL;
            visit->sp_slot = NULL;
            return true;
        }
    } else if (step_rare(readable, visit)) {
        const uintptr_t mark = rule.kind == MT_RULE_SIGNAL ? MT_INTERRUPTED + 1 : 0;

        *at = (struct registers){ *visit->sp_slot, *visit->pc_slot + mark, *visit->fp_slot };
        return true;
    }
    visit->pc_slot = visit->fp_slot = visit->sp_slot = NULL;
    return false;
}

/* Tests the checks from `count` down to `floor`. Returns how many are left at a failure, or 0. */
MT_INLINE uint32_t first_failure(const struct mt_check *checks, uint32_t count, uint32_t floor)
{
#pragma GCC unroll 4
    for (const struct mt_check *at = checks + count; at > checks + floor; at--)
        if (*at[-1].slot != at[-1].value)
            return (uint32_t)(at - checks);
    return 0;
}

/* Of the checks for a stack of `frames` on the trail, how many of the outermost need no testing. */
MT_INLINE uint32_t needless_checks(const struct mt_trail *trail, uint32_t frames)
{
    const uint32_t unshown = frames - MT_MIN(frames, (uint32_t)mt_settings.depth);

    return MT_MAX(trail->steps[unshown].checks, frames > FOUNDATION ? trail->founded : 0);
}

MT_INLINE union mt_rule rule_at(struct mt_trail *trail, uintptr_t pc)
{
    struct mt_cached_rule *near = &trail->near[mt_hash(pc) >> 32 & trail->near_mask];

    if (mt_likely(near->pc == pc))
        return (union mt_rule){ .word = near->word };

    const union mt_rule rule = mt_frames_rule(pc);
    near->pc = 0;
    mt_signal_fence();
    near->word = rule.word;
    mt_signal_fence();
    near->pc = rule.frame ? pc : 0;
    return rule;
}

MT_SLOW static void renew(struct mt_trail *trail, uint64_t generation)
{
    trail->frames = 0;
    memset(trail->near, 0, (trail->near_mask + 1) * sizeof *trail->near);
    trail->generation = generation;
}

MT_INLINE void begin_walk(struct mt_trail *trail, const struct mt_caller *caller)
{
    const uint64_t generation = MT_LOAD(mt_frames_generation);

    if (mt_unlikely(trail->generation != generation))
        renew(trail, generation);
    trail->steps[0].sp = UINTPTR_MAX;
    mt_readable_start(&trail->readable, caller);
}

MT_INLINE struct ending climb(struct mt_trail *trail, const struct mt_caller *caller,
                              uint32_t limit)
{
    const struct mt_step *steps = trail->steps;
    struct registers at = { mt_caller_sp(caller), caller->pc, caller->fp };
    uint32_t meet = trail->frames;

    for (uint32_t visits = 0;;) {
        if (mt_unlikely(visits == limit))
            return (struct ending){ visits, 0, MT_CUT_DEPTH };

        struct mt_visit *visit = &trail->visits[visits];
        visit->sp = at.sp;
        visit->pc = at.pc;
        visit->fp = at.fp;
        visit->rule = rule_at(trail, at.pc);
        if (mt_unlikely(!visit->rule.frame))
            return (struct ending){ visits, 0, (enum mt_cut)visit->rule.offset };
        visits++;
        if (mt_unlikely(!step(&trail->readable, visit, &at)))
            return (struct ending){ visits, 0,
                                    visit->rule.kind == MT_RULE_END ? MT_CUT_NONE
                                                                    : MT_CUT_NO_UNWIND_INFO };
        if (mt_unlikely(!at.pc))
            return (struct ending){ visits, 0, MT_CUT_NONE };

        while (steps[meet].sp < at.sp) /* the root's is the highest */
            meet--;
        if (steps[meet].sp != at.sp || steps[meet].pc != at.pc ||
            (steps[meet].needs_fp && steps[meet].fp != at.fp))
            continue;
        const uint32_t failure =
            first_failure(trail->checks, steps[meet].checks, needless_checks(trail, meet));
        if (!failure)
            return (struct ending){ visits, meet, MT_CUT_NONE };
        while (steps[meet].checks >= failure)
            meet--;
    }
}

MT_INLINE uint32_t add_check(struct mt_check *checks, uint32_t count, const uintptr_t *slot)
{
    if (slot)
        checks[count++] = (struct mt_check){ slot, *slot };
    return count;
}

MT_INLINE const struct mt_module *module_at(const struct mt_tree *tree, const struct mt_step *step)
{
    return mt_frame(mt_tree_node(tree, step->node)->frame)->module;
}

/*
 * The outermost frames of a thread's own stack stay until it ends: its entry point, libc's function
 * that starts it, and on the main thread libc's caller of main. Reaching the frame that the last of
 * them calls proves them all. Returns how many checks that saves, once `visit` is laid on `outer`.
 */
MT_APART static uint32_t founded_checks(const struct mt_trail *trail, const struct mt_tree *tree,
                                        const struct mt_step *outer, const struct mt_visit *visit,
                                        uint32_t checks)
{
    const struct mt_module *module = module_at(tree, outer);
    const bool lasts = module && module->runtime && visit->rule.kind == MT_RULE_SP &&
                       trail->steps[0].node == MT_ROOT(MT_CUT_NONE) &&
                       mt_readable_is_own(&trail->readable, outer->sp);

    if (outer == trail->steps + FOUNDATION)
        return lasts ? checks : 0;

    const struct mt_module *entry = module_at(tree, trail->steps + 1);
    return lasts && trail->founded && module == module_at(tree, outer - 1) && entry &&
                   entry->record.role == MT_MODULE_PROGRAM
               ? checks
               : MT_MIN(trail->founded, outer->checks);
}

/* Lays the visits on the trail, outermost first, and finds nodes for all but the innermost. */
MT_INLINE bool descend(struct mt_trail *trail, struct mt_tree *tree, struct ending ending)
{
    struct mt_step *outer = &trail->steps[ending.kept];

    for (const struct mt_visit *visit = trail->visits + ending.visits; visit-- > trail->visits;) {
        const bool uses_fp =
            visit->rule.kind == MT_RULE_FP || visit->rule.kind == MT_RULE_REALIGNED;
        uint32_t checks = outer->checks;
        uint32_t node = 0;

        checks = add_check(trail->checks, checks, outer->needs_fp ? visit->fp_slot : NULL);
        checks = add_check(trail->checks, checks, visit->pc_slot);
        checks = add_check(trail->checks, checks, visit->sp_slot);
        if (visit > trail->visits) {
            node = mt_tree_find(tree, outer->node, visit->rule.frame, NULL, 0);
            if (!node && !mt_tree_make_room(tree))
                return false;
            if (!node)
                node = mt_tree_add(tree, outer->node, visit->rule.frame, 0);
        }
        if (mt_unlikely(outer == trail->steps + FOUNDATION ||
                        outer == trail->steps + FOUNDATION + 1))
            trail->founded = founded_checks(trail, tree, outer, visit, checks);
        outer[1] =
            (struct mt_step){ visit->sp,        visit->pc,
                              visit->fp,        node,
                              (uint16_t)checks, uses_fp | (outer->needs_fp & !visit->fp_slot) };
        outer++;
    }
    return true;
}

/* Without meeting the trail. */
MT_APART static struct ending climb_alone(struct mt_trail *trail, const struct mt_caller *caller,
                                          uint32_t limit)
{
    trail->frames = 0;
    return climb(trail, caller, limit);
}

/* Whether a walk that met the trail leaves it too long, or too short to fill the depth. */
MT_INLINE bool outgrows(const struct mt_trail *trail, struct ending ending)
{
    const uint32_t frames = ending.kept + ending.visits;

    return frames > trail->limit || (trail->steps[0].node == MT_ROOT(MT_CUT_DEPTH) && ending.kept &&
                                     frames <= mt_settings.depth);
}

/*
 * Code that switches stacks without saying so leads a walk over the top of a coroutine's stack, to
 * find no address of code there. That page may go away, so nothing must remember to check it.
 */
MT_APART static bool may_have_overrun(const struct mt_trail *trail, uint32_t visits)
{
    const struct mt_visit *last = &trail->visits[visits - 1];

    if (!last->pc_slot) {
        if (visits == 1 || mt_frame(last->rule.frame)->module)
            return false;
        last--;
    }
    return !mt_readable_is_own(&trail->readable, (uintptr_t)last->pc_slot) &&
           (uintptr_t)last->pc_slot / MT_PAGE_BYTES != (last->sp - 1) / MT_PAGE_BYTES;
}

struct mt_stack mt_walk(struct mt_trail *trail, struct mt_tree *tree,
                        const struct mt_caller *caller)
{
    begin_walk(trail, caller);
    trail->near_mask = tree->count < NEAR_RULES ? FIRST_NEAR_RULES - 1 : NEAR_RULES - 1;

    struct ending ending = climb(trail, caller, trail->reach);
    if (mt_unlikely(outgrows(trail, ending)))
        ending = climb_alone(trail, caller, trail->reach);

    trail->frames = 0;
    if (!ending.kept)
        trail->steps[0].node = MT_ROOT(ending.cut);
    if (!ending.visits)
        return (struct mt_stack){ .parent = MT_ROOT(ending.cut) };
    if (!descend(trail, tree, ending))
        return (struct mt_stack){ .parent = MT_ROOT(MT_CUT_NO_MEMORY) };

    const uint32_t frames = ending.kept + ending.visits;
    const struct mt_step *innermost = &trail->steps[frames];
    const uint32_t first = needless_checks(trail, frames);
    const uint32_t end =
        add_check(trail->checks, innermost->checks, innermost->needs_fp ? &caller->fp : NULL);
    const bool proved =
        ending.kept || ending.cut == MT_CUT_DEPTH ||
        (ending.cut <= MT_CUT_NO_UNWIND_INFO && !may_have_overrun(trail, ending.visits));

    if (proved && (ending.cut != MT_CUT_DEPTH || frames > mt_settings.depth))
        trail->frames = frames - 1;
    return (struct mt_stack){ innermost[-1].node, trail->visits[0].rule.frame,
                              proved ? trail->checks + first : NULL, end - first };
}

bool mt_walk_is_plain(struct mt_trail *trail, const struct mt_caller *caller)
{
    begin_walk(trail, caller);

    const struct ending ending = climb_alone(trail, caller, trail->limit);
    for (uint32_t i = 0; i < ending.visits; i++)
        if (trail->visits[i].rule.kind == MT_RULE_SIGNAL)
            return false;
    return ending.cut == MT_CUT_NONE;
}
