#include "libmtrack/stack/modules.h"

#include "libmtrack/base/memory.h"
#include "libmtrack/base/sys.h"
#include "libmtrack/base/text.h"
#include "libmtrack/count/gaps.h"
#include "libmtrack/names.h"
#include "libmtrack/settings.h"

#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

enum {
    BUILD_ID_LIMIT = 64,
    RECENT_BITS = 6, /* scientific Python loads hundreds of modules */
};

struct mt_module *mt_modules;
static struct mt_module **last = &mt_modules;
static uint32_t count;

static bool is_program(const struct link_map *map)
{
    return !map->l_prev;
}

/* A line of /proc/self/maps: "start-end perms offset device inode   path". */
static bool line_names(const char *line, uintptr_t address, char path[static MT_PATH_BYTES])
{
    static const char DELETED[] = " (deleted)";
    const uint64_t start = mt_parse_number(&line, 16);

    line += *line == '-';
    if (address < start || address >= mt_parse_number(&line, 16) || !(line = strchr(line, '/')))
        return false;

    size_t length = strnlen(line, MT_PATH_BYTES - 1);
    if (length >= sizeof DELETED && strcmp(line + length - (sizeof DELETED - 1), DELETED) == 0)
        length -= sizeof DELETED - 1;
    memcpy(path, line, length);
    path[length] = '\0';
    return true;
}

/* For the program, and a module loaded by a relative name: the folder may have changed since. */
static bool path_from_kernel(uintptr_t address, char path[static MT_PATH_BYTES])
{
    const int32_t fd = mt_sys_open("/proc/thread-self/maps");
    char text[2 * MT_PATH_BYTES];
    size_t used = 0;
    bool found = false;

    if (fd < 0)
        return false;
    for (int64_t got; !found && (got = mt_sys(read, fd, text + used,
                                              MT_MIN(sizeof text - used, (size_t)512))) > 0;) {
        char *line = text;

        used += (size_t)got;
        for (char *end; !found && (end = memchr(line, '\n', (size_t)(text + used - line)));) {
            *end = '\0';
            found = line_names(line, address, path);
            line = end + 1;
        }
        used -= (size_t)(line - text);
        memmove(text, line, used);
    }
    mt_sys(close, fd);
    return found;
}

static const ElfW(Ehdr) * header_of(const struct dl_find_object *object)
{
    const ElfW(Ehdr) *header = object->dlfo_map_start;

    if (is_program(object->dlfo_link_map)) /* whose object may be a single segment */
        header = (const void *)(getauxval(AT_PHDR) & ~(uintptr_t)(MT_PAGE_BYTES - 1));
    return mt_sys_is_readable((uintptr_t)header) && memcmp(header, ELFMAG, SELFMAG) == 0 &&
                   mt_sys_is_readable((uintptr_t)header + header->e_phoff)
               ? header
               : NULL;
}

static struct mt_text build_id_of(const ElfW(Ehdr) * header, uintptr_t bias)
{
    const ElfW(Phdr) *segments = (const void *)((const char *)header + header->e_phoff);

    for (const ElfW(Phdr) *segment = segments; segment < segments + header->e_phnum; segment++) {
        const size_t pad = segment->p_align == 8 ? 7 : 3;
        const char *notes = (const char *)(bias + segment->p_vaddr);

        if (segment->p_type != PT_NOTE || !mt_sys_is_readable((uintptr_t)notes))
            continue;
        for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_filesz;) {
            const ElfW(Nhdr) *note = (const void *)(notes + at);
            const size_t value = (at + sizeof *note + note->n_namesz + pad) & ~pad;

            at = (value + note->n_descsz + pad) & ~pad;
            if (at <= segment->p_filesz && note->n_type == NT_GNU_BUILD_ID &&
                note->n_namesz == sizeof "GNU" && memcmp(note + 1, "GNU", sizeof "GNU") == 0)
                return (struct mt_text){ notes + value, note->n_descsz };
        }
    }
    return (struct mt_text){ "", 0 };
}

static bool same_text(struct mt_text a, struct mt_text b)
{
    return a.length == b.length && memcmp(a.bytes, b.bytes, a.length) == 0;
}

/* The record of the same file if that is not loaded now, else a new one. */
static struct mt_module *module_for(struct mt_dump_module record)
{
    struct mt_module *module = mt_modules;

    for (; module; module = module->next)
        if (!module->map && same_text(module->record.path, record.path) &&
            same_text(module->record.build_id, record.build_id) &&
            module->record.file_bytes == record.file_bytes &&
            module->record.file_mtime == record.file_mtime)
            return module;

    module = mt_memory_take_locked(MT_PART_MODULES, sizeof *module);
    record.path.bytes =
        mt_memory_copy_locked(MT_PART_MODULES, record.path.bytes, record.path.length);
    record.build_id.bytes =
        mt_memory_copy_locked(MT_PART_MODULES, record.build_id.bytes, record.build_id.length);
    if (!module || !record.path.bytes || !record.build_id.bytes)
        return NULL;
    module->id = ++count;
    module->record = record;
    module->runtime =
        record.role == MT_MODULE_MTRACK || mt_name_is_runtime_module(record.path.bytes);
    MT_PUBLISH(*last, module);
    last = &module->next;
    return module;
}

static struct mt_module *find_or_add(const struct dl_find_object *object, uintptr_t address)
{
    const struct link_map *map = object->dlfo_link_map;
    char path[MT_PATH_BYTES];
    struct stat file = { 0 };

    for (struct mt_module *module = mt_modules; module; module = module->next)
        if (module->map == map)
            return module;

    if (map->l_name[0] == '/' || !path_from_kernel(address, path))
        mt_join(path, map->l_name[0] ? map->l_name : (const char *)getauxval(AT_EXECFN));
    const ElfW(Ehdr) *header = header_of(object);
    struct mt_dump_module record = {
        .role = is_program(map)         ? MT_MODULE_PROGRAM
                : map->l_ld == _DYNAMIC ? MT_MODULE_MTRACK
                                        : MT_MODULE_LIBRARY,
        .path = { path, strlen(path) },
        .build_id = header ? build_id_of(header, map->l_addr) : (struct mt_text){ "", 0 },
    };
    if (!record.build_id.length && mt_sys(newfstatat, AT_FDCWD, path, &file, 0) == 0) {
        record.file_bytes = (uint64_t)file.st_size;
        record.file_mtime = (uint64_t)file.st_mtime;
    }

    struct mt_module *module = module_for(record);
    if (module) {
        MT_STORE(module->map, map);
        module->inside = address;
        module->header = header;
    }
    return module;
}

struct mt_module *mt_modules_find_locked(const struct dl_find_object *object, uintptr_t address)
{
    static struct mt_module *recent[1 << RECENT_BITS];
    struct mt_module **module =
        &recent[mt_hash((uintptr_t)object->dlfo_link_map) >> (64 - RECENT_BITS)];

    if (!*module || (*module)->map != object->dlfo_link_map)
        *module = find_or_add(object, address);
    return *module;
}

/* Category rules may name static functions that only a separate debug file still lists. */
static bool open_debug_file(struct mt_module *module)
{
    const struct mt_text id = module->record.build_id;
    char name[2 * BUILD_ID_LIMIT + 2];
    char path[sizeof name + 64];
    size_t used = 0;

    if (!*mt_settings.categories || id.length == 0 || id.length > BUILD_ID_LIMIT)
        return false;
    for (size_t i = 0; i < id.length; i++) {
        name[used++] = "0123456789abcdef"[(uint8_t)id.bytes[i] >> 4];
        name[used++] = "0123456789abcdef"[id.bytes[i] & 15];
        if (i == 0)
            name[used++] = '/';
    }
    name[used] = '\0';
    mt_join(path, "/usr/lib/debug/.build-id/", name, ".debug");
    return mt_symbols_open_locked(&module->symbols, path, NULL);
}

const char *mt_modules_symbol_locked(struct mt_module *module, uint64_t offset)
{
    if (!module->symbols.tried && module->header) {
        module->symbols.tried = true;
        if (!open_debug_file(module) &&
            !mt_symbols_open_locked(&module->symbols, module->record.path.bytes, module->header) &&
            !module->runtime)
            mt_gap(MT_GAP_NO_SYMBOLS);
    }
    return mt_symbols_find(&module->symbols, offset);
}

bool mt_modules_is_link_map(const void *block)
{
    for (const struct mt_module *at = MT_ACQUIRE(mt_modules); at; at = MT_ACQUIRE(at->next))
        if (MT_LOAD(at->map) == block)
            return true;
    return false;
}

bool mt_modules_sweep_locked(const struct link_map *freed)
{
    bool any = false;

    for (struct mt_module *module = mt_modules; module; module = module->next) {
        struct dl_find_object object;

        if (!module->map ||
            (module->map != freed && _dl_find_object((void *)module->inside, &object) == 0 &&
             object.dlfo_link_map == module->map))
            continue;
        MT_STORE(module->map, NULL);
        module->header = NULL;
        mt_symbols_close_locked(&module->symbols);
        any = true;
    }
    return any;
}
