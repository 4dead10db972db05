/* The old memcpy allows overlap, and __memcpy_chk aborts when the copy does not fit. */
#include "tests/programs/hosts/host.h"

void *memcpy_2_2_5(void *target, const void *source, size_t bytes);
__asm__(".symver memcpy_2_2_5, memcpy@GLIBC_2.2.5");
void *memcpy_checked(void *target, const void *source, size_t bytes,
                     size_t room) __asm__("__memcpy_chk");

enum {
    LARGEST = 65536
};

static uint8_t pattern[LARGEST + 8], work[LARGEST + 8];

SITE static void current_version(size_t bytes)
{
    CHECK(memcpy(work, pattern, bytes) == work && memcmp(work, pattern, bytes) == 0);
}

SITE static void old_version(size_t bytes)
{
    CHECK(memcpy_2_2_5(work + 5, work, bytes) == work + 5 && memcmp(work + 5, pattern, bytes) == 0);
    CHECK(memcpy_2_2_5(work, work + 5, bytes) == work && memcmp(work, pattern, bytes) == 0);
}

SITE static void fortified(size_t bytes, size_t room)
{
    CHECK(memcpy_checked(work + 1, pattern, bytes, room) == work + 1);
    CHECK(memcmp(work + 1, pattern, bytes) == 0);
}

int main(void)
{
    for (size_t i = 0; i < sizeof pattern; i++)
        pattern[i] = (uint8_t)(i % 241);
    for (size_t bytes = 1; bytes <= LARGEST; bytes *= 2) {
        current_version(bytes);
        old_version(bytes);
        fortified(bytes, bytes);
    }
    const pid_t child = fork();
    if (child == 0) {
        close(STDERR_FILENO);
        memcpy_checked(work, pattern, 9, 8);
        _exit(0);
    }
    const int status = status_of(child);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    return say_ok();
}
