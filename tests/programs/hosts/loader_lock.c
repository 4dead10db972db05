/* Allocates while another thread holds a lock of the loader and waits for that allocation. */
#include <link.h>
#include <semaphore.h>

#include "tests/programs/hosts/host.h"

static sem_t locked, allocated;

static int wait_inside(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    sem_post(&locked);
    CHECK(sem_wait(&allocated) == 0);
    free(strdup(module->dlpi_name));
    return 1;
}

static void *iterate(void *unused)
{
    dl_iterate_phdr(wait_inside, NULL);
    return unused;
}

SITE static void while_locked(void)
{
    KEEP(memcpy(HOLD(64), "entry", 6));
}

int main(void)
{
    sem_init(&locked, 0, 0);
    sem_init(&allocated, 0, 0);
    const pthread_t thread = start_thread(iterate, NULL);
    CHECK(sem_wait(&locked) == 0);
    while_locked();
    sem_post(&allocated);
    join_thread(thread);
    CHECK(dlclose(load_plugin("loader_lock.so", 0)) == 0);
    return say_ok();
}
