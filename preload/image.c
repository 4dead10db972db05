#include "preload/image.h"

#include "libmtrack/base/sys.h"
#include "preload/dynamic.h"

#include <string.h>
#include <sys/mman.h>

/*
 * A conservative garbage collector searches every writable segment on every collection, and
 * collects less often the larger they are. Ours is megabytes of tables that keep nothing alive.
 */
static void hide_zeroed_data(ElfW(Phdr) * segments, size_t count)
{
    for (ElfW(Phdr) *segment = segments; segment < segments + count; segment++)
        if (segment->p_type == PT_LOAD)
            segment->p_memsz = segment->p_filesz;
}

/* The loader takes a symbol without a value for no definition. */
static void withdraw(const struct link_map *self, const char *names, uint64_t writable_bytes)
{
    for (; *names; names += strlen(names) + 1) {
        ElfW(Sym) *symbol = (ElfW(Sym) *)mt_dynamic_symbol(self, names);

        if (symbol && (uintptr_t)(symbol + 1) - self->l_addr <= writable_bytes)
            symbol->st_value = 0;
    }
}

/*
 * The link gives the headers and the symbol table the first segment, and no code to share it. What
 * a tool such as patchelf has moved elsewhere is left alone.
 */
void mt_image_adjust(const char *withdrawn)
{
    const struct link_map *self = mt_dynamic_self();
    const ElfW(Ehdr) *header = (const void *)self->l_addr;
    ElfW(Phdr) *segments = (void *)(self->l_addr + header->e_phoff);
    const ElfW(Phdr) *first = segments;

    if (header->e_phoff != sizeof *header)
        return;
    while (first->p_type != PT_LOAD)
        first++;
    if (first->p_flags != PF_R ||
        mt_sys(mprotect, header, first->p_memsz, PROT_READ | PROT_WRITE) != 0)
        return;
    hide_zeroed_data(segments, header->e_phnum);
    withdraw(self, withdrawn, first->p_memsz);
    mt_sys(mprotect, header, first->p_memsz, PROT_READ);
}
