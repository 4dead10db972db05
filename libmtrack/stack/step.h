/*
 * One step of a walk, from a frame to its caller. Nearly all frames are plain: what they saved lies
 * between their base register and their end, so one test shows that it can be read.
 */
#ifndef MT_STACK_STEP_H
#define MT_STACK_STEP_H

#include "libmtrack/base/memory.h"
#include "libmtrack/stack/frames.h"
#include "libmtrack/stack/readable.h"

struct mt_registers {
    uintptr_t sp;
    uintptr_t pc;
    uintptr_t fp;
};

enum {
    MT_FP_KEPT = -1, /* the return address's word, so that there is always one to load */
};

/* A frame's rule, in the form that is quickest to follow. */
struct mt_shape {
    uint32_t code : 24; /* as in a path */
    uint32_t width : 8;
    uint16_t words; /* from the base register to the CFA; 0 if the frame is not plain */
    int8_t fp_word; /* where the caller's fp lies, from the CFA; MT_FP_KEPT if it is still in fp */
    bool uses_fp;
};

/*
 * A thread's table of the plain rules in use. It is indexed by the low bits of the address, as a
 * hash would lengthen every step. It grows while it misses.
 */
struct mt_near {
    struct mt_vector rules; /* struct mt_near_rule */
    uint64_t mask;
    uint64_t misses;
};

struct mt_near_rule {
    uintptr_t pc;
    struct mt_shape shape;
};

/* A frame of the walk under way. */
struct mt_visit {
    _Alignas(MT_CACHE_LINE) struct mt_registers at;
    struct mt_shape shape;
    /* Unless it is plain: where it found its caller's registers, or NULL. */
    const uintptr_t *pc_slot;
    const uintptr_t *fp_slot;
    const uintptr_t *sp_slot;
};

enum mt_stepped {
    MT_STEPPED,
    MT_STEPPED_LAST, /* the frame counts, but has no caller that can be found */
    MT_STEPPED_NOT,  /* not even the frame could be kept */
};

MT_INLINE struct mt_near_rule *mt_near_rule(const struct mt_near *near, uintptr_t pc)
{
    return (struct mt_near_rule *)near->rules.items + (pc / 4 & near->mask);
}

/* Word by word: a wider load of words that were just stored would stall. */
MT_INLINE void mt_registers_copy(struct mt_registers *to, const struct mt_registers *from)
{
    to->sp = from->sp;
    to->pc = from->pc;
    to->fp = from->fp;
}

/* Where the plain frames above `sp` must end. */
MT_INLINE uintptr_t mt_step_top(const struct mt_readable *readable, uintptr_t sp)
{
    return sp % sizeof sp == 0 && sp - readable->start < readable->bytes
               ? readable->start + readable->bytes
               : sp;
}

/* Moves `at` to the caller of a plain frame, if that ends by `top`. */
MT_INLINE bool mt_step_plain(const struct mt_shape *shape, struct mt_registers *at, uintptr_t top)
{
    uintptr_t base = at->sp;

    if (shape->uses_fp) {
        base = at->fp;
        if (mt_unlikely(base % sizeof base || base < at->sp || base >= top))
            return false;
    }

    const uintptr_t cfa = base + shape->words * sizeof base;
    if (mt_unlikely(cfa > top))
        return false;

    const uintptr_t saved_fp = ((const uintptr_t *)cfa)[shape->fp_word];
    at->sp = cfa;
    at->pc = *mt_return_slot(cfa);
    at->fp = shape->fp_word != MT_FP_KEPT ? saved_fp : at->fp;
    return true;
}

/*
 * Steps from visit[0].at to visit[1].at by any rule, and notes the rule in `near` if it is plain.
 * Unless it stepped, `*cut` says why.
 */
enum mt_stepped mt_step_any(struct mt_readable *readable, struct mt_near *near,
                            struct mt_visit *visit, enum mt_cut *cut);

#endif
