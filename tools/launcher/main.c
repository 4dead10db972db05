/* `mtrack`: starts a program under the profiler, or asks a running one for a dump. */
#include "tools/launcher/launcher.h"

#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: mtrack run [OPTION]... [--] COMMAND [ARGUMENT]...\n"
    "       mtrack dump [--timeout SECONDS] PID\n"
    "\n"
    "run profiles COMMAND and its children, prints a summary to standard error, and\n"
    "ends as COMMAND did. Each option but --quiet sets an MTRACK_* variable.\n"
    "\n"
    "  -d, --dir FOLDER        where dumps go (default: the current folder)\n"
    "  -q, --quiet             print no summary\n"
    "      --sample BYTES      estimate from one call in about BYTES, such as 512K\n"
    "      --no-copies         leave out memcpy and its kin\n"
    "      --depth FRAMES      frames kept of each stack (default: 128)\n"
    "      --categories RULES  as in 'cache=cache_*;tls=libssl*,libcrypto*'\n"
    "      --wrappers GLOBS    more functions to look through for the call site\n"
    "      --interval SECONDS  write a dump this often\n"
    "      --signal NAME       the signal that asks for a dump (default: USR1)\n"
    "      --tick-ms MS        the tick of the 64-tick average (default: 1000)\n"
    "      --timing            measure time in the allocator and in copies\n"
    "      --max-memory BYTES  cap on the memory for stacks (default: 256M)\n"
    "\n"
    "dump asks a profiled process for a dump, waits for it and prints its path.\n"
    "\n"
    "  -t, --timeout SECONDS   how long to wait (default: 10)\n"
    "\n"
    "  -h, --help              show this help\n"
    "  -V, --version           show the version\n"
    "\n"
    "Examples:\n"
    "  mtrack run -- ./app input.txt\n"
    "  mtrack run --dir profiles -- make -j8\n"
    "  mtrack-report \"$(mtrack dump 4242)\"\n";

void mt_launcher_help(void)
{
    fputs(help, stdout);
    exit(0);
}

void mt_launcher_bad_option(int problem, char **argv)
{
    if (problem == ':')
        errx(MT_EXIT_USAGE, "%s needs a value", argv[optind - 1]);
    if (optopt > ' ' && strncmp(argv[optind - 1], "--", 2) != 0)
        errx(MT_EXIT_USAGE, "unknown option -%c; see mtrack --help", optopt);
    errx(MT_EXIT_USAGE, "unknown option %s; see mtrack --help", argv[optind - 1]);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs(help, stderr);
        return MT_EXIT_USAGE;
    }

    const char *command = argv[1];

    if (!strcmp(command, "run"))
        return mt_launcher_run(argc - 1, argv + 1);
    if (!strcmp(command, "dump"))
        return mt_launcher_dump(argc - 1, argv + 1);
    if (!strcmp(command, "--help") || !strcmp(command, "-h"))
        mt_launcher_help();
    if (!strcmp(command, "--version") || !strcmp(command, "-V")) {
        puts("mtrack " MT_VERSION);
        return 0;
    }
    errx(MT_EXIT_USAGE, "%s is neither run nor dump; see mtrack --help", command);
}
