/* A C program with a private C++ plugin: the C++ runtime comes late and is not global. */
#include "tests/programs/hosts/host.h"

int unwind_by_exception(void);
int unwind_by_thread_end(void);

int main(void)
{
    void *plugin = load_plugin("cxx_plugin.so", RTLD_LOCAL);

    CHECK(FUNCTION(plugin, unwind_by_exception)() == 3);
    CHECK(FUNCTION(plugin, unwind_by_thread_end)() == 2);
    return say_ok();
}
