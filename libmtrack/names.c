#include "libmtrack/names.h"

#include <libiberty/demangle.h>
#include <stdint.h>
#include <string.h>

enum {
    SYMBOL_LIMIT = 4096,
};

static const char RUNTIME_MODULES[] =
    ",libc.so*,libc-2.*,ld-linux*,ld-2.*,libpthread.so*,libdl.so*,libstdc++.so*,libc++.so*,"
    "libc++abi.so*,libgcc_s.so*,libstd-*.so,libjemalloc.so*,libtcmalloc*,libmimalloc*,"
    "libmtrack.so*,linux-vdso.so*";

static const char RUNTIME_FUNCTIONS[] =
    ",std::*,__gnu_cxx::*,__cxa_*,alloc::*,core::*,hashbrown::*,__rust_*,__rdl_*,__rg_*,__rustc*,"
    "_start,memcpy,memmove,mempcpy,bcopy,wmemcpy,wmemmove,strcpy,stpcpy,strncpy,strcat,strncat,"
    "mtrack_note_copy,mtrack_pool_alloc";

static const char WRAPPER_FUNCTIONS[] =
    ",operator new*,xmalloc,xcalloc,xrealloc,xreallocarray,xzalloc,xnmalloc,xnrealloc,x2realloc,"
    "x2nrealloc,xpalloc,ximalloc,xicalloc,xirealloc,xmallocz,xmemdup,xmemdupz,xstrdup,xstrndup,"
    "xmmap,do_xmalloc,do_xmallocz,sh_xmalloc,sh_xrealloc,zmalloc*,zcalloc*,zrealloc*,ztry*,zstrdup,"
    "sqlite3Malloc*,sqlite3Realloc,sqlite3MemMalloc,sqlite3MemRealloc,sqlite3DbMalloc*,"
    "sqlite3DbRealloc*,sqlite3_malloc*,sqlite3_realloc*,dbMallocRawFinish,dbReallocFinish,"
    "PyMem_*,_PyMem_*,PyObject_Malloc,PyObject_Calloc,PyObject_Realloc,_PyObject_Malloc,"
    "_PyObject_Calloc,_PyObject_Realloc,Perl_safesys*,g_malloc*,g_try_malloc*,g_realloc*,"
    "g_try_realloc*,g_strdup*,g_strndup,g_memdup*,g_slice_*,jv_mem_*,CRYPTO_*alloc,luaM_*,l_alloc,"
    "ngx_alloc,ngx_calloc,ngx_memalign,ruby_xmalloc*,ruby_xcalloc,ruby_xrealloc*";

struct output {
    char *name;
    size_t size;
    size_t used; /* < size */
};

static void append(const char *piece, size_t length, void *context)
{
    struct output *out = context;
    const size_t room = out->size - 1 - out->used;

    if (length > room)
        length = room;
    memcpy(out->name + out->used, piece, length);
    out->used += length;
}

static bool demangle(const char *symbol, struct output *out)
{
    char plain[SYMBOL_LIMIT];

    if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R'))
        return false;

    size_t length = (size_t)(strchrnul(symbol, '@') - symbol);
    const char *clone = strstr(symbol, ".llvm.");

    if (clone && (size_t)(clone - symbol) < length)
        length = (size_t)(clone - symbol);
    if (length >= sizeof plain)
        return false;
    memcpy(plain, symbol, length);
    plain[length] = '\0';
    if (rust_demangle_callback(plain, 0, append, out))
        return true;
    out->used = 0;
    return cplus_demangle_v3_callback(plain, DMGL_ANSI | DMGL_RET_DROP, append, out);
}

void mt_name_demangle(const char *symbol, char *name, size_t size)
{
    static const char *const CLONES[] = { ".part.", ".isra.",     ".constprop.", ".cold",
                                          ".llvm.", ".lto_priv.", ".localalias", "@" };
    struct output out = { name, size, 0 };

    if (!demangle(symbol, &out)) {
        size_t length = strlen(symbol);

        const bool plain = !strchr(symbol, '.') && !strchr(symbol, '@');

        for (size_t i = 0; !plain && i < sizeof CLONES / sizeof *CLONES; i++) {
            const char *suffix = strstr(symbol, CLONES[i]);

            if (suffix && suffix > symbol && (size_t)(suffix - symbol) < length)
                length = (size_t)(suffix - symbol);
        }
        out.used = 0;
        append(symbol, length, &out);
    }
    name[out.used] = '\0';
}

const char *mt_name_of_file(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

bool mt_name_matches(const char *glob, size_t length, const char *name)
{
    size_t at = 0;
    size_t after_star = 0;
    const char *retry = NULL;

    while (*name) {
        if (at < length && glob[at] == '*') {
            after_star = ++at;
            retry = name;
        } else if (at < length && (glob[at] == '?' || glob[at] == *name)) {
            at++;
            name++;
        } else if (retry) {
            at = after_star;
            name = ++retry;
        } else {
            return false;
        }
    }
    while (at < length && glob[at] == '*')
        at++;
    return at == length;
}

/* Drops <...> and [...], but makes Rust's "<a::B as c::D>::e" into "a::B::e". */
static void simplify(const char *function, char *plain, size_t size)
{
    size_t used = 0;
    uint32_t depth = 0;
    bool in_type = function[0] == '<';

    for (const char *at = function + in_type; *at && used + 1 < size; at++) {
        if (in_type && depth == 0 && (*at == '>' || strncmp(at, " as ", 4) == 0)) {
            in_type = false;
            depth = *at != '>';
        } else if (*at == '<' || *at == '[') {
            depth++;
        } else if (depth > 0) {
            depth -= *at == '>' || *at == ']';
        } else {
            plain[used++] = *at;
        }
    }
    plain[used] = '\0';
}

bool mt_name_matches_function(const char *glob, size_t length, const char *function)
{
    static const char ANONYMOUS[] = "(anonymous namespace)::";
    char plain[SYMBOL_LIMIT];

    if (mt_name_matches(glob, length, function))
        return true;
    if (!strpbrk(function, "<[("))
        return false;
    simplify(function, plain, sizeof plain);
    for (char *at; (at = strstr(plain, ANONYMOUS));)
        memmove(at, at + sizeof ANONYMOUS - 1, strlen(at + sizeof ANONYMOUS - 1) + 1);
    return mt_name_matches(glob, length, plain);
}

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

size_t mt_name_next_item(const char **list, const char *end, const char *separators,
                         const char **item)
{
    const char *at = *list;
    uint32_t depth = 0;

    while (at < end && (is_space(*at) || strchr(separators, *at)))
        at++;
    *item = at;
    for (; at < end && ((depth > 0 && *at == ',') || !strchr(separators, *at)); at++)
        depth += (uint32_t)(*at == '<') - (uint32_t)(*at == '>' && depth > 0);
    *list = at;
    while (at > *item && is_space(at[-1]))
        at--;
    return (size_t)(at - *item);
}

/* For the lists above, in which each glob follows a comma and starts with two plain characters. */
static bool listed(const char *list, const char *name)
{
    if (!*name)
        return false;

    const char start[] = { ',', name[0], name[1], '\0' };
    while ((list = strstr(list, start))) {
        list++;
        if (mt_name_matches(list, (size_t)(strchrnul(list, ',') - list), name))
            return true;
    }
    return false;
}

bool mt_name_is_runtime_module(const char *path)
{
    return listed(RUNTIME_MODULES, mt_name_of_file(path));
}

/* "<T as a::B>::c" is the standard library's if T is, or if T has no crate and the trait is. */
static bool is_runtime_function(const char *function)
{
    if (function[0] != '<')
        return listed(RUNTIME_FUNCTIONS, function);

    const char *type = function + strspn(function, "<&*");
    if (strncmp(type, "mut ", 4) == 0 || strncmp(type, "dyn ", 4) == 0)
        type += 4;
    if (type[0] != '[' && type[0] != '(' && type[strcspn(type, ":<> ")] == ':')
        return listed(RUNTIME_FUNCTIONS, type);
    const char *trait = strstr(type, " as ");
    return !trait || listed(RUNTIME_FUNCTIONS, trait + 4);
}

enum mt_code mt_name_classify(const char *function, const char *wrappers)
{
    const char *end = wrappers + strlen(wrappers);
    const char *glob;

    if (!function)
        return MT_CODE_UNNAMED;
    for (size_t length; (length = mt_name_next_item(&wrappers, end, ",;\n", &glob));)
        if (mt_name_matches_function(glob, length, function))
            return MT_CODE_WRAPPER;
    if (listed(WRAPPER_FUNCTIONS, function))
        return MT_CODE_WRAPPER;
    return is_runtime_function(function) ? MT_CODE_RUNTIME : MT_CODE_OWN;
}
