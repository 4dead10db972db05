#include "libmtrack/count/labels.h"

#include "libmtrack/base/lock.h"
#include "libmtrack/count/gaps.h"

#include <string.h>

static const char *category_names[MT_CATEGORY_LIMIT] MT_SPARSE;
static uint16_t categories_hashed[2 * MT_CATEGORY_LIMIT] MT_SPARSE;
struct mt_labels mt_categories = { MT_CATEGORY_LIMIT, 0, category_names, categories_hashed };

static const char *copy_names[MT_DETAIL_LIMIT] MT_SPARSE;
static uint16_t copies_hashed[2 * MT_DETAIL_LIMIT] MT_SPARSE;
struct mt_labels mt_copy_labels = { MT_DETAIL_LIMIT, 0, copy_names, copies_hashed };

struct addition {
    struct mt_labels *labels;
    const char *name;
    uint16_t id;
};

/* Returns the name's id, or 0 and the place where it belongs. */
static uint16_t look_up(const struct mt_labels *labels, const char *name, size_t length,
                        uint16_t **place)
{
    const uint64_t mask = 2 * labels->limit - 1;

    for (uint64_t at = mt_checksum(0, (const uint8_t *)name, length);; at++) {
        *place = &labels->hashed[at & mask];

        const uint16_t id = MT_ACQUIRE(**place);
        if (!id || (strncmp(labels->names[id], name, length) == 0 && !labels->names[id][length]))
            return id;
    }
}

uint16_t mt_labels_find(const struct mt_labels *labels, const char *name)
{
    uint16_t *place;

    return look_up(labels, name, strnlen(name, MT_LABEL_BYTES), &place);
}

uint16_t mt_labels_add_locked(struct mt_labels *labels, const char *name, size_t length)
{
    uint16_t *place;

    length = MT_MIN(length, (size_t)MT_LABEL_BYTES);
    if (!look_up(labels, name, length, &place) && labels->count + 1 < labels->limit) {
        labels->names[labels->count + 1] = mt_memory_copy_locked(MT_PART_CATEGORIES, name, length);
        if (labels->names[labels->count + 1])
            MT_PUBLISH(*place, (uint16_t)MT_ADD_SHARED(labels->count, 1));
    }
    return *place;
}

static void add_locked(void *argument)
{
    struct addition *addition = argument;

    addition->id = mt_labels_add_locked(addition->labels, addition->name,
                                        strnlen(addition->name, MT_LABEL_BYTES));
}

uint16_t mt_labels_add(struct mt_labels *labels, const char *name)
{
    struct addition addition = { labels, name, mt_labels_find(labels, name) };

    if (!addition.id && MT_LOAD(labels->count) + 1 < labels->limit)
        mt_locked(add_locked, &addition);
    if (!addition.id)
        mt_gap(MT_GAP_TOO_MANY_NAMES);
    return addition.id;
}
