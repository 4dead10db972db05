/* libFuzzer's entry: each input is parsed as it is, and again with its checksum corrected. */
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/dumps.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    uint8_t *mended = malloc(length);

    if (!check_parse(bytes, length) && mended) {
        mend_checksum(memcpy(mended, bytes, length), length);
        check_parse(mended, length);
    }
    free(mended);
    return 0;
}
