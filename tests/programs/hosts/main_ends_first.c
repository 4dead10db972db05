/* The main thread ends, which empties /proc/self. The last one allocates, and uses a plugin. */
#include "tests/programs/hosts/host.h"

char *courier_bring(void);

static pthread_t main_thread;
static void *plugin;

static void *outlive(void *unused)
{
    join_thread(main_thread);
    landmark();
    FUNCTION(plugin, courier_bring)();
    CHECK(say_ok() == 0);
    return unused;
}

int main(void)
{
    plugin = load_plugin("courier.so", 0);
    main_thread = pthread_self();
    start_thread(outlive, NULL);
    pthread_exit(NULL);
}
