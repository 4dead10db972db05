/* _exit runs no handler and flushes no stream. */
#include "tests/programs/hosts/host.h"

static void forbidden(void)
{
    _exit(1);
}

int main(void)
{
    CHECK(atexit(forbidden) == 0 && setvbuf(stdout, NULL, _IOFBF, BUFSIZ) == 0);
    printf("this stays in the buffer");
    landmark();
    _exit(say_ok());
}
