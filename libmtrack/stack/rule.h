/*
 * How to get from a frame to its caller, in one word. The CFA (canonical frame address) is the
 * caller's stack pointer; the return address lies at a fixed distance from it.
 */
#ifndef MT_STACK_RULE_H
#define MT_STACK_RULE_H

#include "libmtrack/base/compiler.h"

enum mt_rule_kind {
    MT_RULE_SP,        /* CFA = sp + offset */
    MT_RULE_FP,        /* CFA = fp + offset */
    MT_RULE_REALIGNED, /* CFA = *(fp + offset), and the caller's fp is *fp */
    MT_RULE_SIGNAL,    /* the caller's registers are in the signal's context */
    MT_RULE_END,       /* the outermost frame */
    MT_RULE_UNKNOWN,   /* no unwind information, or none that a rule can express */
};

enum {
    MT_RULE_FRAME_BITS = 22,
    MT_RULE_OFFSET_BITS = 28,
    MT_RULE_FP_WORDS_BITS = 11,
};

/* Marks where a signal came. Such an address is one too high, to look like a return address. */
#define MT_INTERRUPTED ((uintptr_t)1 << 62)

union mt_rule {
    struct {
        uint64_t frame : MT_RULE_FRAME_BITS;       /* its id; 0 if the frame could not be kept */
        uint64_t kind : 3;                         /* enum mt_rule_kind */
        uint64_t fp_words : MT_RULE_FP_WORDS_BITS; /* the caller's fp, below the CFA; 0: in fp */
        int64_t offset : MT_RULE_OFFSET_BITS;
    };
    uint64_t word;
};

/* Asks libunwind for the rule at a return address, given its module's .eh_frame_hdr or NULL. */
union mt_rule mt_rule_learn_locked(uintptr_t pc, const uint8_t *unwind_table);

/* After an unload. */
void mt_rule_forget_locked(void);

#endif
