#include "tools/report/locate.h"

#include "tools/common/strings.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static const char SYSTEM_DEBUG_FOLDER[] = "/usr/lib/debug";

/* What a file must be, and the first one that was. */
struct hunt {
    const char *build_id;
    const struct mt_module *module; /* without a build id: the size and time to match */
    GElf_Word checksum;             /* without either */
    bool for_debug;
    bool saw_other;
    Elf *found;
    char path[PATH_MAX];
};

Elf_Scn *mt_next_section(Elf *elf, Elf_Scn *section, GElf_Shdr *header, const char **name)
{
    size_t names;

    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    while ((section = elf_nextscn(elf, section)))
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
            (*name = elf_strptr(elf, names, header->sh_name)))
            break;
    return section;
}

static bool has_section(Elf *elf, const char *wanted)
{
    GElf_Shdr header;
    const char *name;

    for (Elf_Scn *section = NULL; (section = mt_next_section(elf, section, &header, &name));)
        if (strcmp(name, wanted) == 0)
            return true;
    return false;
}

bool mt_has_dwarf(Elf *elf)
{
    return has_section(elf, ".debug_info") || has_section(elf, ".zdebug_info");
}

static bool is_wanted(const struct hunt *hunt, Elf *elf, const struct stat *status)
{
    const void *id = NULL;
    const ssize_t id_bytes = dwelf_elf_gnu_build_id(elf, &id);
    size_t size = 0;

    if (elf_kind(elf) != ELF_K_ELF ||
        (hunt->for_debug && !mt_has_dwarf(elf) && !has_section(elf, ".symtab")))
        return false;
    if (*hunt->build_id)
        return id_bytes > 0 && mt_format_hex(id, (size_t)id_bytes) == hunt->build_id;
    if (hunt->module)
        return (uint64_t)status->st_size == hunt->module->file_bytes &&
               (uint64_t)status->st_mtime == hunt->module->file_mtime;
    const Bytef *bytes = (const Bytef *)elf_rawfile(elf, &size);
    return crc32_z(0, bytes, size) == hunt->checksum;
}

/* Closes the descriptor: a whole build can have more modules than a process has descriptors. */
static void try_descriptor(struct hunt *hunt, int descriptor)
{
    struct stat status;

    if (descriptor < 0)
        return;
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP_PRIVATE, NULL);
    if (elf && fstat(descriptor, &status) == 0 && is_wanted(hunt, elf, &status) &&
        elf_cntl(elf, ELF_C_FDREAD) == 0) {
        hunt->found = elf;
    } else {
        hunt->saw_other = true;
        elf_end(elf);
    }
    close(descriptor);
}

/* Paths come from dumps, and even opening a device or a pipe has effects. */
__attribute__((format(printf, 2, 3))) static void try_path(struct hunt *hunt, const char *format,
                                                           ...)
{
    va_list arguments;
    struct stat status;

    if (hunt->found)
        return;
    va_start(arguments, format);
    const int length = vsnprintf(hunt->path, sizeof hunt->path, format, arguments);
    va_end(arguments);
    if (length < PATH_MAX && stat(hunt->path, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_size > 0)
        try_descriptor(hunt, open(hunt->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

/* `place` is the binary's folder without the sysroot, and `link` the debug file's name. */
static void try_debug_folder(struct hunt *hunt, const char *root, const char *folder,
                             const char *place, const char *link)
{
    if (*hunt->build_id)
        try_path(hunt, "%s%s/.build-id/%.2s/%s.debug", root, folder, hunt->build_id,
                 hunt->build_id + 2);
    try_path(hunt, "%s%s/%s/%s", root, folder, place, link);
    try_path(hunt, "%s%s/%s", root, folder, link);
}

static void try_debug_folders(struct hunt *hunt, const struct mt_search *search, const char *place,
                              const char *link)
{
    for (size_t i = 0; i < search->debug_folders.count; i++)
        try_debug_folder(hunt, "", search->debug_folders.at[i], place, link);
    try_debug_folder(hunt, search->sysroot, SYSTEM_DEBUG_FOLDER, place, link);
    if (*search->sysroot)
        try_debug_folder(hunt, "", SYSTEM_DEBUG_FOLDER, place, link);
}

/* libdw loads the debuginfod client, which reads DEBUGINFOD_URLS and keeps a cache. */
static void try_debuginfod(struct hunt *hunt, const void *id, size_t id_bytes)
{
    static const Dwfl_Callbacks CALLBACKS = { .find_elf = dwfl_build_id_find_elf,
                                              .find_debuginfo = dwfl_standard_find_debuginfo };
    const char *servers = getenv("DEBUGINFOD_URLS");
    char *path = NULL;

    if (hunt->found || !id_bytes || !servers || !*servers)
        return;
    Dwfl *session = mt_must(dwfl_begin(&CALLBACKS));
    Dwfl_Module *module = dwfl_report_module(session, "", 0, 1);
    if (module && dwfl_module_report_build_id(module, id, id_bytes, 0) == 0)
        try_descriptor(hunt,
                       dwfl_standard_find_debuginfo(module, NULL, "", 0, NULL, NULL, 0, &path));
    free(path);
    dwfl_end(session);
}

static Elf *find_debug_file(const struct mt_module *module, const struct mt_search *search,
                            const struct hunt *binary)
{
    struct hunt hunt = { .build_id = module->build_id, .for_debug = true };
    const char *link =
        binary->found ? dwelf_elf_gnu_debuglink(binary->found, &hunt.checksum) : NULL;
    const char *path = module->places.at[0];
    char real[PATH_MAX];

    if (!link && !*module->build_id)
        return NULL;
    if (!link)
        link = mt_format("%s.debug", module->name);
    if (binary->found && realpath(binary->path, real)) {
        *strrchr(real, '/') = '\0';
        try_path(&hunt, "%s/%s", real, link);
        try_path(&hunt, "%s/.debug/%s", real, link);
    }
    char *place = mt_must(strndup(path, (size_t)(mt_name_of_file(path) - path)));
    try_path(&hunt, "%s%s%s", search->sysroot, place, link);
    try_debug_folders(&hunt, search, place, link);
    for (size_t i = 0; i < search->debug_folders.count; i++)
        try_path(&hunt, "%s/%s", search->debug_folders.at[i], mt_name_of_file(path));
    if (!module->is_runtime)
        try_debuginfod(&hunt, module->raw_id.bytes, module->raw_id.length);
    free(place);
    return hunt.found;
}

struct mt_files mt_locate_module(const struct mt_module *module, const struct mt_search *search)
{
    struct hunt hunt = { .build_id = module->build_id, .module = module };

    elf_version(EV_CURRENT);
    for (size_t i = 0; i < module->places.count; i++) {
        const char *path = module->places.at[i];

        if (*search->sysroot)
            try_path(&hunt, "%s/%s", search->sysroot, path);
        try_path(&hunt, "%s", path);
        for (size_t j = 0; j < search->debug_folders.count; j++)
            try_path(&hunt, "%s/%s", search->debug_folders.at[j], mt_name_of_file(path));
    }
    return (struct mt_files){
        .binary = hunt.found,
        .debug = mt_has_dwarf(hunt.found) ? NULL : find_debug_file(module, search, &hunt),
        .changed = !hunt.found && hunt.saw_other,
    };
}

Elf *mt_locate_shared_debug(Dwarf *dwarf, const struct mt_search *search)
{
    const char *link;
    const void *id;
    const ssize_t id_bytes = dwelf_dwarf_gnu_debugaltlink(dwarf, &link, &id);

    if (id_bytes <= 0)
        return NULL;
    struct hunt hunt = { .build_id = mt_format_hex(id, (size_t)id_bytes) };
    const char *within = strstr(link, ".dwz/");
    try_path(&hunt, "%s%s", search->sysroot, link);
    try_debug_folders(&hunt, search, "", within ? within : mt_name_of_file(link));
    try_debuginfod(&hunt, id, (size_t)id_bytes);
    return hunt.found;
}
