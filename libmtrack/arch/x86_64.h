#ifndef MT_ARCH_X86_64_H
#define MT_ARCH_X86_64_H

#include "libmtrack/base/compiler.h"

#include <sys/ucontext.h>

enum {
    MT_ADDRESS_BITS = 47,
    MT_PAGE_BYTES = 4096, /* the smallest page */
    MT_CACHE_LINE = 64,
    MT_LONGEST_CALL = 7,
    MT_SYS_FORK = 57,
    MT_DWARF_FP = 6,
    MT_DWARF_SP = 7,
    MT_DWARF_PC = 16,
    /* Where a signal trampoline finds the interrupted registers, from its stack pointer. */
    MT_SIGNAL_FP = offsetof(ucontext_t, uc_mcontext.gregs[REG_RBP]),
    MT_SIGNAL_SP = offsetof(ucontext_t, uc_mcontext.gregs[REG_RSP]),
    MT_SIGNAL_PC = offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP]),
    MT_SIGNAL_FRAME_BYTES = 1024, /* a handler runs at least this far below what it interrupts */
};

/* A wrapper's frame record, from which a walk starts. */
struct mt_caller {
    uintptr_t fp;
    uintptr_t pc;
};

/* Only in the function that the program called, which must not return while it is in use. */
#define MT_CALLER ((const struct mt_caller *)__builtin_frame_address(0))

MT_INLINE uintptr_t mt_caller_sp(const struct mt_caller *caller)
{
    return (uintptr_t)(caller + 1);
}

/* Unlike MT_CALLER, it makes the function keep no frame. */
MT_INLINE const void *mt_stack_pointer(void)
{
    const void *sp;

    __asm__("mov %%rsp, %0" : "=r"(sp));
    return sp;
}

/* Where a call leaves its return address. */
MT_INLINE const uintptr_t *mt_return_slot(uintptr_t cfa)
{
    return (const uintptr_t *)cfa - 1;
}

/* The return address of a wrapper that needs no MT_CALLER. It is loaded only where it is used. */
#define MT_RETURNS_TO (*mt_return_slot((uintptr_t)__builtin_dwarf_cfa()))

/* Adds to a counter that only this thread writes, so that other threads can read it whole. */
MT_INLINE void mt_add(uint64_t *counter, uint64_t amount)
{
#ifdef MT_SANITIZED
    MT_STORE(*counter, *counter + amount);
#else
    __asm__("addq %1, %0" : "+m"(*counter) : "er"(amount));
#endif
}

/* The same for a subtraction; returns whether the result is negative. */
MT_INLINE bool mt_subtract_below_zero(int64_t *counter, int64_t amount)
{
#ifdef MT_SANITIZED
    return MT_ADD_SHARED(*counter, -amount) < 0;
#else
    bool negative;

    __asm__("subq %2, %0" : "+m"(*counter), "=@ccs"(negative) : "er"(amount));
    return negative;
#endif
}

/* Compares with a word that another thread may write. Compilers would load it first. */
MT_INLINE bool mt_is_above(int64_t value, const int64_t *limit)
{
#ifdef MT_SANITIZED
    return value > MT_LOAD(*limit);
#else
    bool above;

    __asm__("cmpq %2, %1" : "=@ccg"(above) : "r"(value), "m"(*limit));
    return above;
#endif
}

/* A stack word, and what it should hold. */
struct mt_check {
    const uintptr_t *slot;
    uintptr_t value;
};

/*
 * Tests checks in order until one fails, and returns that one. It reads no slot beyond it.
 * Three operations for each, which compilers do not manage.
 */
MT_INLINE struct mt_check mt_arch_first_difference(const struct mt_check *checks)
{
    const uintptr_t *slot;
    uintptr_t value;

    __asm__ volatile(
        "1:\n"
        ".irp at, 0, 16, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 240\n"
        "    mov \\at(%0), %1\n"
        "    mov \\at + 8(%0), %2\n"
        "    cmp %2, (%1)\n"
        "    jne 2f\n"
        ".endr\n"
        "    add $256, %0\n"
        "    jmp 1b\n"
        "2:"
        : "+r"(checks), "=&r"(slot), "=&r"(value)
        :
        : "cc", "memory");
    return (struct mt_check){ slot, value };
}

/* Returns a negative errno value on failure. Leaves errno alone, and is no cancellation point. */
MT_INLINE int64_t mt_arch_syscall(int64_t number, const int64_t arguments[6])
{
    register int64_t r10 __asm__("r10") = arguments[3];
    register int64_t r8 __asm__("r8") = arguments[4];
    register int64_t r9 __asm__("r9") = arguments[5];

    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(r10), "r"(r8),
                       "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

MT_INLINE void *mt_arch_resolve_ifunc(uintptr_t resolver)
{
    return ((void *(*)(void))resolver)();
}

/* Whether the MT_LONGEST_CALL bytes before `pc` may end in a call instruction. */
bool mt_arch_follows_call(const uint8_t *pc);

/* Calls work(argument) on the stack that ends at `top`, a multiple of 16. */
void mt_arch_call_on(void *argument, void (*work)(void *), void *top);

/* Exports `name`, which jumps to the address that `choose()` returns and leaves no frame behind. */
#define MT_ARCH_TRAMPOLINE(name, choose)                                                           \
    __asm__(".pushsection .text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n"       \
            ".cfi_startproc\nendbr64\npush %rax\n.cfi_adjust_cfa_offset 8\ncall " #choose "\n"     \
            "pop %rcx\n.cfi_adjust_cfa_offset -8\njmp *%rax\n.cfi_endproc\n"                       \
            ".size " #name ", . - " #name "\n.popsection")

#endif
