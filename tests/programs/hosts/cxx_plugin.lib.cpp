/* Each function returns how many destructors its unwinding ran. */
#include <new>
#include <stdexcept>

#include "tests/programs/hosts/host.h"

static int destructors;
static volatile size_t too_much = SIZE_MAX / 3;

SITE static char *make_buffer()
{
    return static_cast<char *>(must_exist(new char[300]));
}

struct Owner {
    char *buffer = make_buffer();

    ~Owner()
    {
        delete[] buffer;
        destructors++;
    }
};

static void rethrow()
{
    try {
        const Owner owner;
        throw std::logic_error("on purpose");
    } catch (...) {
        throw;
    }
}

extern "C" int unwind_by_exception()
{
    destructors = 0;
    try {
        const Owner owner;
        rethrow();
    } catch (const std::logic_error &) {
    }
    try {
        const Owner owner;
        KEEP(operator new(too_much));
    } catch (const std::bad_alloc &) {
        return destructors;
    }
    return -1;
}

static void *end_early(void *by_cancelling)
{
    const Owner owner;

    if (by_cancelling) {
        pthread_cancel(pthread_self());
        pthread_testcancel();
    }
    pthread_exit(nullptr);
}

extern "C" int unwind_by_thread_end()
{
    destructors = 0;
    CHECK(join_thread(start_thread(end_early, nullptr)) == nullptr);
    CHECK(join_thread(start_thread(end_early, &destructors)) == PTHREAD_CANCELED);
    return destructors;
}
