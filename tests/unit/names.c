#include "libmtrack/names.h"
#include "tests/unit/unit.h"

static const char *demangled(const char *symbol, size_t size)
{
    static char name[256];

    mt_name_demangle(symbol, name, size);
    return name;
}

static bool matches(const char *glob, const char *function)
{
    return mt_name_matches_function(glob, strlen(glob), function);
}

TEST(names_are_demangled_as_people_write_them)
{
    static const char *const PAIRS[][2] = {
        { "main", "main" },
        { "parse.constprop.0.isra.0", "parse" },
        { "memcpy@@GLIBC_2.14", "memcpy" },
        { "_ZN5Cache3putEi", "Cache::put" },
        { "_ZN5Cache3putEi.cold", "Cache::put" },
        { "_Z4growIiEPT_m", "grow<int>" },
        { "_ZN6garden5plant17h0123456789abcdefE.llvm.42", "garden::plant" },
        { "_RNvCs1234_6garden5plant", "garden::plant" },
        { "_Znonsense", "_Znonsense" },
    };

    for (size_t i = 0; i < MT_LENGTH(PAIRS); i++)
        ck_assert_str_eq(demangled(PAIRS[i][0], 256), PAIRS[i][1]);
    ck_assert_str_eq(demangled("_ZN5Cache3putEi", 4), "Cac");
}

TEST(a_glob_matches_the_whole_name)
{
    ck_assert(matches("cache_*", "cache_"));
    ck_assert(matches("*a*b?", "xaabab1"));
    ck_assert(!matches("cache", "cache_put"));
    ck_assert(!matches("put", "cache_put"));
    ck_assert(!matches("a?", "a"));
}

TEST(a_glob_may_leave_out_what_the_compiler_added)
{
    ck_assert(matches("Map::put", "Map<int, Pair<a, b> >::put"));
    ck_assert(matches("Map<int>::put", "Map<int>::put"));
    ck_assert(matches("title", "title[abi:cxx11]"));
    ck_assert(matches("app::helper", "app::(anonymous namespace)::helper"));
    ck_assert(matches("garden::Bed::clone", "<garden::Bed as core::clone::Clone>::clone"));
    ck_assert(!matches("Map<long>::put", "Map<int>::put"));
}

TEST(code_is_the_programs_unless_known_to_be_a_wrapper_or_the_runtime)
{
    EQUAL(mt_name_classify(NULL, ""), MT_CODE_UNNAMED);
    EQUAL(mt_name_classify("allocate_order", ""), MT_CODE_OWN);
    EQUAL(mt_name_classify("allocate_order", "x, allocate_*"), MT_CODE_WRAPPER);
    EQUAL(mt_name_classify("xmalloc", ""), MT_CODE_WRAPPER);
    EQUAL(mt_name_classify("ruby_xrealloc2", ""), MT_CODE_WRAPPER);
    EQUAL(mt_name_classify("xmalloc_or_die", ""), MT_CODE_OWN);
    EQUAL(mt_name_classify("x", ""), MT_CODE_OWN);
    EQUAL(mt_name_classify("", ""), MT_CODE_OWN);
    EQUAL(mt_name_classify("operator new[]", ""), MT_CODE_WRAPPER);
    EQUAL(mt_name_classify("std::vector<int>::push_back", ""), MT_CODE_RUNTIME);
    EQUAL(mt_name_classify("<alloc::vec::Vec<T> as garden::Sow>::sow", ""), MT_CODE_RUNTIME);
    EQUAL(mt_name_classify("<T as alloc::string::ToString>::to_string", ""), MT_CODE_RUNTIME);
    EQUAL(mt_name_classify("<garden::Bed as core::clone::Clone>::clone", ""), MT_CODE_OWN);
    ck_assert(mt_name_is_runtime_module("/lib/libc.so.6"));
    ck_assert(!mt_name_is_runtime_module("/lib/libcurl.so.4"));
}
