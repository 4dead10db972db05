/* Asks for SA_ONSTACK but sets up no signal stack, so its handler has the whole ordinary one. */
#include "tests/programs/hosts/host.h"

static void on_signal(int number)
{
    char roomy[MIB];

    KEEP(memset(roomy, number, sizeof roomy));
}

int main(void)
{
    const struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_ONSTACK };

    CHECK(sigaction(SIGUSR2, &action, NULL) == 0 && raise(SIGUSR2) == 0);
    landmark();
    return say_ok();
}
