/* Of two private C++ plugins, one has its own operator new. Each keeps the one that it binds to. */
#include "tests/programs/hosts/host.h"

int use_private_new(void);
int unwind_by_thread_end(void);

int main(void)
{
    void *own = load_plugin("private_new.so", RTLD_LOCAL);
    void *ordinary = load_plugin("cxx_plugin.so", RTLD_LOCAL);

    CHECK(FUNCTION(own, use_private_new)() == 1);
    CHECK(FUNCTION(ordinary, unwind_by_thread_end)() == 2);
    CHECK(FUNCTION(own, use_private_new)() == 2);
    landmark();
    return say_ok();
}
