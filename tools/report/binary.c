#include "tools/report/binary.h"

#include "tools/common/strings.h"
#include "tools/report/debuginfo.h"
#include "tools/report/locate.h"
#include "tools/report/ranges.h"

#include <string.h>

struct mt_binary {
    struct mt_files files; /* open until exit: the names point into them */
    MT_LIST(const char *) names;
    struct mt_ranges functions; /* an item is a preference above an index of names */
    struct mt_dwarf *dwarf;
};

const char *mt_demangled(const char *symbol)
{
    char name[MT_NAME_LIMIT];

    mt_name_demangle(symbol, name, sizeof name);
    return mt_string(name);
}

/* Among aliases: fopen rather than _IO_new_fopen or fopen64. */
static uint64_t preference(const GElf_Sym *symbol, const char *name)
{
    const uint64_t plain = name[0] != '_';
    const uint64_t exported = GELF_ST_BIND(symbol->st_info) != STB_LOCAL;

    return exported << 17 | plain << 16 | (UINT16_MAX - strnlen(name, UINT8_MAX));
}

/* A symbol names only its own extent: the nearest one before an address may be anything. */
static bool read_symbols(struct mt_binary *binary, Elf *elf, GElf_Word type)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    const char *name;
    Elf_Scn *section = NULL;

    do
        section = mt_next_section(elf, section, &header, &name);
    while (section && header.sh_type != type);
    Elf_Data *data = elf_getdata(section, NULL);
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const uint32_t kind = GELF_ST_TYPE(symbol.st_info);

        if ((kind != STT_FUNC && kind != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF)
            continue;
        name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (!name || !*name)
            continue;
        mt_ranges_add(&binary->functions, symbol.st_value, symbol.st_value + symbol.st_size,
                      preference(&symbol, name) << 32 | binary->names.count);
        MT_APPEND(binary->names, name);
    }
    return binary->names.count > 0;
}

static void open_module(struct mt_module *module, const struct mt_search *search)
{
    const struct mt_files files = mt_locate_module(module, search);
    struct mt_binary *binary = mt_zeroed(1, sizeof *binary);

    module->binary = binary;
    binary->files = files;
    if (!module->is_runtime)
        binary->dwarf = mt_dwarf_open(files.debug ? files.debug : files.binary, search);
    if (read_symbols(binary, files.debug, SHT_SYMTAB) ||
        read_symbols(binary, files.binary, SHT_SYMTAB) || binary->dwarf) {
        module->state = MT_MODULE_NAMED;
    } else if (files.binary) {
        read_symbols(binary, files.binary, SHT_DYNSYM);
        module->state = MT_MODULE_STRIPPED;
    } else {
        module->state = files.changed ? MT_MODULE_CHANGED : MT_MODULE_MISSING;
    }
    mt_ranges_seal(&binary->functions);
}

void mt_binary_describe(struct mt_module *module, const struct mt_search *search, uint64_t address,
                        struct mt_symbols *symbols)
{
    if (!module->binary)
        open_module(module, search);

    const struct mt_binary *binary = module->binary;
    const struct mt_range *range = mt_ranges_find(&binary->functions, address);
    const char *symbol = range ? binary->names.at[(uint32_t)range->item] : NULL;
    if (binary->dwarf)
        mt_dwarf_describe(binary->dwarf, address, symbol, symbols);
    else
        MT_APPEND(symbols->list,
                  (struct mt_symbol){ .function = symbol ? mt_demangled(symbol) : NULL });
}
