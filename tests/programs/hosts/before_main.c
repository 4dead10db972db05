/* Allocates and copies before any constructor, and resizes and frees those blocks later. */
#include <malloc.h>

#include "tests/programs/hosts/host.h"

extern char *library_greeting;
static unsigned char *cleared;
static char *note;
static void *aligned;

SITE static void earliest(void)
{
    cleared = must_exist(calloc(25, 4));
    note = HOLD(MIB);
    CHECK(posix_memalign(&aligned, 512, 700) == 0);
    KEEP(memcpy(note, "first", 6));
}

__attribute__((used, section(".preinit_array"))) static void (*const hook)(void) = earliest;

int main(void)
{
    static const unsigned char zeros[100];

    CHECK(malloc_usable_size(cleared) >= 100 && memcmp(cleared, zeros, 100) == 0);
    CHECK((uintptr_t)aligned % 512 == 0);
    note = must_exist(realloc(note, (size_t)3 * MIB));
    library_greeting = must_exist(realloc(library_greeting, 4000));
    CHECK(strcmp(note, "first") == 0 && strcmp(library_greeting, "hello") == 0);
    free(aligned);
    free(note);
    free(cleared);
    return say_ok();
}
