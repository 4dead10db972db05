/* RTLD_DEEPBIND binds a plugin straight to libc: only one end of each block is visible. */
#include "tests/programs/hosts/host.h"

char *courier_bring(void);
void courier_take(void *block);

int main(void)
{
    void *plugin = load_plugin("courier.so", RTLD_DEEPBIND);

    for (int round = 0; round < 200; round++) {
        char *parcel = FUNCTION(plugin, courier_bring)();

        if (round % 2)
            parcel = must_exist(realloc(parcel, 600));
        CHECK(strcmp(parcel, "parcel") == 0);
        free(parcel);
        FUNCTION(plugin, courier_take)(HOLD(72));
    }
    CHECK(dlclose(plugin) == 0);
    landmark();
    return say_ok();
}
