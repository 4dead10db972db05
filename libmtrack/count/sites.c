#include "libmtrack/count/sites.h"

#include "libmtrack/base/lock.h"
#include "libmtrack/count/labels.h"
#include "libmtrack/names.h"
#include "libmtrack/settings.h"
#include "libmtrack/stack/frames.h"

#include <string.h>

enum {
    NAME_BYTES = 4096,
};

struct mt_category_rule *mt_category_rules;
uint32_t mt_category_rule_count;

/* A choice is tried without the lock, and made again under it if a frame needs writing to. */
struct choice {
    const struct mt_tree *tree;
    struct mt_path stack;
    bool wants_gauge;
    bool locked;
    bool complete;
    struct mt_site site;
};

/* Steps through the frames that are shown, innermost first. */
struct cursor {
    struct mt_frame *frame;
    struct mt_path rest;
    uint64_t left;
};

void mt_sites_start_locked(void)
{
    static const char UNKNOWN[] = "(unknown)";
    struct mt_rule_text text = { .list = mt_settings.categories };
    size_t count = 0;

    mt_labels_add_locked(&mt_categories, UNKNOWN, sizeof UNKNOWN - 1);
    while (mt_settings_next_rule(&text))
        count++;
    mt_category_rules =
        mt_memory_take_locked(MT_PART_CATEGORIES, count * sizeof *mt_category_rules);
    text = (struct mt_rule_text){ .list = mt_settings.categories };
    while (mt_category_rules && mt_settings_next_rule(&text))
        mt_category_rules[mt_category_rule_count++] = (struct mt_category_rule){
            { text.glob, text.glob_length },
            mt_labels_add_locked(&mt_categories, text.name, text.name_length),
            false,
        };
}

/* People write "parse()" or "Cache::put(int)"; the names here have no parameter lists. */
static size_t without_parameters(struct mt_text glob)
{
    uint32_t depth = 0;

    for (size_t at = glob.length; at > 1 && glob.bytes[glob.length - 1] == ')'; at--) {
        depth += (uint32_t)(glob.bytes[at - 1] == ')') - (uint32_t)(glob.bytes[at - 1] == '(');
        if (depth == 0)
            return at - 1;
    }
    return glob.length;
}

static bool rule_matches(struct mt_text glob, const char *function, const char *path)
{
    return mt_name_matches(glob.bytes, glob.length, mt_name_of_file(path)) ||
           (glob.bytes[0] == '/' && mt_name_matches(glob.bytes, glob.length, path)) ||
           (function && (mt_name_matches_function(glob.bytes, glob.length, function) ||
                         mt_name_matches_function(glob.bytes, without_parameters(glob), function)));
}

static void name_frame_locked(struct mt_frame *frame)
{
    struct mt_module *module = frame->module;
    const bool ruled = mt_category_rule_count && module && module->record.role != MT_MODULE_MTRACK;
    const char *symbol = module && (ruled || !module->runtime)
                             ? mt_modules_symbol_locked(module, mt_frame_address(frame) - 1)
                             : NULL;
    char name[NAME_BYTES];
    const char *function = symbol ? name : NULL;

    if (symbol)
        mt_name_demangle(symbol, name, sizeof name);
    for (uint32_t i = ruled ? mt_category_rule_count : 0; i-- > 0;) {
        if (rule_matches(mt_category_rules[i].glob, function, module->record.path.bytes)) {
            mt_category_rules[i].matched = true;
            frame->category = mt_category_rules[i].category;
        }
    }
    frame->code =
        (uint8_t)(module && module->runtime ? MT_CODE_RUNTIME
                                            : mt_name_classify(function, mt_settings.wrappers));
    MT_PUBLISH(frame->named, true);
}

MT_INLINE bool is_named(struct choice *choice, struct mt_frame *frame)
{
    if (MT_ACQUIRE(frame->named))
        return true;
    if (choice->locked)
        name_frame_locked(frame);
    choice->complete &= choice->locked;
    return choice->locked;
}

MT_INLINE struct cursor next_frame(const struct choice *choice, struct cursor at)
{
    const uint32_t frame = at.left ? mt_tree_pop(choice->tree, &at.rest) : 0;

    return (struct cursor){ frame ? mt_frame(frame) : NULL, at.rest, at.left - 1 };
}

static struct cursor first_frame(const struct choice *choice)
{
    return next_frame(choice, (struct cursor){ NULL, choice->stack, mt_settings.depth });
}

/* If no frame is the program's own, the innermost that is not mtrack's stands for the site. */
static struct mt_frame *find_site(struct choice *choice)
{
    struct mt_frame *innermost = NULL;

    for (struct cursor at = first_frame(choice); at.frame && is_named(choice, at.frame);) {
        struct mt_frame *frame = at.frame;
        enum mt_code caller = MT_CODE_OWN;

        at = next_frame(choice, at);
        if (frame->code == MT_CODE_UNNAMED && at.frame && at.frame->module == frame->module &&
            is_named(choice, at.frame))
            caller = at.frame->code;
        if (mt_name_is_site(frame->code, caller))
            return frame;
        if (!innermost && (!frame->module || frame->module->record.role != MT_MODULE_MTRACK))
            innermost = frame;
    }
    return innermost;
}

/* Names every frame, so that a rule which others always come before still counts as matched. */
static uint16_t category_by_rule(struct choice *choice)
{
    uint16_t category = 0;

    for (struct cursor at = first_frame(choice); at.frame && is_named(choice, at.frame);
         at = next_frame(choice, at))
        category = category ? category : at.frame->category;
    return category;
}

static uint16_t category_by_module(struct choice *choice, struct mt_module *module)
{
    if (!module)
        return MT_CATEGORY_UNKNOWN;
    if (choice->locked && !module->category) {
        const char *name = mt_name_of_file(module->record.path.bytes);
        const uint16_t category = mt_labels_add_locked(&mt_categories, name, strlen(name));

        MT_PUBLISH(module->category, MT_MAX(category, (uint16_t)MT_CATEGORY_UNKNOWN));
    }
    return MT_ACQUIRE(module->category);
}

static void choose(void *argument)
{
    struct choice *choice = argument;

    choice->complete = true;
    struct mt_frame *site = find_site(choice);
    uint16_t category = mt_category_rule_count ? category_by_rule(choice) : 0;
    if (!category)
        category = category_by_module(choice, site ? site->module : NULL);
    if (site && choice->wants_gauge && choice->locked && !site->gauge)
        MT_PUBLISH(site->gauge, mt_gauge_new_locked());

    const uint32_t gauge = site && choice->wants_gauge ? MT_ACQUIRE(site->gauge) : MT_GAUGE_NO_SITE;
    if (choice->complete && gauge && category)
        choice->site = (struct mt_site){ gauge, category };
    else
        choice->complete = false;
}

struct mt_site mt_sites_choose(const struct mt_tree *tree, struct mt_path stack, bool wants_gauge)
{
    struct choice choice = { tree,  stack, wants_gauge,
                             false, false, { MT_GAUGE_NO_SITE, MT_CATEGORY_UNKNOWN } };

    choose(&choice);
    choice.locked = true;
    if (!choice.complete)
        mt_locked(choose, &choice);
    return choice.site;
}
