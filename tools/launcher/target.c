#include "tools/launcher/target.h"

#include "libmtrack/dump/request.h"
#include "tools/launcher/launcher.h"
#include "tools/launcher/paths.h"

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define REQUEST_BIT (UINT64_C(1) << (MT_REQUEST_SIGNAL - 1))

/* A thread's `status` file. All zeros if it is gone. */
struct status {
    char name[16];
    char state;
    pid_t process;
    pid_t parent;
    uint64_t blocked;
    uint64_t caught;
};

static struct status read_status(pid_t thread)
{
    struct status status = { 0 };
    char *path = mt_paths_format("/proc/%d/status", thread);
    FILE *file = fopen(path, "re");
    char line[256];

    free(path);
    if (!file)
        return status;
    while (fgets(line, sizeof line, file)) {
        sscanf(line, "Name: %15[^\n]", status.name);
        sscanf(line, "State: %c", &status.state);
        sscanf(line, "Tgid: %d", &status.process);
        sscanf(line, "PPid: %d", &status.parent);
        sscanf(line, "SigBlk: %" SCNx64, &status.blocked);
        sscanf(line, "SigCgt: %" SCNx64, &status.caught);
    }
    fclose(file);
    return status;
}

typedef bool status_test(const struct status *status, pid_t process);

/* The first id listed in the folder `path` whose status passes `test`, or 0. Frees `path`. */
static pid_t find(char *path, status_test *test, pid_t process)
{
    DIR *folder = opendir(path);
    pid_t found = 0;

    free(path);
    if (!folder)
        return 0;
    for (const struct dirent *entry; !found && (entry = readdir(folder));) {
        const pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        const struct status status = id ? read_status(id) : (struct status){ 0 };

        if (status.state && status.state != 'Z' && status.state != 'X' && test(&status, process))
            found = id;
    }
    closedir(folder);
    return found;
}

static pid_t find_thread(pid_t process, status_test *test)
{
    return find(mt_paths_format("/proc/%d/task", process), test, process);
}

static bool belongs_to(const struct status *status, pid_t process)
{
    return status->process == process;
}

static bool is_child_of(const struct status *status, pid_t process)
{
    return status->parent == process;
}

static bool takes_requests(const struct status *status, pid_t process)
{
    return belongs_to(status, process) && !(status->blocked & REQUEST_BIT);
}

static bool has_mtrack(const struct mt_target *target)
{
    char *path = mt_paths_format("/proc/%d/maps", target->thread);
    FILE *maps = fopen(path, "re");
    char *line = NULL;
    size_t capacity = 0;
    bool found = false;

    if (!maps)
        err(MT_EXIT_FAILED, "cannot inspect process %d", target->pid);
    while (!found && getline(&line, &capacity, maps) > 0) {
        const char *file = strrchr(line, '/');

        found = file && strstr(line, " r-xp ") && fnmatch("/libmtrack*.so*", file, 0) == 0;
    }
    free(line);
    free(path);
    fclose(maps);
    return found;
}

/* Straight after `./app &`, the pid may still be the shell's, or on its way through an exec. */
static void let_it_start(pid_t pid)
{
    enum {
        START_TIME_FIELD = 22,
        SETTLING_MS = 300
    };
    char *path = mt_paths_format("/proc/%d/stat", pid);
    FILE *file = fopen(path, "re");
    char line[1024] = "";

    free(path);
    if (!file)
        return;

    /* Field 2 is the name in parentheses, which may hold anything. */
    const char *field = fread(line, 1, sizeof line - 1, file) ? strrchr(line, ')') : NULL;

    fclose(file);
    for (int number = 2; field && number < START_TIME_FIELD; number++)
        field = strchr(field + 1, ' ');
    if (field) {
        const long ms = strtol(field, NULL, 10) * 1000 / sysconf(_SC_CLK_TCK) + SETTLING_MS;
        const struct timespec settled = { ms / 1000, ms % 1000 * 1000000 };

        clock_nanosleep(CLOCK_BOOTTIME, TIMER_ABSTIME, &settled, NULL);
    }
}

struct mt_target mt_target_open(pid_t pid)
{
    let_it_start(pid);

    const struct status named = read_status(pid);
    const pid_t program =
        strcmp(named.name, "mtrack") ? 0 : find(mt_paths_format("/proc"), is_child_of, pid);
    struct mt_target target = { .pid = program ? program : named.process };

    if (!target.pid)
        errx(MT_EXIT_FAILED, "there is no process %d", pid);
    target.handle = (int)syscall(SYS_pidfd_open, target.pid, 0);
    if (target.handle < 0)
        err(MT_EXIT_FAILED, "process %d", target.pid);
    target.thread = find_thread(target.pid, belongs_to);
    if (!target.thread)
        errx(MT_EXIT_FAILED, "process %d has ended", target.pid);
    if (!has_mtrack(&target))
        errx(MT_EXIT_FAILED, "process %d does not run under mtrack; start it with mtrack run",
             target.pid);
    if (!(read_status(target.thread).caught & REQUEST_BIT))
        errx(MT_EXIT_FAILED,
             "process %d has mtrack loaded but does not catch signal %d, so it was not asked",
             target.pid, MT_REQUEST_SIGNAL);
    return target;
}

/* Returns whether we are now in the target's namespace of this kind. */
static bool join(const struct mt_target *target, const char *kind)
{
    char *theirs = mt_paths_format("/proc/%d/ns/%s", target->thread, kind);
    char *ours = mt_paths_format("/proc/self/ns/%s", kind);
    const int descriptor = open(theirs, O_RDONLY | O_CLOEXEC);
    const bool joined = mt_paths_same_file(theirs, ours) || setns(descriptor, 0) == 0;

    free(theirs);
    free(ours);
    if (descriptor >= 0)
        close(descriptor);
    return joined;
}

void mt_target_join_network(const struct mt_target *target)
{
    /* The owner of a rootless container gets the right to join inside its user namespace. */
    if (!join(target, "net") && !(join(target, "user") && join(target, "net")))
        errx(MT_EXIT_FAILED,
             "cannot join the network namespace of process %d to hear its answer: %s; "
             "try as root, or use kill -USR1",
             target->pid, strerror(errno));
}

const char *mt_target_why_silent(const struct mt_target *target)
{
    const pid_t listener = find_thread(target->pid, takes_requests);

    switch (read_status(listener ? listener : target->thread).state) {
    case 'T':
        return "it is stopped; it will write the dump when it continues";
    case 't':
        return "it is stopped by a debugger";
    case 'D':
        return "it is frozen, or in an uninterruptible wait";
    default:
        return listener ? "it is still writing, or may not open a socket to answer"
                        : "the request signal is blocked in all its threads";
    }
}
