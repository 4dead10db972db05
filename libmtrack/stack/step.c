#include "libmtrack/stack/step.h"

#include "libmtrack/stack/tree.h"

enum {
    NEAR_GROWTH = 8,
    LARGEST_NEAR_BYTES = 128 * 1024,
    MISSES_FOR_EACH_RULE = 8,
};

static const uintptr_t *slot_at(uintptr_t base, int64_t offset)
{
    return (const uintptr_t *)(base + (uintptr_t)offset);
}

static struct mt_shape shape_of(union mt_rule rule)
{
    const uint32_t code = mt_code_of(rule.frame);
    const int64_t words = rule.offset / (int64_t)sizeof(uintptr_t);
    const bool plain = rule.kind <= MT_RULE_FP && rule.offset % (int64_t)sizeof(uintptr_t) == 0 &&
                       words <= UINT16_MAX && -rule.fp_words != MT_FP_KEPT &&
                       rule.fp_words <= MT_MIN(words, INT8_MAX);

    return (struct mt_shape){
        .code = code & 0xffffff,
        .width = (uint8_t)mt_code_width(code),
        .words = (uint16_t)(plain ? words : 0),
        .fp_word = (int8_t)(plain && rule.fp_words ? -rule.fp_words : MT_FP_KEPT),
        .uses_fp = rule.kind == MT_RULE_FP || rule.kind == MT_RULE_REALIGNED,
    };
}

/* Returns the caller's stack pointer, or 0. Every slot that it sets can then be read. */
static uintptr_t find_slots(struct mt_readable *readable, union mt_rule rule,
                            struct mt_visit *visit)
{
    const struct mt_registers at = visit->at;
    uintptr_t cfa = (rule.kind == MT_RULE_FP ? at.fp : at.sp) + (uintptr_t)rule.offset;

    visit->sp_slot = NULL;
    visit->fp_slot = rule.fp_words ? (const uintptr_t *)cfa - rule.fp_words : NULL;
    if (rule.kind == MT_RULE_SIGNAL) {
        visit->sp_slot = slot_at(at.sp, MT_SIGNAL_SP);
        visit->fp_slot = slot_at(at.sp, MT_SIGNAL_FP);
    } else if (rule.kind == MT_RULE_REALIGNED) {
        visit->sp_slot = slot_at(at.fp, rule.offset);
        visit->fp_slot = slot_at(at.fp, 0);
    } else if (rule.kind > MT_RULE_FP) {
        return 0;
    }
    if ((visit->sp_slot && !mt_readable(readable, visit->sp_slot)) ||
        (visit->fp_slot && !mt_readable(readable, visit->fp_slot)))
        return 0;
    if (visit->sp_slot)
        cfa = *visit->sp_slot;
    visit->pc_slot =
        rule.kind == MT_RULE_SIGNAL ? slot_at(at.sp, MT_SIGNAL_PC) : mt_return_slot(cfa);
    return mt_readable(readable, visit->pc_slot) ? cfa : 0;
}

/* The rules that stay where they were do no harm, as each has its address. */
MT_SLOW static void grow(struct mt_near *near)
{
    const size_t bytes = (near->mask + 1) * NEAR_GROWTH * sizeof(struct mt_near_rule);

    near->misses = 0;
    if (bytes > LARGEST_NEAR_BYTES || !mt_vector_grow(&near->rules, MT_PART_MEMO, bytes))
        return;
    mt_memory_populate(near->rules.items, bytes);
    near->mask = bytes / sizeof(struct mt_near_rule) - 1;
}

static void keep_near(struct mt_near *near, const struct mt_visit *visit)
{
    if (mt_unlikely(++near->misses > near->mask * MISSES_FOR_EACH_RULE))
        grow(near);

    struct mt_near_rule *rule = mt_near_rule(near, visit->at.pc);
    rule->pc = 0;
    mt_signal_fence();
    rule->shape = visit->shape;
    mt_signal_fence();
    rule->pc = visit->at.pc;
}

enum mt_stepped mt_step_any(struct mt_readable *readable, struct mt_near *near,
                            struct mt_visit *visit, enum mt_cut *cut)
{
    const union mt_rule rule = mt_frames_rule(visit->at.pc);

    if (mt_unlikely(!rule.frame)) {
        *cut = (enum mt_cut)rule.offset;
        return MT_STEPPED_NOT;
    }
    visit->shape = shape_of(rule);
    if (mt_likely(visit->shape.words)) {
        keep_near(near, visit);
        mt_registers_copy(&visit[1].at, &visit->at);
        if (mt_step_plain(&visit->shape, &visit[1].at, mt_step_top(readable, visit->at.sp)))
            return MT_STEPPED;
        visit->shape.words = 0;
    }

    const uintptr_t sp = find_slots(readable, rule, visit);
    if (!sp) {
        visit->pc_slot = visit->fp_slot = visit->sp_slot = NULL;
        *cut = rule.kind == MT_RULE_END ? MT_CUT_NONE : MT_CUT_NO_UNWIND_INFO;
        return MT_STEPPED_LAST;
    }

    const uintptr_t mark = rule.kind == MT_RULE_SIGNAL ? MT_INTERRUPTED + 1 : 0;
    visit[1].at = (struct mt_registers){ sp, *visit->pc_slot + mark,
                                         visit->fp_slot ? *visit->fp_slot : visit->at.fp };
    return MT_STEPPED;
}
