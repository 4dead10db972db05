/* Unwinds with libunwind and with backtrace(), after taking the low descriptors for its own files.
 */
#define UNW_LOCAL_ONLY
#include <execinfo.h>
#include <libunwind.h>

#include "tests/programs/hosts/host.h"

static int count_steps(void)
{
    unw_context_t context;
    unw_cursor_t cursor;
    int steps = 0;

    CHECK(unw_getcontext(&context) == 0 && unw_init_local(&cursor, &context) == 0);
    while (unw_step(&cursor) > 0)
        steps++;
    return steps;
}

SITE static void trace(int depth)
{
    void *frames[64];
    char padding[5000];

    free(HOLD(60));
    if (depth > 0) {
        trace(depth - 1);
    } else {
        CHECK(count_steps() > 10 && unw_backtrace(frames, 64) > 10);
        CHECK(backtrace(frames, 64) > 10);
    }
    KEEP(padding);
}

int main(void)
{
    landmark();
    closefrom(3);
    for (int fd = 3; fd < 10; fd++)
        CHECK(memfd_create("own", 0) == fd);
    trace(9);
    for (int fd = 3; fd < 10; fd++)
        CHECK(lseek(fd, 0, SEEK_END) == 0);
    return say_ok();
}
