/* Brings its own allocator, which comes before any preloaded one. */
#include "tests/programs/check.h"

#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_BYTES = 16384,
    BLOCKS = 256
};

void *malloc(size_t size)
{
    static _Alignas(16) char blocks[BLOCKS][BLOCK_BYTES];
    static size_t used;

    return size <= BLOCK_BYTES && used < BLOCKS ? blocks[used++] : NULL;
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

void *realloc(void *block, size_t size)
{
    return block && size <= BLOCK_BYTES ? block : malloc(size);
}

void free(void *block)
{
    (void)block;
}

int main(void)
{
    KEEP(strdup("hidden"));
    return 0;
}
