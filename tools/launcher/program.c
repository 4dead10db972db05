#include "tools/launcher/program.h"

#include "libmtrack/names.h"
#include "tools/launcher/paths.h"

#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    SCRIPT_LINE_BYTES = 256, /* the kernel's limits on #! lines */
    SCRIPT_NESTING = 4,
};

/* The linker's name for this executable's own ELF header. */
extern const ElfW(Ehdr) __ehdr_start;

static bool is_executable(const char *path, struct stat *file)
{
    return stat(path, file) == 0 && S_ISREG(file->st_mode) && access(path, X_OK) == 0;
}

static bool gains_privileges(const char *path, const struct stat *file)
{
    struct statvfs mount;

    if (statvfs(path, &mount) == 0 && (mount.f_flag & ST_NOSUID))
        return false;
    return ((file->st_mode & S_ISUID) && file->st_uid != getuid()) ||
           ((file->st_mode & S_ISGID) && file->st_gid != getgid()) ||
           (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
}

static enum mt_program examine_elf(Elf *elf, int descriptor)
{
    GElf_Ehdr header;
    GElf_Phdr segment;

    if (!gelf_getehdr(elf, &header))
        return MT_PROGRAM_FINE;
    if (header.e_machine != __ehdr_start.e_machine ||
        header.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS])
        return MT_PROGRAM_FOREIGN;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        char loader[SCRIPT_LINE_BYTES] = "";

        if (segment.p_type != PT_INTERP)
            continue;
        if (pread(descriptor, loader, sizeof loader - 1, (off_t)segment.p_offset) > 0 &&
            strstr(loader, "ld-musl"))
            return MT_PROGRAM_FOREIGN;
        return MT_PROGRAM_FINE;
    }
    return MT_PROGRAM_STATIC;
}

static enum mt_program examine_file(const char *path, int nesting)
{
    char line[SCRIPT_LINE_BYTES + 1] = "";
    enum mt_program verdict = MT_PROGRAM_FINE;
    struct stat file;

    /* The loader itself looks static, but obeys LD_PRELOAD when run as a command. */
    if (nesting > SCRIPT_NESTING || !is_executable(path, &file) ||
        !strncmp(mt_name_of_file(path), "ld-linux", strlen("ld-linux")))
        return MT_PROGRAM_FINE;

    int descriptor = open(path, O_RDONLY | O_CLOEXEC);

    if (descriptor >= 0 && read(descriptor, line, SCRIPT_LINE_BYTES) > 2 &&
        !memcmp(line, "#!", 2)) {
        const char *interpreter = strtok(line + 2, " \t\n");

        if (interpreter)
            verdict = examine_file(interpreter, nesting + 1);
    } else if (gains_privileges(path, &file)) {
        verdict = MT_PROGRAM_PRIVILEGED;
    } else if (descriptor >= 0) {
        elf_version(EV_CURRENT);

        Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);

        verdict = examine_elf(elf, descriptor);
        elf_end(elf);
    }
    if (descriptor >= 0)
        close(descriptor);
    return verdict;
}

enum mt_program mt_program_examine(const char *command)
{
    if (strchr(command, '/'))
        return examine_file(command, 0);

    const char *search = getenv("PATH");
    char *folders = mt_paths_format("%s", search ? search : "/bin:/usr/bin");
    enum mt_program verdict = MT_PROGRAM_FINE;
    bool found = false;

    for (char *rest = folders; rest && !found;) {
        const char *folder = strsep(&rest, ":");
        char *path = mt_paths_format("%s/%s", *folder ? folder : ".", command);
        struct stat file;

        found = is_executable(path, &file);
        if (found)
            verdict = examine_file(path, 0);
        free(path);
    }
    free(folders);
    return verdict;
}
