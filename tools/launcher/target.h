/* What /proc says about a process that is to be asked for a dump. */
#ifndef MT_LAUNCHER_TARGET_H
#define MT_LAUNCHER_TARGET_H

#include <sys/types.h>

struct mt_target {
    pid_t pid;
    int handle;   /* a pidfd: whatever takes the pid later is never signalled */
    pid_t thread; /* one that is alive, as the first may not be */
};

/*
 * Exits with the reason unless the process has mtrack loaded and catches the request, whose default
 * action is to kill. The pid of `mtrack run` stands for its program, a thread's for its process.
 */
struct mt_target mt_target_open(pid_t pid);

/* Abstract sockets belong to a network namespace. Joins the target's, or exits with the reason. */
void mt_target_join_network(const struct mt_target *target);

/* Why the process may not have answered, as a static phrase. */
const char *mt_target_why_silent(const struct mt_target *target);

#endif
