/*
 * ledger THREADS: allocates, resizes and frees at random, in slots that the threads share, and
 * keeps its own books. Prints them, by the names that a report gives the figures.
 */
#include <inttypes.h>
#include <malloc.h>
#include <stdatomic.h>

#include "tests/programs/hosts/host.h"

enum {
    SLOTS = 20000,
    STEPS = 200000,
    MOST_THREADS = 8
};

struct slot {
    pthread_mutex_t lock;
    void *block;
    uint64_t size;
};

static struct slot slots[SLOTS];
static _Atomic uint64_t allocs, alloc_bytes, frees, reallocs, moved_bytes, live_bytes, peak_bytes;

static void book_free(struct slot *slot)
{
    frees++;
    live_bytes -= slot->size;
    slot->block = NULL;
}

static void book_alloc(struct slot *slot, void *block, uint64_t size)
{
    const uint64_t level = atomic_fetch_add(&live_bytes, size) + size;
    uint64_t peak = peak_bytes;

    while (peak < level && !atomic_compare_exchange_weak(&peak_bytes, &peak, level))
        continue;
    allocs++;
    alloc_bytes += size;
    slot->block = must_exist(block);
    slot->size = size;
}

SITE static void change(struct slot *slot, uint64_t choice, uint64_t size)
{
    const uintptr_t before = (uintptr_t)slot->block;

    if (!before) {
        book_alloc(slot,
                   choice < 5   ? malloc(size)
                   : choice < 7 ? calloc(size, 1)
                                : memalign(64, size),
                   size);
    } else if (choice == 0) {
        CHECK(!realloc(slot->block, SIZE_MAX / 2));
    } else if (choice < 3 && size > 0) {
        void *block = realloc(slot->block, size);

        reallocs++;
        if ((uintptr_t)block != before)
            moved_bytes += size < slot->size ? size : slot->size;
        book_free(slot);
        book_alloc(slot, block, size);
    } else {
        free(slot->block);
        book_free(slot);
    }
}

static void *work(void *seed)
{
    unsigned short state[3] = { (unsigned short)(uintptr_t)seed };

    for (int step = 0; step < STEPS; step++) {
        struct slot *slot = &slots[nrand48(state) % SLOTS];
        const long bits = nrand48(state) % (nrand48(state) % 50 ? 12 : 19);
        const long size = nrand48(state) % (2L << bits);

        pthread_mutex_lock(&slot->lock);
        change(slot, (uint64_t)nrand48(state) % 8, (uint64_t)size);
        pthread_mutex_unlock(&slot->lock);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    const uintptr_t others = argc == 2 ? strtoul(argv[1], NULL, 10) - 1 : MOST_THREADS;
    pthread_t threads[MOST_THREADS];

    CHECK(others < MOST_THREADS);
    for (uintptr_t i = 0; i < others; i++)
        threads[i] = start_thread(work, (void *)(i + 1));
    work(NULL);
    for (uintptr_t i = 0; i < others; i++)
        join_thread(threads[i]);
#define PRINT(name, value) printf(name " %" PRIu64 "\n", value)
    PRINT("allocs", allocs);
    PRINT("alloc_bytes", alloc_bytes);
    PRINT("frees", frees);
    PRINT("reallocs", reallocs);
    PRINT("realloc_moved_bytes", moved_bytes);
    PRINT("live_bytes", live_bytes);
    PRINT("peak_bytes", peak_bytes);
    return 0;
}
