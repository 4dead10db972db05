#include "preload/real.h"

#include "preload/dynamic.h"
#include "preload/start.h"

#include <dlfcn.h>

void *mt_reals[MT_REAL_COUNT];

static const struct link_map *homes[MT_REAL_COUNT];

/* One string, so that loading it takes no relocations. */
static const char NAMES[] =
#define X(name) #name "\0"
    MT_REALS(X)
#undef X
    ;

static const char *name_of(enum mt_real id)
{
    const char *name = NAMES;

    for (uint32_t skipped = 0; skipped < id; name++)
        skipped += !*name;
    return name;
}

/* The list also has modules that were loaded privately, such as a plugin's C++ library. */
const struct link_map *mt_real_next(const char *name, void **function)
{
    const struct link_map *module = mt_dynamic_self();

    *function = NULL;
    while (module && (module = module->l_next) && !(*function = mt_dynamic_find(module, name)))
        continue;
    return module;
}

void mt_real_find_first(void)
{
    for (enum mt_real id = 0; id <= MT_REAL_memmove; id++)
        homes[id] = mt_real_next(name_of(id), &mt_reals[id]);
}

void *mt_real_find(enum mt_real id)
{
    void *function;

    mt_start();
    MT_STORE(homes[id], mt_real_next(name_of(id), &function));
    if (mt_has_started())
        MT_PUBLISH(mt_reals[id], function);
    return function;
}

void mt_real_note_unload(const void *freed)
{
    for (uint32_t id = 0; id < MT_REAL_COUNT; id++) {
        void *function = MT_LOAD(mt_reals[id]);
        struct dl_find_object object;

        if (function && (freed ? MT_LOAD(homes[id]) == freed : _dl_find_object(function, &object)))
            MT_STORE(mt_reals[id], NULL);
    }
}

const char *mt_real_operators(void)
{
    return name_of(MT_REAL__Znwm);
}
