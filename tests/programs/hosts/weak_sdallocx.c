/* Frees through sdallocx whenever there is one, as BoringSSL does. */
#include "tests/programs/hosts/host.h"

__attribute__((weak)) void sdallocx(void *block, size_t size, int flags);

SITE static void sized_free(void)
{
    void *block = HOLD(88);

    if (sdallocx)
        sdallocx(block, 88, 0);
    else
        free(block);
}

int main(void)
{
    for (int round = 0; round < 10; round++)
        sized_free();
    return say_ok();
}
