/* Figures by thread, and their sums. Everything here but the first function needs the lock. */
#ifndef MT_COUNT_TOTALS_H
#define MT_COUNT_TOTALS_H

#include "libmtrack/count/threads.h"

/* Threads whose states went to others. Past a limit they merge by name, then into one row. */
struct mt_past_thread {
    int32_t tid; /* 0 if merged */
    uint64_t threads;
    char name[MT_THREAD_NAME_BYTES];
    struct mt_totals totals;
};

extern struct mt_past_thread mt_past_threads[];
extern uint32_t mt_past_thread_count;

bool mt_totals_has_live_blocks(const struct mt_thread *thread);

/* Since the thread's start, or the last reset. Live figures include what it `inherited`. */
struct mt_totals mt_totals_of_thread(const struct mt_thread *thread);

/* Since the last reset. `freed_bytes` is left out. */
struct mt_tally mt_totals_tally_locked(void);
struct mt_totals mt_totals_of_process_locked(void);

/* Files an ended thread's figures, as its state is about to serve another. */
void mt_totals_hand_over_locked(struct mt_thread *thread);

void mt_totals_reset_locked(void);
void mt_totals_forked_locked(void);

#endif
