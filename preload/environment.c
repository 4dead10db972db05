/* setenv is no use here: it allocates, and shells define their own. */
#include "preload/environment.h"

#include "libmtrack/base/lock.h"
#include "libmtrack/base/memory.h"
#include "libmtrack/base/sys.h"
#include "libmtrack/base/text.h"
#include "libmtrack/settings.h"
#include "preload/start.h"

#include <elf.h>
#include <string.h>
#include <unistd.h>

enum {
    ENTRY_BYTES = 4 * MT_PATH_BYTES,
};

/* Some programs find the auxiliary vector behind the kernel's list, so it moves with the list. */
static char **extended(size_t count)
{
    const Elf64_auxv_t *vector = (const void *)(environ + count + 1);
    size_t entries = 0;

    if ((void *)environ > __libc_stack_end)
        while (vector[entries++].a_type != AT_NULL)
            continue;

    char **list =
        mt_memory_take_locked(MT_PART_DUMP, (count + 2) * sizeof *list + entries * sizeof *vector);
    if (list) {
        memcpy(list, environ, count * sizeof *list);
        memcpy(list + count + 2, vector, entries * sizeof *vector);
    }
    return list;
}

/* `entry` is "NAME=value". */
static void set_variable(const char *entry)
{
    const size_t name_bytes = strcspn(entry, "=") + 1;
    size_t at = 0;

    while (environ[at] && strncmp(environ[at], entry, name_bytes) != 0)
        at++;
    if (environ[at] && strcmp(environ[at], entry) == 0)
        return;

    char *copy = mt_memory_copy_locked(MT_PART_DUMP, entry, strlen(entry));
    char **list = environ[at] ? environ : extended(at);
    if (!copy || !list)
        return;
    list[at] = copy;
    environ = list;
}

/* The loader splits the list at spaces and colons, and searches for names without a slash. */
static void anchor_preloads(const char *list)
{
    char here[MT_PATH_BYTES] = "";
    char entry[ENTRY_BYTES] = "LD_PRELOAD=";
    size_t used = strlen(entry);

    if (mt_sys(getcwd, here, sizeof here) < 0 || here[0] != '/' || strpbrk(here, " :"))
        return;
    while (*list) {
        const size_t name = strcspn(list, " :");
        const size_t length = name + (list[name] != '\0');
        const bool relative = !strchr("/$", *list) && memchr(list, '/', name);
        const size_t anchor = relative ? strlen(here) + 1 : 0;

        if (used + anchor + length >= sizeof entry)
            return;
        if (relative)
            *stpcpy(entry + used, here) = '/';
        memcpy(entry + used + anchor, list, length);
        used += anchor + length;
        list += length;
    }
    set_variable(entry);
}

static void install_locked(void *unused)
{
    const char *preloads = mt_find_variable(environ, "LD_PRELOAD");
    char entry[ENTRY_BYTES];

    (void)unused;
    if (!environ)
        return;
    if (preloads)
        anchor_preloads(preloads);
    mt_join(entry, "MTRACK_DIR=", mt_settings.folder);
    set_variable(entry);
}

void mt_environment_install(void)
{
    mt_locked(install_locked, NULL);
}
