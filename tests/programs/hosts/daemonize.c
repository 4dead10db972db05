/* Forks twice into a daemon with no folder, no environment and none of its descriptors. */
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "tests/programs/hosts/host.h"

static void become_daemon(void)
{
    CHECK(setsid() > 0);
    if (fork() != 0)
        _exit(0);
    CHECK(mkdir("gone", 0700) == 0 && chdir("gone") == 0 && rmdir("../gone") == 0);
    CHECK(clearenv() == 0);
    closefrom(0);
    for (int fd = 0; fd < 3; fd++)
        CHECK(open("/dev/null", O_RDWR) == fd);
    landmark();
    exit(0);
}

int main(void)
{
    int status;

    CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    if (fork() == 0)
        become_daemon();
    for (int i = 0; i < 2; i++)
        CHECK(wait(&status) > 0 && status == 0);
    return say_ok();
}
