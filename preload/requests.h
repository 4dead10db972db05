/* Dumps that another process asks for. Both functions run in a signal handler. */
#ifndef MT_PRELOAD_REQUESTS_H
#define MT_PRELOAD_REQUESTS_H

#include <signal.h>
#include <stdbool.h>

/* The dump signal. A program that `uses` it itself is not dumped by its own processes. */
void mt_requests_signalled(const siginfo_t *info, bool uses);

/* MT_REQUEST_SIGNAL. Returns false if it is the program's, and not from `mtrack dump`. */
bool mt_requests_answer(const siginfo_t *info);

#endif
