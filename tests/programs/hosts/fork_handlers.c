/* A fork handler waits for a thread that is about to allocate from code never seen before. */
#include <semaphore.h>

#include "tests/programs/hosts/host.h"

extern pthread_mutex_t library_lock;
extern void (*before_locking)(void);
static sem_t holding, forking;

static void announce_fork(void)
{
    sem_post(&forking);
}

static void *allocate_under_lock(void *unused)
{
    pthread_mutex_lock(&library_lock);
    sem_post(&holding);
    CHECK(sem_wait(&forking) == 0);
    free(memcpy(allocate_along(77), "copy", 5));
    munmap(map_pages(4096), 4096);
    signal(SIGTERM, SIG_DFL);
    pthread_mutex_unlock(&library_lock);
    return unused;
}

int main(void)
{
    sem_init(&holding, 0, 0);
    sem_init(&forking, 0, 0);
    before_locking = announce_fork;
    const pthread_t thread = start_thread(allocate_under_lock, NULL);
    CHECK(sem_wait(&holding) == 0);
    const pid_t child = fork();
    if (child == 0)
        exit(0);
    CHECK(status_of(child) == 0);
    join_thread(thread);
    landmark();
    return say_ok();
}
