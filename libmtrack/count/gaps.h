/* What could not be recorded, by kind. Stacks that end early are not here: their roots say so. */
#ifndef MT_COUNT_GAPS_H
#define MT_COUNT_GAPS_H

#include "libmtrack/base/compiler.h"

#define MT_GAPS(X)                                                                                 \
    X(UNKNOWN_FREE, "unknown_free")                                                                \
    X(MISSED_FREE, "missed_free")                                                                  \
    X(UNTRACKED_BLOCK, "untracked_block")                                                          \
    X(UNRECORDED_CALL, "unrecorded_call")                                                          \
    X(NO_SYMBOLS, "no_symbols")                                                                    \
    X(TOO_MANY_NAMES, "too_many_names")                                                            \
    X(UNBALANCED_CALL, "unbalanced_call")                                                          \
    X(SCOPES_TOO_DEEP, "scopes_too_deep")                                                          \
    X(FAILED_DUMP, "failed_dump")

enum mt_gap {
#define X(id, name) MT_GAP_##id,
    MT_GAPS(X)
#undef X
    MT_GAP_COUNT
};

extern uint64_t mt_gaps[MT_GAP_COUNT];
extern const char *const mt_gap_names[MT_GAP_COUNT];

void mt_gap(enum mt_gap kind);
void mt_gaps_clear(void);

#endif
