/* The commands of `mtrack`, and what they share. */
#ifndef MT_LAUNCHER_H
#define MT_LAUNCHER_H

enum {
    MT_EXIT_FAILED = 1,
    MT_EXIT_USAGE = 2,
};

/* Each takes the arguments from its own name on, and returns the exit status. */
int mt_launcher_run(int argc, char **argv);
int mt_launcher_dump(int argc, char **argv);

/* Prints the help of both commands and exits. */
__attribute__((noreturn)) void mt_launcher_help(void);

/* Exits with a message about the option for which getopt_long() returned `problem`: ':' or '?'. */
__attribute__((noreturn)) void mt_launcher_bad_option(int problem, char **argv);

#endif
