#include "tests/programs/check.h"

#include <stdlib.h>

void *codec_open(size_t size);
void *codec_call(void *(*callback)(size_t), size_t size);

void *codec_open(size_t size)
{
    return codec_call(malloc, size);
}

SITE void *codec_call(void *(*callback)(size_t), size_t size)
{
    void *block = callback(size);

    KEEP(block);
    return block;
}
