/*
 * Signals. We catch the dump signals, and the fatal ones while the program leaves them at their
 * default. The program sees only its own dispositions, and they take effect as they always would.
 */
#ifndef MT_PRELOAD_SIGNALS_H
#define MT_PRELOAD_SIGNALS_H

#include <signal.h>

void mt_signals_install(void);
void mt_signals_forked(void);

/* Between these, a signal that the program ignores is really ignored, so that exec keeps it so. */
void mt_signals_before_exec(void);
void mt_signals_after_exec(void);

/* Before an exit: natively, a fatal signal that another thread is dumping would have come first. */
void mt_signals_yield_to_death(void);

/* sigaction, as the program sees it. */
int mt_signals_act(int number, const struct sigaction *action, struct sigaction *old);

#endif
