/*
 * measure FILE RUNS [NAME=VALUE]... PROGRAM [ARGUMENT]...
 *
 * Runs a program RUNS times and writes its mean CPU seconds and its peak RSS in bytes to FILE.
 * A process inherits the peak RSS of the one that starts it, so that one has to be this small.
 */
#include <err.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
    if (argc < 4)
        errx(2, "usage: measure FILE RUNS [NAME=VALUE]... PROGRAM [ARGUMENT]...");
    const long runs = strtol(argv[2], NULL, 10);
    char **command = argv + 3;
    int status = 0;
    struct rusage usage;

    while (command[1] && strchr(command[0], '='))
        putenv(*command++);
    for (long run = 0; run < runs && status == 0; run++) {
        pid_t child;
        const int error = posix_spawnp(&child, command[0], NULL, NULL, command, environ);

        if (error)
            errx(2, "%s: %s", command[0], strerror(error));
        waitpid(child, &status, 0);
    }
    getrusage(RUSAGE_CHILDREN, &usage);

    FILE *file = fopen(argv[1], "w");
    if (!file)
        err(2, "%s", argv[1]);
    fprintf(file, "%.9f %ld\n", (seconds(usage.ru_utime) + seconds(usage.ru_stime)) / (double)runs,
            usage.ru_maxrss * 1024);
    if (fclose(file) != 0)
        err(2, "%s", argv[1]);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
