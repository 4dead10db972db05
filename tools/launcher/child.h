/* Runs the program so that, from outside, the launcher behaves as the program itself would. */
#ifndef MT_LAUNCHER_CHILD_H
#define MT_LAUNCHER_CHILD_H

/*
 * Runs `command`, passes signals on until it ends, and returns its wait status. Of its descriptors
 * the launcher keeps only standard error. Exits with 127 or 126, as a shell does, if the command
 * cannot be started.
 */
int mt_child_run(char *const *command);

/* Ends the launcher as the child ended: with its exit status, or by its signal. */
__attribute__((noreturn)) void mt_child_end_alike(int status);

#endif
