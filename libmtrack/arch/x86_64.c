#include "libmtrack/arch/arch.h"

/* The length of "ff /2", an indirect call, from its ModRM byte and the one after. */
static uint32_t indirect_call_bytes(const uint8_t *operand)
{
    const uint32_t mode = operand[0] >> 6;
    const bool indexed = mode != 3 && (operand[0] & 7) == 4;
    const bool absolute = mode == 0 && (operand[indexed] & 7) == 5;

    return 2U + indexed + (mode == 1 ? 1 : mode == 2 || absolute ? 4 : 0);
}

bool mt_arch_follows_call(const uint8_t *pc)
{
    for (uint32_t bytes = 2; bytes <= MT_LONGEST_CALL; bytes++) {
        const uint8_t *start = pc - bytes;

        if (start[0] == 0xff && (start[1] >> 3 & 7) == 2 && (bytes > 2 || start[1] != 0x14) &&
            indirect_call_bytes(start + 1) == bytes)
            return true;
    }
    return pc[-5] == 0xe8;
}

__asm__(".pushsection .text\n"
        ".globl mt_arch_call_on\n"
        ".hidden mt_arch_call_on\n"
        ".type mt_arch_call_on, @function\n"
        "mt_arch_call_on:\n"
        "    .cfi_startproc\n"
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    mov %rdx, %rsp\n"
        "    call *%rsi\n"
        "    leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size mt_arch_call_on, . - mt_arch_call_on\n"
        ".popsection");
