/* unshare fails with EINVAL in a process with a second thread. Policy may refuse it otherwise. */
#include <sched.h>

#include "tests/programs/hosts/host.h"

static int refused_for_threads(int flags)
{
    return unshare(flags) != 0 && errno == EINVAL;
}

int main(void)
{
    free(allocate_along(9));
    CHECK(!refused_for_threads(CLONE_THREAD));
    /* A kernel without user namespaces says EINVAL too. */
    CHECK(!refused_for_threads(CLONE_NEWUSER) || access("/proc/self/uid_map", R_OK) != 0);
    landmark();
    return say_ok();
}
