/* Coroutines move between threads, and each stack is unmapped where the next one overlaps it. */
#include <ucontext.h>

#include "tests/programs/hosts/host.h"

enum {
    PAGE = 4096,
    REGION = 64 * PAGE
};

static ucontext_t scheduler, coroutine;

SITE static void step(void)
{
    KEEP(memcpy(HOLD(40), "step", 5));
}

SITE static void sink(int pages)
{
    char padding[PAGE - 16];

    KEEP(padding);
    if (pages > 0) {
        sink(pages - 1);
    } else {
        step();
        swapcontext(&coroutine, &scheduler);
        step();
    }
    KEEP(padding);
}

static void *resume(void *unused)
{
    CHECK(swapcontext(&scheduler, &coroutine) == 0);
    return unused;
}

/* The innermost frames always land on the same addresses, however long the stack above them is. */
static void run_on(char *region, int pages)
{
    const size_t bytes = (size_t)(16 + pages) * PAGE;

    CHECK(mprotect(region, REGION, PROT_NONE) == 0);
    CHECK(mprotect(region, bytes, PROT_READ | PROT_WRITE) == 0 && getcontext(&coroutine) == 0);
    coroutine.uc_stack = (stack_t){ .ss_sp = region, .ss_size = bytes };
    coroutine.uc_link = &scheduler;
    makecontext(&coroutine, (void (*)(void))sink, 1, pages);
    resume(NULL);
    if (pages % 2)
        join_thread(start_thread(resume, NULL));
    else
        resume(NULL);
}

int main(void)
{
    char *region = map_pages(REGION);

    for (int pages = 24; pages >= 0; pages--)
        run_on(region, pages);
    CHECK(munmap(region, REGION) == 0);
    landmark();
    return say_ok();
}
