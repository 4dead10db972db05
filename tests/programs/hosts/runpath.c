/* dlopen searches the RUNPATH of its caller, which therefore has to stay this program. */
#include "tests/programs/hosts/host.h"

char *courier_bring(void);

int main(void)
{
    void *plugin = load_plugin("courier.so", 0);

    CHECK(strcmp(FUNCTION(plugin, courier_bring)(), "parcel") == 0);
    CHECK(dlclose(plugin) == 0);
    return say_ok();
}
