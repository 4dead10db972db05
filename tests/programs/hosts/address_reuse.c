/* Two plugins take turns at the same addresses, and their blocks outlive them. */
#include "tests/programs/hosts/host.h"

SITE static void use_twin(int second)
{
    const char *file = second ? "twin_b.so" : "twin_a.so";
    void *plugin = load_plugin(file, 0);
    void *(*allocate)(size_t) = must_exist(dlsym(plugin, second ? "twin_b" : "twin_a"));

    allocate(second ? 2222 : 1111);
    CHECK(dlclose(plugin) == 0 && !dlopen(file, RTLD_NOW | RTLD_NOLOAD));
}

int main(void)
{
    for (volatile int round = 0; round < 40; round++)
        use_twin(round % 2);
    return say_ok();
}
