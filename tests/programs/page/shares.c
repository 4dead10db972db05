/*
 * Live at exit: 600,000 bytes under main > load > parse, 300,000 under main > index_all, and
 * 100,000 in 100 blocks under main > log_lines, which also copies 5,000 bytes.
 * With an argument, parse holds 200,000 more and index_all nothing.
 */
#include "tests/programs/check.h"

#include <stdlib.h>
#include <string.h>

static int changed;

SITE static void parse(void)
{
    KEEP(malloc(changed ? 800000 : 600000));
}

SITE static void load(void)
{
    parse();
    KEEP(0);
}

SITE static void index_all(void)
{
    KEEP(malloc(300000));
}

SITE static void log_lines(void)
{
    static const char line[50];

    for (int i = 0; i < 100; i++)
        KEEP(memcpy(malloc(1000), line, sizeof line));
}

int main(int argc, char **argv)
{
    changed = argc > 1 && argv[1];
    load();
    if (!changed)
        index_all();
    log_lines();
    return 0;
}
