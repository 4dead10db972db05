/* repeat threads|plugins|stacks|pairs|milliseconds COUNT: prints its peak RSS in KiB at the end. */
#include "tests/programs/lifecycle/scenario.h"

SITE static void *short_life(void *unused)
{
    free(memcpy(HOLD(32), "brief", 6));
    return unused;
}

static void load_use_unload(void)
{
    void *plugin = load_plugin("twin_a.so", 0);
    void *(*allocate)(size_t) = must_exist(dlsym(plugin, "twin_a"));

    free(allocate(100));
    CHECK(dlclose(plugin) == 0);
}

static void print_peak_rss(void)
{
    FILE *status = must_exist(fopen("/proc/self/status", "r"));
    char line[256];

    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0)
            printf("%ld\n", strtol(line + 6, NULL, 10));
    fclose(status);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    const uint32_t count = (uint32_t)strtoul(argv[2], NULL, 10);

    for (uint32_t i = 0; i < count; i++) {
        if (ASKED("threads"))
            join_thread(start_thread(short_life, NULL));
        else if (ASKED("plugins"))
            load_use_unload();
        else if (ASKED("stacks"))
            free(allocate_along(count + i));
        else
            short_life(NULL);
        if (ASKED("milliseconds"))
            usleep(1000);
    }
    landmark();
    print_peak_rss();
    return 0;
}
