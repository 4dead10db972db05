/* errno and a pending dlerror() survive the first use of each function, in each thread. */
#include <malloc.h>
#include <new>

#include "tests/programs/hosts/host.h"

#define QUIETLY(call) (errno = ENOTTY, (call), CHECK(errno == ENOTTY))

SITE static void first_uses(int depth)
{
    const std::align_val_t wide{ 128 };
    char fresh_pages[6000];
    void *block;

    KEEP(fresh_pages);
    if (depth > 0)
        first_uses(depth - 1);
    QUIETLY(block = calloc(4, 8));
    QUIETLY(block = realloc(block, 5000));
    QUIETLY(memcpy(fresh_pages, block, 32));
    QUIETLY(strcpy(fresh_pages, "text"));
    QUIETLY(free(block));
    QUIETLY(free(nullptr));
    QUIETLY(free(malloc(10)));
    QUIETLY(free(strdup(fresh_pages)));
    QUIETLY(free(valloc(10)));
    QUIETLY(free(memalign(64, 10)));
    QUIETLY(free(aligned_alloc(64, 64)));
    QUIETLY(operator delete(operator new(10)));
    QUIETLY(operator delete[](operator new[](10, std::nothrow)));
    QUIETLY(operator delete(operator new(128, wide), wide));
    QUIETLY(munmap(map_pages(4096), 4096));
}

static void *with_error_pending(void *unused)
{
    CHECK(!dlopen("/no/such/plugin.so", RTLD_NOW));
    first_uses(9);
    CHECK(strstr(static_cast<char *>(must_exist(dlerror())), "/no/such/plugin.so"));
    return unused;
}

int main()
{
    with_error_pending(nullptr);
    join_thread(start_thread(with_error_pending, nullptr));
    return say_ok();
}
