/* Closes all descriptors and opens its own files in their place. Nobody else may touch them. */
#include "tests/programs/hosts/host.h"

enum {
    FIRST = 3,
    END = 20
};

SITE static void wide_frames(int depth)
{
    char padding[6000];

    KEEP(padding);
    if (depth > 0)
        wide_frames(depth - 1);
    free(HOLD(50));
    KEEP(padding);
}

static void *work(void *unused)
{
    for (int round = 0; round < 50; round++)
        wide_frames(19);
    return unused;
}

int main(void)
{
    landmark();
    closefrom(FIRST);
    for (int fd = FIRST; fd < END; fd++)
        CHECK(memfd_create("own", 0) == fd && pwrite(fd, "private", 7, 0) == 7);
    join_thread(start_thread(work, NULL));
    work(NULL);
    for (int fd = FIRST; fd < END; fd++) {
        char contents[32] = "";

        CHECK(read(fd, contents, sizeof contents) == 7 && strcmp(contents, "private") == 0);
    }
    CHECK(dup(0) == END);
    return say_ok();
}
