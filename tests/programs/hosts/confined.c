/* confined chroot|setuid: shuts itself into an empty folder, or becomes the user nobody. */
#include <grp.h>
#include <sys/stat.h>

#include "tests/programs/hosts/host.h"

enum {
    NOBODY = 65534
};

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    free(allocate_along(6));
    if (strcmp(argv[1], "chroot") == 0)
        CHECK(mkdir("jail", 0755) == 0 && chroot("jail") == 0 && chdir("/") == 0);
    CHECK(setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    landmark();
    return say_ok();
}
