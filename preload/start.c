#include "preload/start.h"

#include "libmtrack/base/lock.h"
#include "libmtrack/count/control.h"
#include "libmtrack/count/record.h"
#include "libmtrack/dump/encoder.h"
#include "libmtrack/names.h"
#include "libmtrack/process.h"
#include "preload/dynamic.h"
#include "preload/environment.h"
#include "preload/exit.h"
#include "preload/fork.h"
#include "preload/image.h"
#include "preload/real.h"
#include "preload/signals.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

struct mt_host mt_host;

static bool started;
static bool awaits_sanitizer;

static struct mt_code_range code_around(const void *address)
{
    struct dl_find_object object;

    if (_dl_find_object((void *)address, &object) != 0)
        return (struct mt_code_range){ 0 };
    return (struct mt_code_range){ (uintptr_t)object.dlfo_map_start,
                                   (uintptr_t)object.dlfo_map_end -
                                       (uintptr_t)object.dlfo_map_start };
}

static bool is_named(const struct link_map *module, const char *glob)
{
    return mt_name_matches(glob, strlen(glob), mt_name_of_file(module->l_name));
}

static void survey_host(void)
{
    const struct link_map *module = mt_dynamic_self();
    size_t foreign = 0;
    void *function;

    while (module->l_prev) {
        module = module->l_prev;
        mt_host.has_own_malloc |= !module->l_prev && mt_dynamic_find(module, "malloc");
    }
    mt_foreign_code[foreign++] = code_around((const void *)mt_start);
    mt_host.has_mallocx = mt_real_next("mallocx", &function);

    const struct link_map *libc = mt_real_next("gnu_get_libc_version", &function);
    const struct link_map *allocator = mt_real_next("malloc", &function);
    if (allocator != libc) {
        mt_host.allocator = allocator;
        mt_foreign_code[foreign++] = mt_host.allocator_code = code_around(function);
    }
    for (; module && foreign < MT_LENGTH(mt_foreign_code); module = module->l_next)
        if (is_named(module, "libunwind*.so.8"))
            mt_foreign_code[foreign++] = code_around(module->l_ld);

    mt_real_find_first();
    /* Its stand-ins for libc, which libunwind calls, crash until it has set itself up. */
    awaits_sanitizer = is_named(allocator, "lib?san.so*");
    if (awaits_sanitizer)
        mt_control_pause();

    mt_real_next("_dl_allocate_tls", &function);
    mt_host.loader = code_around(function);
    mt_clock_source = (__typeof__(mt_clock_source))mt_dynamic_find(libc, "clock_gettime");
    mt_heap_blocks.padding = mt_host.allocator ? 0 : 32; /* glibc's smallest chunk */
    mt_process.allocator = mt_text_of(allocator->l_name);
    mt_process.own_malloc = mt_host.has_own_malloc;
}

static void start_locked(void *unused)
{
    char *const *arguments = (char *const *)__libc_stack_end + 1;
    const uintptr_t count = *(const uintptr_t *)__libc_stack_end;

    (void)unused;
    if (started)
        return;
    survey_host();
    mt_process_start_locked(arguments, environ ? environ : arguments + count + 1);
    MT_PUBLISH(started, true);
}

bool mt_has_started(void)
{
    return MT_ACQUIRE(started);
}

void mt_start(void)
{
    if (!mt_has_started())
        mt_locked(start_locked, NULL);
}

/* Whether it is a jemalloc that gives 32 bytes for 17, as it does unless it was built otherwise. */
static bool is_roomy(const struct link_map *allocator)
{
    size_t (*size_for)(size_t, int) = (__typeof__(size_for))mt_dynamic_find(allocator, "nallocx");

    return size_for && size_for(17, 0) >= 32;
}

void mt_install(void)
{
    static bool installed;

    mt_start();
    if (MT_SWAP(installed, true))
        return;
    mt_control_pause(); /* libc may allocate for our handlers */
    mt_fork_install();
    mt_exit_install();
    mt_control_resume();
    mt_signals_install();
    /* Our operators would come before those that a privately loaded plugin brings for itself. */
    mt_image_adjust(mt_host.allocator && mt_dynamic_find(mt_host.allocator, "_Znwm")
                        ? ""
                        : mt_real_operators());
    if (mt_host.allocator && is_roomy(mt_host.allocator))
        MT_STORE(mt_heap_blocks.padding, 15);
    mt_record_poll(); /* gives the main thread its state, and with it a signal stack */
}

/* Otherwise gcc's AddressSanitizer refuses to start behind any preloaded library. */
MT_EXPORT const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}

/* Runs before a sanitizer's search for leaks, to which this would be a reference. */
__attribute__((destructor)) static void forget_last_block(void)
{
    mt_self.last_block = NULL;
}

__attribute__((constructor)) static void construct(void)
{
    mt_install();
    if (awaits_sanitizer)
        mt_control_resume();
    mt_environment_install();
}
