/* memcpy faults; the handler runs on a small stack of its own, copies, and jumps out. */
#include <setjmp.h>

#include "tests/programs/hosts/host.h"

static sigjmp_buf recovery;
static char scratch[64];

SITE static void on_fault(int number)
{
    stack_t now;

    CHECK(number == SIGSEGV && sigaltstack(NULL, &now) == 0 && now.ss_flags == SS_ONSTACK);
    KEEP(memcpy(scratch, "in the handler", 15));
    siglongjmp(recovery, 1);
}

SITE static void recovered(void)
{
    KEEP(memcpy(HOLD(24), "again", 6));
}

int main(void)
{
    const size_t bytes = (size_t)sysconf(_SC_MINSIGSTKSZ) + 4096;
    const struct sigaction action = { .sa_handler = on_fault, .sa_flags = SA_ONSTACK };
    char *guard = map_pages(4096 + bytes);
    const stack_t own = { .ss_sp = guard + 4096, .ss_size = bytes };
    stack_t before;

    CHECK(mprotect(guard, 4096, PROT_NONE) == 0);
    CHECK(sigaltstack(&own, &before) == 0 && before.ss_flags == SS_DISABLE);
    CHECK(sigaction(SIGSEGV, &action, NULL) == 0);
    for (volatile int round = 0; round < 100; round++) {
        if (sigsetjmp(recovery, 1) == 0)
            KEEP(round % 2 ? memcpy(scratch, guard, 32) : strcpy(scratch, guard));
        recovered();
    }
    return say_ok();
}
