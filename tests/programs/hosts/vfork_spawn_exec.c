/* Starts itself by vfork, posix_spawn and exec, and fails to exec in a vfork child and by itself.
 */
#include <spawn.h>

#include "tests/programs/hosts/host.h"

SITE static int by_vfork(const char *path, char *const *arguments)
{
    static char scratch[8];
    const pid_t child = vfork();

    if (child == 0) {
        KEEP(memcpy(scratch, "child", 6)); /* NOLINT(clang-analyzer-unix.Vfork): shells do it */
        execv(path, arguments);
        _exit(127);
    }
    return WEXITSTATUS(status_of(child));
}

static void by_spawn(char *const *arguments)
{
    posix_spawn_file_actions_t actions;
    char heard[16] = "";
    int ends[2];
    pid_t child;

    CHECK(pipe(ends) == 0 && posix_spawn_file_actions_init(&actions) == 0);
    CHECK(posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) == 0);
    CHECK(posix_spawn(&child, arguments[0], &actions, NULL, arguments, environ) == 0);
    CHECK(status_of(child) == 0);
    CHECK(read(ends[0], heard, sizeof heard) == 3 && strcmp(heard, "ok\n") == 0);
}

SITE static void in_every_image(void)
{
    HOLD(1000);
}

int main(int argc, char **argv)
{
    char *const silent[] = { argv[0], "silent", NULL }, *const speak[] = { argv[0], "speak", NULL };

    in_every_image();
    if (argc > 1)
        return strcmp(argv[1], "speak") == 0 ? say_ok() : 9;
    CHECK(by_vfork("/no/such/program", silent) == 127);
    CHECK(by_vfork(argv[0], silent) == 9);
    by_spawn(speak);
    CHECK(wait(NULL) == -1 && errno == ECHILD);
    CHECK(execv("/no/such/program", speak) == -1 && errno == ENOENT);
    landmark();
    return execv(argv[0], speak);
}
