#include "tools/launcher/summary.h"

#include "libmtrack/dump/reader.h"
#include "tools/common/containers.h"
#include "tools/common/folders.h"
#include "tools/common/strings.h"
#include "tools/launcher/launcher.h"

#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int compare_entries(const void *left, const void *right)
{
    return versionsort((const struct dirent **)left, (const struct dirent **)right);
}

static size_t list_dumps(const char *folder, struct dirent ***entries)
{
    int count = mt_folder_dumps(folder, entries);

    if (count >= 0)
        return (size_t)count;
    *entries = NULL;
    return 0;
}

static void free_list(struct dirent **entries, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
}

/* False for anything that is not a whole dump: in a shared folder, it may be anyone's. */
static bool read_dump(const char *path, struct mt_dump *dump)
{
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    struct stat file;
    void *bytes = MAP_FAILED;

    if (descriptor < 0)
        return false;
    if (fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode))
        bytes = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (bytes == MAP_FAILED)
        return false;

    bool whole = mt_dump_parse(dump, bytes, (size_t)file.st_size) == NULL;

    munmap(bytes, (size_t)file.st_size);
    return whole;
}

static void run_report(const char **arguments)
{
    pid_t pid;

    dup2(STDERR_FILENO, STDOUT_FILENO);

    int problem = posix_spawn(&pid, arguments[0], NULL, NULL, (char *const *)arguments, environ);

    if (problem)
        warnx("cannot run %s: %s", arguments[0], strerror(problem));
    else
        waitpid(pid, NULL, 0);
}

struct mt_summary mt_summary_begin(const char *folder)
{
    struct mt_summary summary = { .folder = folder };

    if (getentropy(&summary.run, sizeof summary.run) != 0)
        err(MT_EXIT_FAILED, "getentropy");
    summary.run = summary.run >> 2 | 1; /* neither 0 nor negative as a signed number */
    summary.older_count = list_dumps(folder, &summary.older);
    return summary;
}

bool mt_summary_end(struct mt_summary *summary, const char *report)
{
    struct dirent **entries = NULL;
    /* Short relative names let many more dumps fit on the report's command line. */
    const size_t count = chdir(summary->folder) == 0 ? list_dumps(".", &entries) : 0;
    const char **arguments = mt_zeroed(count + 3, sizeof *arguments);
    const char *last = NULL;
    size_t found = 0, with_own_malloc = 0;

    arguments[0] = report;
    arguments[1] = "--";
    for (size_t i = 0; i < count; i++) {
        struct mt_dump dump;

        if ((summary->older_count && bsearch(&entries[i], summary->older, summary->older_count,
                                             sizeof *entries, compare_entries)) ||
            !read_dump(entries[i]->d_name, &dump))
            continue;
        if (dump.process->run == summary->run) {
            last = arguments[2 + found++] = entries[i]->d_name;
            with_own_malloc += dump.process->own_malloc != 0;
        }
        mt_dump_free(&dump);
    }

    if (found && report) {
        run_report(arguments);
        if (found == 1)
            mt_complain("wrote %s/%s", summary->folder, last);
        else
            mt_complain("wrote %zu dumps to %s", found, summary->folder);
    }
    if (with_own_malloc && !report)
        warnx("a program with its own built-in malloc ran: its heap cannot be profiled");
    free(arguments);
    free_list(entries, count);
    free_list(summary->older, summary->older_count);
    return found != 0;
}
