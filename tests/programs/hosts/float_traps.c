/* With every floating-point trap on, even an inexact division kills the process. */
#include <fenv.h>

#include "tests/programs/hosts/host.h"

int main(void)
{
    landmark();
    usleep(30000); /* so that averages have some time to divide by */
    CHECK(feenableexcept(FE_ALL_EXCEPT) != -1);
    free(allocate_along(9));
    return say_ok();
}
