/*
 * What a function's or a module's name says about it. The process and the report both choose call
 * sites with these, so they agree wherever they see the same names. Nothing here allocates.
 */
#ifndef MT_NAMES_H
#define MT_NAMES_H

#include <stdbool.h>
#include <stddef.h>

enum mt_code {
    MT_CODE_OWN,     /* the program's */
    MT_CODE_UNNAMED, /* outside every symbol */
    MT_CODE_RUNTIME, /* libc, the loader, an allocator, or the C++ or Rust standard library */
    MT_CODE_WRAPPER, /* a function that allocates or copies for its caller */
};

/*
 * Writes the name as people know it, without parameters, a symbol version or a compiler's clone
 * suffix, cut to fit `size` with its NUL. A long C++ name can take 256 KiB of stack.
 */
void mt_name_demangle(const char *symbol, char *name, size_t size);

/* What follows the last slash. */
const char *mt_name_of_file(const char *path);

/* Whether all of `name` matches `length` bytes of a glob, in which * and ? are special. */
bool mt_name_matches(const char *glob, size_t length, const char *name);

/* The same for a function: it also matches without its template arguments and ABI tags. */
bool mt_name_matches_function(const char *glob, size_t length, const char *function);

/* Whether every function of the module at `path` is MT_CODE_RUNTIME. */
bool mt_name_is_runtime_module(const char *path);

/* `function` is demangled, or NULL. `wrappers` is a list of globs as in MTRACK_WRAPPERS. */
enum mt_code mt_name_classify(const char *function, const char *wrappers);

/*
 * The call site is the innermost frame for which this holds. `caller` is the next frame's class if
 * it is in the same module, else MT_CODE_OWN: an unnamed callee of a wrapper is part of the
 * wrapper.
 */
static inline bool mt_name_is_site(enum mt_code frame, enum mt_code caller)
{
    return frame == MT_CODE_OWN || (frame == MT_CODE_UNNAMED && caller != MT_CODE_WRAPPER);
}

/*
 * Steps through a list: points `*item` at the next non-empty item before `end`, without the space
 * around it, and returns its length, or 0 when there is none. Items end at any of `separators`
 * outside angle brackets.
 */
size_t mt_name_next_item(const char **list, const char *end, const char *separators,
                         const char **item);

#endif
