/* Threads, old and new, use the thread-local data of a plugin that keeps being loaded anew. */
#include "tests/programs/hosts/host.h"

size_t count_in_tls(void);

static void *use(void *plugin)
{
    CHECK(FUNCTION(plugin, count_in_tls)() == 1);
    CHECK(FUNCTION(plugin, count_in_tls)() == 2);
    return NULL;
}

int main(void)
{
    for (int round = 0; round < 25; round++) {
        void *plugin = load_plugin("plugin_tls.so", 0);
        const pthread_t thread = start_thread(use, plugin);

        use(plugin);
        join_thread(thread);
        CHECK(dlclose(plugin) == 0);
    }
    return say_ok();
}
