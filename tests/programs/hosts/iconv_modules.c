/* iconv loads and unloads modules behind the back of dlclose; plugins then take their addresses. */
#include <iconv.h>

#include "tests/programs/hosts/host.h"

static void convert(const char *encoding)
{
    char text[] = "plain text", converted[64];
    char *in = text, *out = converted;
    size_t in_left = sizeof text, out_left = sizeof converted;
    iconv_t converter = iconv_open(encoding, "UTF-8");

    CHECK((intptr_t)converter != -1);
    CHECK(iconv(converter, &in, &in_left, &out, &out_left) == 0 && iconv_close(converter) == 0);
}

int main(void)
{
    static const char *const ENCODINGS[] = { "UTF-16",  "UTF-32",      "UTF-7",
                                             "UNICODE", "ISO-2022-JP", "KOI8-R" };

    for (size_t round = 0; round < 60; round++) {
        convert(ENCODINGS[round % COUNT_OF(ENCODINGS)]);
        void *plugin = load_plugin("twin_a.so", 0);
        void *(*allocate)(size_t) = must_exist(dlsym(plugin, "twin_a"));
        allocate(100);
        CHECK(dlclose(plugin) == 0);
    }
    return say_ok();
}
