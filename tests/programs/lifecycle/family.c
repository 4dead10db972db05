/* Moves to another folder and starts five children, the last with an empty environment. */
#include <spawn.h>

#include "tests/programs/lifecycle/scenario.h"

int main(int argc, char **argv)
{
    char *const words[] = { argv[0], "child", NULL }, *const bare[] = { NULL };
    pid_t child;

    landmark();
    if (argc > 1)
        return say_ok();
    CHECK(chdir("elsewhere") == 0 && setenv("SELF", argv[0], 1) == 0);
    if ((child = fork()) == 0)
        return execv(argv[0], words);
    CHECK(status_of(child) == 0);
    CHECK(posix_spawn(&child, argv[0], NULL, NULL, words, environ) == 0 && status_of(child) == 0);
    CHECK(system("\"$SELF\" child") == 0);
    CHECK(pclose(must_exist(popen("\"$SELF\" child", "w"))) == 0);
    CHECK(posix_spawn(&child, argv[0], NULL, NULL, words, bare) == 0 && status_of(child) == 0);
    return 0;
}
