/* One habit that deserves a finding, or its healthy twin. Usage: habits NAME */
#include "libmtrack/mtrack.h"
#include "tests/programs/check.h"

#include <stdlib.h>
#include <string.h>

SITE static void grow_buffer(size_t step, size_t factor)
{
    char *buffer = NULL;

    for (size_t size = 64; size < 200000; size = size * factor + step) {
        char *larger = realloc(buffer, size);

        CHECK(larger);
        buffer = larger;
    }
    free(buffer);
}

SITE static void format_line(void)
{
    void *line = malloc(100);

    KEEP(line);
    free(line);
}

SITE static void *remember(void)
{
    void *entry = malloc(10000);

    KEEP(entry);
    return entry;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    if (strcmp(argv[1], "small_steps") == 0)
        grow_buffer(16, 1);
    for (int i = 0; strcmp(argv[1], "doubling") == 0 && i < 100; i++)
        grow_buffer(0, 2);
    for (int i = 0; strcmp(argv[1], "temporary") == 0 && i < 50000; i++)
        format_line();
    for (int i = 0; strncmp(argv[1], "growing", 7) == 0 && i < 5; i++) {
        if (i != 3 || strcmp(argv[1], "growing_with_a_rest") != 0)
            KEEP(remember());
        mtrack_dump();
    }
    return 0;
}
