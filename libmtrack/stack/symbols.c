/* Symbols are hashed by the page on which they start. No name is touched until it is asked for. */
#include "libmtrack/stack/symbols.h"

#include "libmtrack/base/sys.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    BUCKET_SHIFT = 12,
    COMPARED_BYTES = 1024, /* the headers, and in practice the build id */
    SECTION_LIMIT = 256,
};

static bool is_function(const ElfW(Sym) * symbol)
{
    const uint32_t type = ELF64_ST_TYPE(symbol->st_info);

    return (type == STT_FUNC || type == STT_GNU_IFUNC) && symbol->st_shndx != SHN_UNDEF;
}

static bool build_index(struct mt_symbols *symbols, uint32_t count)
{
    uint32_t buckets = 16;

    while (buckets < count / 8)
        buckets *= 2;
    if (!mt_vector_fit_locked(&symbols->index, MT_PART_MODULES,
                              ((size_t)buckets + count) * sizeof(uint32_t)))
        return false;

    uint32_t *first = symbols->index.items;
    symbols->bucket_mask = buckets - 1;
    for (uint32_t i = 1; i < count; i++) {
        const ElfW(Sym) *symbol = &symbols->table[i];
        uint32_t *bucket = &first[(symbol->st_value >> BUCKET_SHIFT) & symbols->bucket_mask];

        if (!is_function(symbol) || symbol->st_name >= symbols->names_bytes)
            continue;
        first[buckets + i] = *bucket;
        *bucket = i;
        symbols->longest = MT_MAX(symbols->longest, (uint32_t)symbol->st_size);
    }
    return true;
}

static bool lies_in_file(const ElfW(Shdr) * section, uint64_t file_bytes)
{
    return section->sh_size > 0 && section->sh_offset <= file_bytes &&
           section->sh_size <= file_bytes - section->sh_offset;
}

static bool map_tables(struct mt_symbols *symbols, int32_t fd, const ElfW(Shdr) * table,
                       const ElfW(Shdr) * names)
{
    const uint64_t largest_page = 65536;
    const uint64_t start = MT_MIN(table->sh_offset, names->sh_offset) & ~(largest_page - 1);
    const uint64_t end =
        MT_MAX(table->sh_offset + table->sh_size, names->sh_offset + names->sh_size);
    const int64_t mapping = mt_sys(mmap, NULL, end - start, PROT_READ, MAP_PRIVATE, fd, start);

    if (mapping <= 0)
        return false;
    symbols->mapping = (void *)mapping;
    symbols->mapping_bytes = end - start;
    symbols->table = (const void *)((char *)mapping + (table->sh_offset - start));
    symbols->names = (char *)mapping + (names->sh_offset - start);
    symbols->names_bytes = names->sh_size;
    return symbols->names[names->sh_size - 1] == '\0' &&
           build_index(symbols, (uint32_t)(table->sh_size / sizeof(ElfW(Sym))));
}

static bool read_tables(struct mt_symbols *symbols, int32_t fd, const ElfW(Ehdr) * image)
{
    union {
        ElfW(Ehdr) header;
        char bytes[COMPARED_BYTES];
    } start = { .bytes = "" };
    ElfW(Shdr) sections[SECTION_LIMIT];
    const ElfW(Shdr) *table = NULL;
    struct stat file = { 0 };

    if (mt_sys(fstat, fd, &file) < 0 || !S_ISREG(file.st_mode) ||
        mt_sys(pread64, fd, &start, sizeof start, 0) != sizeof start ||
        (image && memcmp(start.bytes, (const char *)image, sizeof start.bytes) != 0))
        return false;

    const size_t count = MT_MIN(start.header.e_shnum, SECTION_LIMIT);
    memset(sections, 0, count * sizeof *sections);
    mt_sys(pread64, fd, sections, count * sizeof *sections, start.header.e_shoff);
    for (const ElfW(Shdr) *section = sections; section < sections + count; section++)
        if (section->sh_type == SHT_SYMTAB || (section->sh_type == SHT_DYNSYM && !table))
            table = section;
    return table && table->sh_link < count && lies_in_file(table, (uint64_t)file.st_size) &&
           lies_in_file(&sections[table->sh_link], (uint64_t)file.st_size) &&
           map_tables(symbols, fd, table, &sections[table->sh_link]);
}

bool mt_symbols_open_locked(struct mt_symbols *symbols, const char *path, const ElfW(Ehdr) * image)
{
    const int32_t fd = mt_sys_open(path);

    if (fd < 0)
        return false;
    const bool opened = read_tables(symbols, fd, image);
    mt_sys(close, fd);
    if (!opened)
        mt_symbols_close_locked(symbols);
    symbols->tried = true;
    return opened;
}

void mt_symbols_close_locked(struct mt_symbols *symbols)
{
    if (symbols->mapping)
        mt_memory_unreserve(symbols->mapping, symbols->mapping_bytes);
    mt_vector_free_locked(&symbols->index, MT_PART_MODULES);
    *symbols = (struct mt_symbols){ 0 };
}

const char *mt_symbols_find(const struct mt_symbols *symbols, uint64_t address)
{
    const uint32_t *first = symbols->index.items;
    const uint64_t lowest = (address - MT_MIN(address, symbols->longest)) >> BUCKET_SHIFT;

    for (uint64_t page = (address >> BUCKET_SHIFT) + 1; first && page-- > lowest;) {
        bool passed_one = false;

        for (uint32_t i = first[page & symbols->bucket_mask]; i;
             i = first[symbols->bucket_mask + 1 + i]) {
            const ElfW(Sym) *symbol = &symbols->table[i];

            if (address - symbol->st_value < symbol->st_size)
                return symbols->names + symbol->st_name;
            passed_one |= symbol->st_value >> BUCKET_SHIFT == page && symbol->st_value <= address &&
                          symbol->st_size > 0;
        }
        if (passed_one) /* functions do not nest, so no earlier one reaches this far */
            break;
    }
    return NULL;
}
