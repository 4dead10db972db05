/* Tells from a program's file whether the loader will preload mtrack into it. */
#ifndef MT_LAUNCHER_PROGRAM_H
#define MT_LAUNCHER_PROGRAM_H

enum mt_program {
    MT_PROGRAM_FINE, /* or missing, or unreadable: running it will tell */
    MT_PROGRAM_STATIC,
    MT_PROGRAM_PRIVILEGED,
    MT_PROGRAM_FOREIGN, /* built for another processor or C library, so the preload would hurt */
};

/* Looks `command` up as execvp() does, and follows a script to its interpreter. */
enum mt_program mt_program_examine(const char *command);

#endif
