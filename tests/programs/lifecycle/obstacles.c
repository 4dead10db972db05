/* obstacles WHAT: makes dumps hard to write, asks for one, and goes on to exit with 7. */
#include <fcntl.h>
#include <sys/resource.h>

#include "tests/programs/lifecycle/scenario.h"

static void limit(int resource, rlim_t value)
{
    CHECK(setrlimit(resource, &(struct rlimit){ value, value }) == 0);
}

int main(int argc, char **argv)
{
    int ends[2];
    sigset_t pending;

    CHECK(argc == 2);
    landmark();
    for (uint32_t path = 0; path < 20000; path++)
        free(allocate_along(path));
    if (ASKED("removed_folder"))
        CHECK(rmdir(must_exist(getenv("MTRACK_DIR"))) == 0);
    if (ASKED("broken_stderr"))
        CHECK(pipe(ends) == 0 && close(ends[0]) == 0 && dup2(ends[1], STDERR_FILENO) >= 0);
    if (ASKED("file_size") || ASKED("broken_stderr"))
        limit(RLIMIT_FSIZE, 1000);
    if (ASKED("no_descriptor")) {
        limit(RLIMIT_NOFILE, 16);
        while (open("/dev/null", O_RDONLY) >= 0)
            continue;
    }
    if (ASKED("no_memory"))
        limit(RLIMIT_AS, 0);
    errno = ENOTTY;
    CHECK(raise(SIGUSR1) == 0 && errno == ENOTTY);
    CHECK(sigpending(&pending) == 0 && sigisemptyset(&pending));
    say_ok();
    return 7;
}
