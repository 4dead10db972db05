/* Built twice. The twins have the same code at the same offsets, but frames of different sizes. */
#include "tests/programs/hosts/host.h"

#ifdef SECOND_TWIN
#define TWIN twin_b
#define FRAME_BYTES 3000
#else
#define TWIN twin_a
#define FRAME_BYTES 300
#endif

void *TWIN(size_t size);

void *TWIN(size_t size)
{
    char frame[FRAME_BYTES];

    memset(frame, 0x41, sizeof frame);
    return must_exist(memcpy(HOLD(size), frame, 100));
}
