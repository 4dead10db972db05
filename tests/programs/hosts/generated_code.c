/* Calls malloc from generated code, which has no unwind tables and keeps data in rbp. */
#include "tests/programs/hosts/host.h"

typedef void *stub(size_t size, uintptr_t junk, void *(*allocate)(size_t));

enum {
    STUB_BYTES = 32,
    COPIES = 8
};

static const unsigned char CODE[] = {
    0x55,             /* push %rbp */
    0x56, 0x56,       /* push %rsi, twice */
    0x48, 0x89, 0xf5, /* mov %rsi, %rbp */
    0xff, 0xd2,       /* call *%rdx */
    0x5e, 0x5e,       /* pop %rsi, twice */
    0x5d, 0xc3,       /* pop %rbp; ret */
};

static void call(unsigned char *code, uintptr_t junk)
{
    free(must_exist(((stub *)code)(333, junk, malloc)));
}

int main(void)
{
    unsigned char *code = map_pages(4096);
    uintptr_t *loop = map_pages(4096);
    const uintptr_t decoy[] = { 0x20, (uintptr_t)code + 8 };
    const uintptr_t junk[COPIES] = {
        0,
        1,
        0x20,
        UINTPTR_MAX - 15,
        0x8badf00d8badf00d,
        (uintptr_t)code,
        (uintptr_t)decoy,
        (uintptr_t)loop,
    };

    for (size_t i = 0; i < COPIES; i++)
        memcpy(code + i * STUB_BYTES, CODE, sizeof CODE);
    CHECK(mprotect(code, 4096, PROT_READ | PROT_EXEC) == 0);
    loop[0] = (uintptr_t)loop;
    loop[1] = decoy[1];
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < COPIES; i++) {
            call(code + i * STUB_BYTES, junk[i]);
            call(code, junk[i]);
        }
        CHECK(mprotect(loop, 4096, PROT_NONE) == 0);
    }
    CHECK(munmap(code, 4096) == 0);
    landmark();
    return say_ok();
}
