#include "preload/dynamic.h"

#include "libmtrack/arch/arch.h"

#include <dlfcn.h>

enum {
    VERSION_HIDDEN = 0x8000,
};

struct tables {
    const ElfW(Sym) * symbols;
    const char *names;
    const ElfW(Half) * versions;
    const uint32_t *gnu_hash;
    const uint32_t *old_hash;
};

static struct tables tables_of(const struct link_map *module)
{
    struct tables tables = { 0 };

    for (const ElfW(Dyn) *entry = module->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        /* The loader relocates these only where the dynamic section is writable. */
        const uintptr_t value = entry->d_un.d_ptr;
        const void *address =
            (const void *)(value < module->l_addr ? module->l_addr + value : value);

        if (entry->d_tag == DT_SYMTAB)
            tables.symbols = address;
        else if (entry->d_tag == DT_STRTAB)
            tables.names = address;
        else if (entry->d_tag == DT_VERSYM)
            tables.versions = address;
        else if (entry->d_tag == DT_GNU_HASH)
            tables.gnu_hash = address;
        else if (entry->d_tag == DT_HASH)
            tables.old_hash = address;
    }
    return tables;
}

/* Compares by hand: the host may define strcmp, and this runs before anything is known. */
static bool defines(const struct tables *tables, uint32_t index, const char *name)
{
    const char *found = tables->names + tables->symbols[index].st_name;

    for (; *name && *name == *found; name++)
        found++;
    return *name == *found && tables->symbols[index].st_shndx != SHN_UNDEF &&
           !(tables->versions && tables->versions[index] & VERSION_HIDDEN);
}

/* The table: bucket count, first hashed symbol, Bloom words, shift; Bloom filter; buckets; chains.
 */
static uint32_t find_by_gnu_hash(const struct tables *tables, const char *name)
{
    const uint32_t *head = tables->gnu_hash;
    const uint32_t *buckets = (const uint32_t *)((const uintptr_t *)(head + 4) + head[2]);
    uint32_t hash = 5381;

    for (const char *at = name; *at; at++)
        hash = hash * 33 + (uint8_t)*at;
    for (uint32_t index = head[0] ? buckets[hash % head[0]] : 0; index; index++) {
        const uint32_t link = buckets[head[0] + index - head[1]];

        if ((link ^ hash) <= 1 && defines(tables, index, name))
            return index;
        if (link & 1)
            break;
    }
    return 0;
}

const ElfW(Sym) * mt_dynamic_symbol(const struct link_map *module, const char *name)
{
    const struct tables tables = tables_of(module);
    uint32_t index = 0;

    if (!tables.symbols || !tables.names)
        return NULL;
    if (tables.gnu_hash)
        index = find_by_gnu_hash(&tables, name);
    else if (tables.old_hash) /* which says how many symbols there are */
        for (index = tables.old_hash[1] - 1; index && !defines(&tables, index, name);)
            index--;
    return index ? &tables.symbols[index] : NULL;
}

void *mt_dynamic_find(const struct link_map *module, const char *name)
{
    const ElfW(Sym) *symbol = mt_dynamic_symbol(module, name);

    if (!symbol)
        return NULL;

    const uintptr_t address = module->l_addr + symbol->st_value;
    return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? mt_arch_resolve_ifunc(address)
                                                           : (void *)address;
}

const struct link_map *mt_dynamic_self(void)
{
    struct dl_find_object object = { 0 };

    _dl_find_object((void *)mt_dynamic_self, &object);
    return object.dlfo_link_map;
}
