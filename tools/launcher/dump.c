/* `mtrack dump`: the asking side of libmtrack/dump/request.h. */
#include "libmtrack/dump/request.h"
#include "tools/common/strings.h"
#include "tools/launcher/launcher.h"
#include "tools/launcher/paths.h"
#include "tools/launcher/target.h"

#include <err.h>
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    DEFAULT_SECONDS = 10,
    MOST_SECONDS = 1000000,
    ANSWER_BYTES = 2 * PATH_MAX,
};

static double read_timeout(const char *text)
{
    char *end;
    const double seconds = strtod(text, &end);

    if (*end || !(seconds >= 0.001 && seconds <= MOST_SECONDS))
        errx(MT_EXIT_USAGE, "--timeout takes seconds from 0.001 to %d, not '%s'", MOST_SECONDS,
             text);
    return seconds;
}

static pid_t read_pid(const char *text)
{
    char *end;
    const long pid = strtol(text, &end, 10);

    if (end[strspn(end, " \t\r\n")] || pid <= 0 || pid > INT_MAX)
        errx(MT_EXIT_USAGE, "'%s' is not a process id", text);
    return (pid_t)pid;
}

static int listen_for_answer(uint32_t token)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    const int length = snprintf(address.sun_path + 1, sizeof address.sun_path - 1,
                                MT_REQUEST_SOCKET "%" PRIu32, token);
    const socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
    const int listener = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_PASSCRED, &(int){ 1 }, sizeof(int)) ||
        bind(listener, (const struct sockaddr *)&address, size))
        err(MT_EXIT_FAILED, "cannot open a socket for the answer");
    return listener;
}

static void ask(const struct mt_target *target, uint32_t token)
{
    siginfo_t info = { .si_signo = MT_REQUEST_SIGNAL, .si_code = SI_QUEUE };

    info.si_pid = getpid();
    info.si_uid = getuid();
    info.si_ptr = (void *)((uintptr_t)MT_REQUEST_MAGIC << 32 | token);
    if (syscall(SYS_pidfd_send_signal, target->handle, MT_REQUEST_SIGNAL, &info, 0) != 0)
        err(MT_EXIT_FAILED, "cannot signal process %d", target->pid);
}

/* Anyone may send to an abstract name, so only what the kernel says came from `pid` counts. */
static bool receive(int listener, pid_t pid, char answer[ANSWER_BYTES])
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(struct ucred))];
    } control;
    struct msghdr message = {
        .msg_iov = &(struct iovec){ answer, ANSWER_BYTES - 1 },
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = sizeof control,
    };
    const ssize_t length = recvmsg(listener, &message, MSG_DONTWAIT);
    const struct cmsghdr *header = length > 0 ? CMSG_FIRSTHDR(&message) : NULL;
    struct ucred sender;

    if (!header || header->cmsg_type != SCM_CREDENTIALS)
        return false;
    memcpy(&sender, CMSG_DATA(header), sizeof sender);
    answer[length] = '\0';
    return sender.pid == pid;
}

static void await(const struct mt_target *target, int listener, double seconds,
                  char answer[ANSWER_BYTES])
{
    enum {
        ANSWER,
        END,
        TIMEOUT,
        EVENTS
    };
    const time_t whole = (time_t)seconds;
    const struct itimerspec limit = { .it_value = { whole,
                                                    (long)((seconds - (double)whole) * 1e9) } };
    struct pollfd events[EVENTS] = {
        [ANSWER] = { .fd = listener, .events = POLLIN },
        [END] = { .fd = target->handle, .events = POLLIN },
        [TIMEOUT] = { .fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), .events = POLLIN },
    };

    if (timerfd_settime(events[TIMEOUT].fd, 0, &limit, NULL) != 0)
        err(MT_EXIT_FAILED, "cannot start a timer");
    for (;;) {
        if (poll(events, EVENTS, -1) < 0)
            err(MT_EXIT_FAILED, "poll");
        if (receive(listener, target->pid, answer))
            return;
        if (events[END].revents && !events[ANSWER].revents)
            errx(MT_EXIT_FAILED, "process %d ended before it answered", target->pid);
        if (events[TIMEOUT].revents)
            errx(MT_EXIT_FAILED, "process %d did not answer in %g s: %s", target->pid, seconds,
                 mt_target_why_silent(target));
    }
}

/* In a container or a chroot, the process's own name for the file means nothing out here. */
static void print_path(const struct mt_target *target, const char *path)
{
    char *through_root = mt_paths_format("/proc/%d/root%s", target->thread, path);

    if (access(through_root, F_OK) == 0 && !mt_paths_same_file(through_root, path))
        path = through_root;
    if (puts(isatty(STDOUT_FILENO) ? mt_printable(path) : path) < 0 || fflush(stdout) != 0)
        err(MT_EXIT_FAILED, "standard output");
    free(through_root);
}

int mt_launcher_dump(int argc, char **argv)
{
    static const struct option options[] = {
        { "timeout", required_argument, NULL, 't' },
        { "help", no_argument, NULL, 'h' },
        { 0 },
    };
    double seconds = DEFAULT_SECONDS;
    char answer[ANSWER_BYTES];
    uint32_t token;

    for (int found; (found = getopt_long(argc, argv, ":t:h", options, NULL)) != -1;) {
        if (found == 't')
            seconds = read_timeout(optarg);
        else if (found == 'h')
            mt_launcher_help();
        else
            mt_launcher_bad_option(found, argv);
    }
    if (argc - optind != 1)
        errx(MT_EXIT_USAGE, "dump needs one process id, as in: mtrack dump 4242");
    if (getentropy(&token, sizeof token) != 0)
        err(MT_EXIT_FAILED, "getentropy");

    const struct mt_target target = mt_target_open(read_pid(argv[optind]));

    mt_target_join_network(&target);

    const int listener = listen_for_answer(token);

    ask(&target, token);
    await(&target, listener, seconds, answer);
    if (answer[0] != '/')
        errx(MT_EXIT_FAILED, "process %d wrote no dump: %s", target.pid, mt_printable(answer));
    print_path(&target, answer);
    return 0;
}
