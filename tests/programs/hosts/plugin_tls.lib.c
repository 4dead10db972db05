/* Has more thread-local data than fits in the static area, so the loader allocates it on first use.
 */
#include "tests/programs/hosts/host.h"

size_t count_in_tls(void);

static __thread char buffer[100000];
static __thread size_t uses;

size_t count_in_tls(void)
{
    KEEP(memcpy(buffer + uses, "thread-local", 13));
    return ++uses;
}
