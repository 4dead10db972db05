#include "libmtrack/stack/frames.h"

#include "libmtrack/base/lock.h"

#include <string.h>

enum {
    FIRST_CACHE_BITS = 8,
    ENTRY_CODE_BYTES = 96, /* the loader's has no unwind information, and no caller either */
};

struct mt_frame *mt_frame_chunks[(1 << MT_RULE_FRAME_BITS) / MT_FRAME_CHUNK] MT_SPARSE;
uint32_t mt_frame_count;
uint64_t mt_frames_generation;

static struct {
    uint64_t shift;
    uint64_t mask;
    struct mt_cached_rule entries[2];
} no_cache = { .shift = 63, .mask = 1 };
struct mt_rule_cache *mt_rule_cache = (void *)&no_cache;
static uint32_t cached;
static uint64_t rows_generation; /* of what rule.c remembers */

/* Only for frames that the cache has lost or had no room for, so most processes never need them. */
static struct mt_vector buckets; /* uint32_t: the first frame of each chain */
static uint32_t bucket_count;
static uint32_t linked; /* frames up to this one are in the chains */

struct lesson {
    uintptr_t pc;
    union mt_rule rule;
};

static uint32_t *bucket_of(const struct mt_module *module, uint64_t address)
{
    const uint64_t hash = mt_hash(address ^ (uintptr_t)module << 16) >> 32;

    return (uint32_t *)buckets.items + (hash & (bucket_count - 1));
}

/* Brings the buckets up to date. Returns false without memory. */
static bool link_frames(void)
{
    const uint32_t count = MT_MAX(1U << (32 - __builtin_clz(mt_frame_count | 1)), 1024);

    if (count > bucket_count &&
        mt_vector_fit_locked(&buckets, MT_PART_UNWIND, count * sizeof(uint32_t))) {
        memset(buckets.items, 0, count * sizeof(uint32_t));
        bucket_count = count;
        linked = 0;
    }
    while (bucket_count && linked < mt_frame_count) {
        struct mt_frame *frame = mt_frame(++linked);
        uint32_t *bucket = bucket_of(frame->module, frame->address);

        frame->next = *bucket;
        *bucket = linked;
    }
    return bucket_count > 0;
}

static const struct mt_frame *find_frame(uintptr_t pc)
{
    struct dl_find_object object = { 0 };
    const uintptr_t code = (pc & ~MT_INTERRUPTED) - 1;
    const bool in_module = _dl_find_object((void *)code, &object) == 0;
    struct mt_module *module = in_module ? mt_modules_find_locked(&object, code) : NULL;
    const uint64_t address = module ? pc - object.dlfo_link_map->l_addr : pc;
    const uint64_t generation = MT_LOAD(mt_frames_generation);
    const bool all_cached = cached == mt_frame_count && !generation;

    if ((in_module && !module) || (!all_cached && !link_frames()))
        return NULL;
    for (uint32_t id = all_cached ? 0 : *bucket_of(module, address); id; id = mt_frame(id)->next)
        if (mt_frame(id)->module == module && mt_frame(id)->address == address)
            return mt_frame(id);

    const uint32_t id = mt_frame_count + 1;
    if (id >> MT_RULE_FRAME_BITS)
        return NULL;
    struct mt_frame **chunk = &mt_frame_chunks[id / MT_FRAME_CHUNK];
    if (!*chunk &&
        !(*chunk = mt_memory_take_locked(MT_PART_UNWIND, MT_FRAME_CHUNK * sizeof **chunk)))
        return NULL;

    if (rows_generation != generation)
        mt_rule_forget_locked();
    rows_generation = generation;

    struct mt_frame *frame = mt_frame(id);
    frame->module = module;
    frame->address = address;
    frame->rule = mt_rule_learn_locked(pc, in_module ? object.dlfo_eh_frame : NULL);
    if (frame->rule.kind == MT_RULE_UNKNOWN && module && module->header &&
        address - module->header->e_entry < ENTRY_CODE_BYTES)
        frame->rule.kind = MT_RULE_END;
    frame->rule.word |= id;
    mt_frame_count = id;
    return frame;
}

/* The address is not in the cache. */
static void put(struct mt_rule_cache *cache, uintptr_t pc, uint64_t word)
{
    uint64_t at = mt_hash(pc) >> cache->shift;

    while (cache->entries[at].pc)
        at = (at + 1) & cache->mask;
    MT_PUBLISH(cache->entries[at].word, word);
    MT_PUBLISH(cache->entries[at].pc, pc);
}

static void grow_cache(void)
{
    const struct mt_rule_cache *old = mt_rule_cache;
    const uint64_t bits = MT_MAX(64 - old->shift + 1, FIRST_CACHE_BITS);
    const size_t bytes = sizeof *old + (sizeof *old->entries << bits);
    struct mt_rule_cache *cache = mt_memory_take_locked(MT_PART_UNWIND, bytes);

    if (!cache)
        return;
    mt_memory_populate(cache, bytes);
    cache->shift = 64 - bits;
    cache->mask = ((uint64_t)1 << bits) - 1;
    for (uint64_t at = 0; at <= old->mask; at++)
        if (old->entries[at].pc)
            put(cache, old->entries[at].pc, old->entries[at].word);
    MT_PUBLISH(mt_rule_cache, cache);
}

static void learn_locked(void *argument)
{
    struct lesson *lesson = argument;
    const union mt_rule known = mt_frames_cached_rule(lesson->pc); /* by another thread, since */
    const struct mt_frame *frame = known.frame ? mt_frame(known.frame) : find_frame(lesson->pc);

    if (!frame) {
        lesson->rule.offset = MT_CUT_NO_MEMORY;
        return;
    }
    lesson->rule = frame->rule;
    if (cached >= mt_rule_cache->mask / 8 * 5)
        grow_cache();
    if (!known.frame && cached < mt_rule_cache->mask / 4 * 3) {
        put(mt_rule_cache, lesson->pc, frame->rule.word);
        cached++;
    }
}

union mt_rule mt_frames_learn(uintptr_t pc)
{
    struct lesson lesson = { pc, { .kind = MT_RULE_UNKNOWN, .offset = MT_CUT_FORK } };

    if (mt_memory_is_full())
        lesson.rule.offset = MT_CUT_NO_MEMORY;
    else
        mt_locked_in_series(learn_locked, &lesson);
    return lesson.rule;
}

/* This much is safe without the lock: at worst, a rule is looked up again. */
static void forget_addresses(void)
{
    struct mt_rule_cache *cache = MT_ACQUIRE(mt_rule_cache);

    for (uint64_t at = 0; at <= cache->mask; at++)
        MT_STORE(cache->entries[at].pc, 0);
    MT_ADD_SHARED(mt_frames_generation, (uint64_t)1 << 32);
}

static void unload_locked(void *block)
{
    if (mt_modules_sweep_locked(block)) {
        forget_addresses();
        cached = 0;
    }
}

void mt_frames_note_unload(const void *block)
{
    if ((!block || mt_modules_is_link_map(block)) && !mt_locked(unload_locked, (void *)block))
        forget_addresses();
}
