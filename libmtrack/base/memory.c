#include "libmtrack/base/memory.h"

#include "libmtrack/base/lock.h"
#include "libmtrack/base/sys.h"
#include "libmtrack/settings.h"

#include <string.h>
#include <sys/mman.h>

enum {
    ARENA_BYTES = 1 << 20,
    FULL_WITHIN_BYTES = 64 << 10,
    DOUBLING_BYTES = 64 << 10, /* a larger vector grows by a quarter */
};

struct mt_usage mt_usage[MT_PART_COUNT] = {
#define X(id, name, capped) { name, capped, 0, 0 },
    MT_PARTS(X)
#undef X
};

struct arena {
    uintptr_t next;
    uintptr_t end;
};

static struct arena taken;
static struct arena set_aside;
static uint64_t capped_bytes;
static bool full;

struct request {
    void *target;
    enum mt_part part;
    size_t bytes;
};

static uintptr_t round_up(uintptr_t value, uintptr_t unit)
{
    return (value + unit - 1) & ~(unit - 1);
}

static bool allowed(enum mt_part part, size_t bytes)
{
    if (!mt_usage[part].capped || capped_bytes + bytes <= mt_settings.max_memory)
        return true;
    if (part != MT_PART_MEMO || bytes < FULL_WITHIN_BYTES) /* a memo can do without */
        MT_STORE(full, true);
    return false;
}

bool mt_memory_is_full(void)
{
    return MT_LOAD(full);
}

void mt_memory_account_locked(enum mt_part part, int64_t bytes)
{
    struct mt_usage *usage = &mt_usage[part];

    usage->live += (uint64_t)bytes;
    usage->max = MT_MAX(usage->max, usage->live);
    if (usage->capped)
        capped_bytes += (uint64_t)bytes;
}

void mt_memory_disown_locked(enum mt_part part)
{
    mt_memory_account_locked(part, -(int64_t)mt_usage[part].live);
    mt_usage[part].max = 0;
    MT_STORE(full, false);
}

void *mt_memory_reserve(size_t bytes)
{
    const int64_t pages = mt_sys(mmap, NULL, bytes, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    return pages < 0 ? NULL : (void *)pages;
}

void mt_memory_unreserve(void *pages, size_t bytes)
{
    mt_sys(munmap, pages, bytes);
}

void mt_memory_populate(void *start, size_t bytes)
{
    for (uintptr_t at = (uintptr_t)start; at < (uintptr_t)start + bytes;
         at = round_up(at + 1, MT_PAGE_BYTES))
        __atomic_fetch_or((volatile char *)at, 0, __ATOMIC_RELAXED);
}

static void *carve(struct arena *arena, size_t bytes)
{
    uintptr_t start = round_up(arena->next, bytes < MT_CACHE_LINE ? 16 : MT_CACHE_LINE);

    if (start + bytes > arena->end) {
        start = (uintptr_t)mt_memory_reserve(ARENA_BYTES);
        if (!start)
            return NULL;
        arena->end = start + ARENA_BYTES;
    }
    arena->next = start + bytes;
    return (void *)start;
}

void *mt_memory_take_locked(enum mt_part part, size_t bytes)
{
    if (!allowed(part, bytes))
        return NULL;

    void *memory = bytes > ARENA_BYTES / 8 ? mt_memory_reserve(bytes) : carve(&taken, bytes);
    if (memory)
        mt_memory_account_locked(part, (int64_t)bytes);
    return memory;
}

void *mt_memory_set_aside_locked(size_t bytes)
{
    return carve(&set_aside, bytes);
}

static void fill_locked(void *argument)
{
    const struct request *request = argument;
    void **slot = request->target;

    if (!*slot)
        MT_PUBLISH(*slot, mt_memory_take_locked(request->part, request->bytes));
}

void *mt_memory_fill(void *slot, enum mt_part part, size_t bytes)
{
    mt_locked(fill_locked, &(struct request){ slot, part, bytes });
    return MT_ACQUIRE(*(void **)slot);
}

char *mt_memory_copy_locked(enum mt_part part, const char *bytes, size_t length)
{
    char *copy = mt_memory_take_locked(part, length + 1);

    return copy ? memcpy(copy, bytes, length) : NULL;
}

bool mt_vector_fit_locked(struct mt_vector *vector, enum mt_part part, size_t bytes)
{
    if (bytes <= vector->bytes)
        return true;

    const size_t step = MT_MAX(vector->bytes / 4, MT_MIN(vector->bytes, (size_t)DOUBLING_BYTES));
    const size_t size = round_up(MT_MAX(bytes, vector->bytes + step), MT_PAGE_BYTES);
    const size_t added = vector->owned ? size - vector->bytes : size;
    if (!allowed(part, added))
        return false;

    const int64_t items = vector->owned
                              ? mt_sys(mremap, vector->items, vector->bytes, size, MREMAP_MAYMOVE)
                              : (int64_t)mt_memory_reserve(size);
    if (items <= 0)
        return false;
    if (!vector->owned && vector->bytes)
        memcpy((void *)items, vector->items, vector->bytes);
    *vector = (struct mt_vector){ (void *)items, size, true };
    mt_memory_account_locked(part, (int64_t)added);
    return true;
}

void mt_vector_free_locked(struct mt_vector *vector, enum mt_part part)
{
    if (vector->owned) {
        mt_memory_unreserve(vector->items, vector->bytes);
        mt_memory_account_locked(part, -(int64_t)vector->bytes);
    }
    *vector = (struct mt_vector){ 0 };
}

static void grow_locked(void *argument)
{
    const struct request *request = argument;

    mt_vector_fit_locked(request->target, request->part, request->bytes);
}

bool mt_vector_grow(struct mt_vector *vector, enum mt_part part, size_t bytes)
{
    if (!mt_usage[part].capped || !mt_memory_is_full())
        mt_locked(grow_locked, &(struct request){ vector, part, bytes });
    return bytes <= vector->bytes;
}
