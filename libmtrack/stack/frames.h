/*
 * Frames: every return address met so far, known by module and offset, with its rule.
 *
 * - A frame never moves or disappears, so its id is good until exit and across unloads.
 * - Walks find rules by absolute address in a cache that they read without the lock. An unload
 *   empties that cache and starts a new generation, which voids whatever else remembers addresses.
 */
#ifndef MT_STACK_FRAMES_H
#define MT_STACK_FRAMES_H

#include "libmtrack/stack/modules.h"
#include "libmtrack/stack/rule.h"

enum {
    MT_FRAME_CHUNK = 512,
};

struct mt_frame {
    struct mt_module *module; /* NULL for generated code */
    uint64_t address;         /* may have MT_INTERRUPTED */
    union mt_rule rule;
    uint32_t next; /* in its hash chain */
    /* Written under the lock when first needed, for sites.c: */
    uint32_t gauge;    /* of the site that it is */
    uint16_t category; /* of the first rule that matches it */
    uint8_t code;      /* enum mt_code */
    bool named;        /* publishes `category` and `code` */
};

struct mt_rule_cache {
    uint64_t shift; /* an address starts at entry mt_hash(pc) >> shift */
    uint64_t mask;
    struct mt_cached_rule {
        uintptr_t pc; /* 0 if empty; published after `word` */
        uint64_t word;
    } entries[];
};

extern struct mt_frame *mt_frame_chunks[(1 << MT_RULE_FRAME_BITS) / MT_FRAME_CHUNK] MT_HIDDEN;
extern uint32_t mt_frame_count;                       /* ids run from 1 to this */
extern struct mt_rule_cache *mt_rule_cache MT_HIDDEN; /* an old one stays readable */
extern uint64_t mt_frames_generation MT_HIDDEN;       /* in the high half */

MT_INLINE struct mt_frame *mt_frame(uint32_t id)
{
    return &mt_frame_chunks[id / MT_FRAME_CHUNK][id % MT_FRAME_CHUNK];
}

MT_INLINE uint64_t mt_frame_address(const struct mt_frame *frame)
{
    return frame->address & ~MT_INTERRUPTED;
}

/* On failure the rule has no frame, and its offset is the enum mt_cut that says why. */
MT_SLOW union mt_rule mt_frames_learn(uintptr_t pc);

/* `pc` is not 0. The rule has no frame if the cache lacks it. */
MT_INLINE union mt_rule mt_frames_cached_rule(uintptr_t pc)
{
    const struct mt_rule_cache *cache = MT_ACQUIRE(mt_rule_cache);

    for (uint64_t at = mt_hash(pc) >> cache->shift;; at = (at + 1) & cache->mask) {
        const struct mt_cached_rule *entry = &cache->entries[at];
        const uintptr_t key = MT_ACQUIRE(entry->pc);
        const union mt_rule rule = { .word = MT_ACQUIRE(entry->word) };

        if (mt_likely(key == pc && MT_LOAD(entry->pc) == pc)) /* an unload may refill the entry */
            return rule;
        if (!key)
            return (union mt_rule){ .word = 0 };
    }
}

MT_INLINE union mt_rule mt_frames_rule(uintptr_t pc)
{
    const union mt_rule rule = mt_frames_cached_rule(pc);

    return mt_likely(rule.frame) ? rule : mt_frames_learn(pc);
}

/* Call when the loader frees `block`, or with NULL after a dlclose. */
MT_SLOW void mt_frames_note_unload(const void *block);

#endif
