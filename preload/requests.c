#include "preload/requests.h"

#include "libmtrack/base/lock.h"
#include "libmtrack/base/sys.h"
#include "libmtrack/base/text.h"
#include "libmtrack/count/gaps.h"
#include "libmtrack/dump/file.h"
#include "libmtrack/dump/request.h"
#include "libmtrack/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

static const struct mt_occasion ASKED = { .trigger = MT_TRIGGER_SIGNAL };

/* The sender's executable is hidden once it has dropped privileges or exited; its name is not. */
static bool runs_this_program(int32_t pid)
{
    const struct mt_digits number = mt_digits((uint64_t)pid);
    char path[64];
    char ours[32];
    char theirs[32];
    struct stat our_file = { 0 };
    struct stat their_file = { 0 };

    if (pid == mt_sys(getpid))
        return true;
    mt_join(path, "/proc/", number.text, "/exe");
    if (mt_sys(newfstatat, AT_FDCWD, path, &their_file, 0) == 0 &&
        mt_sys(newfstatat, AT_FDCWD, "/proc/thread-self/exe", &our_file, 0) == 0)
        return our_file.st_dev == their_file.st_dev && our_file.st_ino == their_file.st_ino;
    mt_join(path, "/proc/", number.text, "/comm");
    mt_sys_read_file(path, theirs, sizeof theirs);
    mt_sys_read_file("/proc/self/comm", ours, sizeof ours);
    return *theirs && strcmp(ours, theirs) == 0;
}

/* Timers and other signals from the kernel are the program's own doing too. */
static void dump_unless_own_locked(void *argument)
{
    const siginfo_t *info = argument;
    const bool sent =
        info->si_code == SI_USER || info->si_code == SI_QUEUE || info->si_code == SI_TKILL;

    if (sent && !runs_this_program(info->si_pid))
        mt_schedule_dump_locked(&ASKED);
}

void mt_requests_signalled(const siginfo_t *info, bool uses)
{
    if (!uses)
        mt_schedule_dump(&ASKED);
    else if (!mt_locked(dump_unless_own_locked, (void *)info))
        mt_gap(MT_GAP_FAILED_DUMP);
}

static void answer_locked(void *token)
{
    const int error = mt_schedule_dump_locked(&ASKED);
    struct sockaddr_un asker = { .sun_family = AF_UNIX };
    char name[64];
    const char *answer = error == ESRCH
                             ? "the process is ending, or shares its memory with its parent"
                             : mt_file_outcome_locked();

    mt_join(name, MT_REQUEST_SOCKET, mt_digits(*(const uint32_t *)token).text);
    memcpy(asker.sun_path + 1, name, strlen(name));

    const int64_t fd = mt_sys(socket, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return;
    mt_sys(sendto, fd, answer, strlen(answer), MSG_DONTWAIT | MSG_NOSIGNAL, &asker,
           offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name));
    mt_sys(close, fd);
}

bool mt_requests_answer(const siginfo_t *info)
{
    const uint64_t value = (uintptr_t)info->si_value.sival_ptr;
    uint32_t token = (uint32_t)value;

    if (info->si_code != SI_QUEUE || value >> 32 != MT_REQUEST_MAGIC)
        return false;
    if (!mt_locked(answer_locked, &token))
        mt_gap(MT_GAP_FAILED_DUMP);
    return true;
}
