/* Blocks cross the border of this plugin in both directions. */
#include "tests/programs/hosts/host.h"

char *courier_bring(void);
void courier_take(void *block);

char *courier_bring(void)
{
    return must_exist(strcpy(HOLD(72), "parcel"));
}

void courier_take(void *block)
{
    free(block);
}
