/* Finds the auxiliary vector where the ABI puts it, after the environment that main is given. */
#include <sys/auxv.h>

#include "tests/programs/hosts/host.h"

int main(int argc, char **argv, char **environment)
{
    CHECK(argc == 1 && !argv[1]);
    while (*environment++)
        continue;

    const Elf64_auxv_t *entry = (const void *)environment;
    while (entry->a_type != AT_NULL && entry->a_type != AT_PAGESZ)
        entry++;
    CHECK(entry->a_un.a_val == getauxval(AT_PAGESZ));
    landmark();
    return say_ok();
}
