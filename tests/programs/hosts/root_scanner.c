/* Searches the writable segments as a conservative collector does, and finds them small. */
#include <link.h>

#include "tests/programs/hosts/host.h"

static int scan(struct dl_phdr_info *module, size_t size, void *bytes)
{
    (void)size;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        const volatile char *start = (const char *)(module->dlpi_addr + segment->p_vaddr);

        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W) ||
            strstr(module->dlpi_name, "jemalloc"))
            continue;
        for (size_t at = 0; at < segment->p_memsz; at += sizeof(void *))
            (void)start[at];
        *(size_t *)bytes += segment->p_memsz;
    }
    return 0;
}

int main(void)
{
    size_t bytes = 0;

    dl_iterate_phdr(scan, &bytes);
    CHECK(bytes > 0 && bytes < MIB / 2);
    landmark();
    return say_ok();
}
