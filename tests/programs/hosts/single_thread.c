/* unshare fails with EINVAL in a process with a second thread. Policy may refuse it otherwise. */
#include <sched.h>

#include "tests/programs/hosts/host.h"

int main(void)
{
    free(allocate_along(9));
    CHECK(unshare(CLONE_THREAD) == 0 || errno != EINVAL);
    if (access("/proc/self/ns/user", F_OK) == 0)
        CHECK(unshare(CLONE_NEWUSER) == 0 || errno != EINVAL);
    landmark();
    return say_ok();
}
