#include "tools/report/progress.h"

#include "tools/common/strings.h"

#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum {
    QUIET_MS = 1000,
    TERMINAL_MS = 200,
    LOG_MS = 10000,
};

static int64_t due_ms;
static bool on_screen;

void mt_progress(const char *activity, size_t done, size_t total)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    const int64_t now_ms = time.tv_sec * 1000 + time.tv_nsec / 1000000;
    if (!due_ms)
        due_ms = now_ms + QUIET_MS;
    if (now_ms < due_ms)
        return;

    const char *line =
        mt_format("%s, %s of %s", activity, mt_format_count(done), mt_format_count(total));
    on_screen = isatty(STDERR_FILENO);
    due_ms = now_ms + (on_screen ? TERMINAL_MS : LOG_MS);
    if (on_screen)
        (void)fprintf(stderr, "\r%s\033[K", line);
    else
        mt_complain("%s", line);
}

void mt_progress_clear(void)
{
    if (on_screen)
        (void)fputs("\r\033[K", stderr);
    on_screen = false;
}

void mt_progress_stop(void)
{
    mt_progress_clear();
    due_ms = INT64_MAX;
}
