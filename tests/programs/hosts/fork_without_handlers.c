/* Makes children by _Fork and by the system call, neither of which runs fork handlers. */
#include <sys/syscall.h>

#include "tests/programs/hosts/host.h"

SITE static void in_child(void)
{
    HOLD(500);
    _exit(0);
}

int main(void)
{
    landmark();
    for (int raw = 0; raw < 2; raw++) {
        const pid_t child = raw ? (pid_t)syscall(SYS_fork) : _Fork();

        if (child == 0)
            in_child();
        CHECK(status_of(child) == 0);
    }
    return say_ok();
}
