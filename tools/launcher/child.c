/*
 * The launcher blocks every signal and takes them one by one, so it needs no handlers, and the
 * child inherits the dispositions that the launcher was given.
 */
#include "tools/launcher/child.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNAL_BASE = 128,
};

/* Lets `number` have its default effect on the launcher, once. */
static void suffer(int number)
{
    sigset_t only, before;

    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, &before);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

static bool is_for_child(const siginfo_t *info, pid_t child)
{
    if (info->si_code <= 0) /* from a process */
        return info->si_pid != child;
    /* An inherited alarm, and a session leader's hang-up, come to us alone. */
    if (info->si_signo == SIGALRM || (info->si_signo == SIGHUP && getsid(0) == getpid()))
        return true;
    /* Otherwise a terminal has signalled our whole group. */
    return info->si_signo != SIGCHLD && getpgid(child) != getpgrp();
}

static int relay_until_end(pid_t child, const sigset_t *all)
{
    bool asked_to_stop = false;

    for (;;) {
        siginfo_t info;
        int number = sigwaitinfo(all, &info);
        int status;

        if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU || number == SIGCONT)
            asked_to_stop = number != SIGCONT;
        if (number > 0 && is_for_child(&info, child)) {
            if (info.si_code == SI_QUEUE)
                sigqueue(child, number, info.si_value);
            else
                kill(child, number);
        }
        /* As process 1 of a container, we also have orphans to reap. */
        for (pid_t changed; (changed = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
            if (changed != child)
                continue;
            if (!WIFSTOPPED(status))
                return status;
            /* The shell must see the job stop. Whoever stopped the child alone will wake it. */
            if (asked_to_stop || WSTOPSIG(status) != SIGSTOP)
                suffer(WSTOPSIG(status));
        }
    }
}

/* The other end of a pipe must see it close when the program closes it. */
static void drop_descriptors(void)
{
    int null = open("/dev/null", O_RDWR);

    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    closefrom(STDERR_FILENO + 1);
}

int mt_child_run(char *const *command)
{
    const pid_t launcher = getpid();
    sigset_t all, inherited;
    int failure[2], cause;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &inherited);

    /* If it were ignored, the kernel would discard the exit status. */
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    const pid_t child = pipe2(failure, O_CLOEXEC) == 0 ? fork() : -1;

    if (child < 0)
        err(EXIT_CANNOT_RUN, "cannot start %s", command[0]);
    if (child == 0) {
        /* The one way to pass on a SIGKILL. */
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != launcher)
            raise(SIGKILL);
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &inherited, NULL);
        execvp(command[0], command);
        cause = errno;
        _exit(write(failure[1], &cause, sizeof cause) > 0 ? 0 : EXIT_CANNOT_RUN);
    }

    close(failure[1]);
    if (read(failure[0], &cause, sizeof cause) > 0) {
        errno = cause;
        err(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s", command[0]);
    }
    drop_descriptors();

    const int status = relay_until_end(child, &all);

    /* Signals that came too late for the program must not change how the launcher ends. */
    while (sigtimedwait(&all, NULL, &(struct timespec){ 0 }) > 0)
        continue;
    signal(SIGPIPE, SIG_IGN);
    sigprocmask(SIG_SETMASK, &inherited, NULL);
    return status;
}

void mt_child_end_alike(int status)
{
    if (WIFEXITED(status))
        exit(WEXITSTATUS(status));
    prctl(PR_SET_DUMPABLE, 0); /* our core would replace the program's */
    suffer(WTERMSIG(status));
    exit(EXIT_SIGNAL_BASE + WTERMSIG(status)); /* as process 1, we outlive our own signal */
}
