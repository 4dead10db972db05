/* `mtrack run`: turns options into the environment that the library reads. */
#include "libmtrack/names.h"
#include "tools/common/strings.h"
#include "tools/launcher/child.h"
#include "tools/launcher/launcher.h"
#include "tools/launcher/paths.h"
#include "tools/launcher/program.h"
#include "tools/launcher/summary.h"

#include <err.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#define LIBRARY "libmtrack.so"

static const struct setting {
    const char *option;
    const char *variable;
    const char *value; /* NULL if the option takes one */
} settings[] = {
    { "dir", "MTRACK_DIR", NULL },
    { "sample", "MTRACK_SAMPLE", NULL },
    { "no-copies", "MTRACK_COPIES", "0" },
    { "depth", "MTRACK_DEPTH", NULL },
    { "categories", "MTRACK_CATEGORIES", NULL },
    { "wrappers", "MTRACK_WRAPPERS", NULL },
    { "interval", "MTRACK_INTERVAL", NULL },
    { "signal", "MTRACK_SIGNAL", NULL },
    { "tick-ms", "MTRACK_TICK_MS", NULL },
    { "timing", "MTRACK_TIMING", "1" },
    { "max-memory", "MTRACK_MAX_MEMORY", NULL },
};

enum {
    SETTINGS = sizeof settings / sizeof *settings
};

static const char *const obstacles[] = {
    [MT_PROGRAM_STATIC] = "it is statically linked",
    [MT_PROGRAM_PRIVILEGED] = "it is setuid, setgid or has file capabilities",
    [MT_PROGRAM_FOREIGN] = "it is built for another processor or C library",
};

/* Frees `value`. */
static void set_variable(const char *name, char *value)
{
    if (setenv(name, value, 1) != 0)
        err(MT_EXIT_FAILED, "%s", name);
    free(value);
}

/* Returns whether a summary is wanted, and leaves optind at the command. */
static bool read_options(int argc, char **argv)
{
    struct option options[SETTINGS + 3] = {
        [SETTINGS] = { "quiet", no_argument, NULL, 'q' },
        { "help", no_argument, NULL, 'h' },
    };
    bool summary = true;

    for (int i = 0; i < SETTINGS; i++)
        options[i] = (struct option){ settings[i].option, !settings[i].value, NULL, i };
    for (int found; (found = getopt_long(argc, argv, "+:d:qh", options, NULL)) != -1;) {
        if (found == 'h') {
            mt_launcher_help();
        } else if (found == 'q') {
            summary = false;
        } else if (found == 'd' || found < SETTINGS) {
            const struct setting *setting = &settings[found == 'd' ? 0 : found];

            set_variable(setting->variable,
                         mt_paths_format("%s", setting->value ? setting->value : optarg));
        } else {
            mt_launcher_bad_option(found, argv);
        }
    }
    if (optind == argc)
        errx(MT_EXIT_USAGE, "run needs a command, as in: mtrack run -- ./app");
    return summary;
}

/* mtrack goes first, since it forwards to whichever allocator is preloaded after it. */
static void set_preload(void)
{
    char *list = mt_paths_own_file(LIBRARY, "lib");

    if (strchr(list, ':'))
        errx(MT_EXIT_FAILED, "the loader cannot preload %s, whose path has a colon", list);
    /* A space would split the entry in LD_PRELOAD, but is harmless in the search path. */
    if (strchr(list, ' ')) {
        const char *search = getenv("LD_LIBRARY_PATH");

        *strrchr(list, '/') = '\0';
        set_variable("LD_LIBRARY_PATH", search && *search ? mt_paths_format("%s:%s", search, list)
                                                          : mt_paths_format("%s", list));
        free(list);
        list = mt_paths_format(LIBRARY);
    }

    const char *given = getenv("LD_PRELOAD");
    char *others = mt_paths_format("%s", given ? given : "");

    for (const char *entry = strtok(others, " :"); entry; entry = strtok(NULL, " :")) {
        if (strcmp(mt_name_of_file(entry), LIBRARY) != 0) {
            char *longer = mt_paths_format("%s:%s", list, entry);

            free(list);
            list = longer;
        }
    }
    free(others);
    set_variable("LD_PRELOAD", list);
}

int mt_launcher_run(int argc, char **argv)
{
    char *report = read_options(argc, argv) ? mt_paths_own_file("mtrack-report", "bin") : NULL;
    char *const *command = argv + optind;
    const char *chosen = getenv("MTRACK_DIR");
    char *folder = mt_paths_dump_folder(chosen && *chosen ? chosen : ".");
    struct mt_summary summary = mt_summary_begin(folder);
    const enum mt_program program = mt_program_examine(command[0]);

    set_variable("MTRACK_DIR", mt_paths_format("%s", folder));
    set_variable("MTRACK_RUN", mt_paths_format("%" PRIu64, summary.run));
    if (program != MT_PROGRAM_FOREIGN)
        set_preload();
    if (program != MT_PROGRAM_FINE)
        mt_complain("%s cannot be profiled: %s", command[0], obstacles[program]);

    const int status = mt_child_run(command);

    unsetenv("LD_PRELOAD"); /* the report is not part of the run */
    if (!mt_summary_end(&summary, report) && program == MT_PROGRAM_FINE) {
        if (WIFSIGNALED(status))
            mt_complain("%s left no dump: it died of signal %d (%s)", command[0], WTERMSIG(status),
                        strsignal(WTERMSIG(status)));
        else
            mt_complain("%s left no dump in %s", command[0], folder);
    }
    free(folder);
    free(report);
    mt_child_end_alike(status);
}
