#include "tools/report/output.h"

#include "tools/common/strings.h"
#include "tools/report/inputs.h"
#include "tools/report/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const struct mt_format mt_formats[] = {
    { "text", mt_write_text, false, true },
    { "json", mt_write_json, false, true },
    { "markdown", mt_write_markdown, false, true },
    { "html", mt_write_html, false, true },
    { "pprof", mt_write_pprof, true, true },
    { "collapsed", mt_write_collapsed, false, true },
    { "prometheus", mt_write_prometheus, false, false },
    { "packed", mt_write_packed, true, false },
    { NULL, NULL, false, false },
};

static char target[PATH_MAX];
static char draft[PATH_MAX + sizeof ".mtrack-report-XXXXXX"]; /* empty unless the file exists */

static void remove_draft(void)
{
    if (*draft)
        unlink(draft);
}

static void die_cleanly(int number)
{
    remove_draft();
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static bool is_same_file(const char *path, const struct stat *file)
{
    struct stat other;

    return (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &other) : stat(path, &other)) == 0 &&
           other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

static bool is_input(const struct mt_report *report, const struct stat *file)
{
    const struct mt_words *suppressions = &report->options->suppression_files;
    bool found = false;

    for (enum mt_side side = 0; side < MT_SIDES; side++)
        for (size_t i = 0; i < report->inputs[side].files.count; i++)
            found |= is_same_file(report->inputs[side].files.at[i], file);
    for (size_t i = 0; i < suppressions->count; i++)
        found |= is_same_file(suppressions->at[i], file);
    for (size_t i = 0; i < report->code->modules.count; i++)
        found |= is_same_file(report->code->modules.at[i]->places.at[0], file);
    return found;
}

static FILE *open_draft(const char *path, const struct stat *old)
{
    static const int FATAL[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE };
    const mode_t mask = umask(0);

    umask(mask);
    if (!realpath(path, target) && snprintf(target, sizeof target, "%s", path) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return NULL;
    }
    for (size_t i = 0; i < MT_COUNT(FATAL); i++)
        if (signal(FATAL[i], die_cleanly) == SIG_IGN)
            (void)signal(FATAL[i], SIG_IGN);
    (void)atexit(remove_draft);
    (void)snprintf(draft, sizeof draft, "%.*s.mtrack-report-XXXXXX",
                   (int)(mt_name_of_file(target) - target), target);
    const int descriptor = mkostemp(draft, O_CLOEXEC);
    if (descriptor < 0) {
        *draft = '\0';
        return NULL;
    }
    fchmod(descriptor, old ? old->st_mode & ACCESSPERMS : DEFFILEMODE & ~mask);
    return fdopen(descriptor, "w");
}

/* Sets `*why` unless errno says it. */
static FILE *open_file(const struct mt_report *report, const char *path, const char **why)
{
    struct stat old;
    struct stat standard;

    if (stat(path, &old) != 0)
        return open_draft(path, NULL);
    if (!S_ISREG(old.st_mode))
        return fopen(path, "we");
    if (is_input(report, &old))
        *why = "it is one of the inputs";
    else if (report->options->format->write != mt_write_packed && mt_is_dump_file(path))
        *why = "it is a dump, which would be lost";
    else if (fstat(STDOUT_FILENO, &standard) == 0 && is_same_file(path, &standard))
        return stdout;
    return *why ? NULL : open_draft(path, &old);
}

static void complain(const struct mt_report *report, const char *why)
{
    const char *path = report->options->output;

    mt_progress_clear();
    mt_complain("cannot write %s: %s", path ? path : "the report", why);
}

FILE *mt_output_open(const struct mt_report *report)
{
    static char buffer[1 << 16];
    const char *path = report->options->output;
    const char *why = NULL;
    FILE *out = path ? open_file(report, path, &why) : stdout;

    if (out && report->options->format->is_binary && isatty(fileno(out))) {
        why = "this format is binary; name a file with -o";
        out = NULL;
    }
    if (!out) {
        complain(report, why ? why : strerror(errno));
        return NULL;
    }
    (void)signal(SIGXFSZ, SIG_IGN);
    (void)setvbuf(out, buffer, _IOFBF, sizeof buffer);
    __fsetlocking(out, FSETLOCKING_BYCALLER);
    return out;
}

bool mt_output_close(const struct mt_report *report, FILE *out)
{
    const bool failed = ferror(out);

    mt_progress_clear();
    if (fclose(out) != 0 || failed || (*draft && rename(draft, target) != 0)) {
        complain(report, strerror(errno));
        return false;
    }
    *draft = '\0';
    return true;
}
