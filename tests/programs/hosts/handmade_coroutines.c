/*
 * A coroutine starts with a made-up return address at the very top of its stack, so unwinding runs
 * on into the neighbouring stack. That one then goes away.
 */
#include <setjmp.h>

#include "tests/programs/hosts/host.h"

enum {
    STACK_BYTES = 65536
};

static jmp_buf scheduler;

/* `finish` directly follows a function, whose unwind information thus seems to apply to it. */
void finish(void);
void switch_to(void *stack_pointer, void (*body)(void));
__asm__(".text\n"
        "switch_to:\n.cfi_startproc\nmov %rdi, %rsp\njmp *%rsi\n.cfi_endproc\n"
        "finish:\nud2");

SITE static void body(void)
{
    HOLD(40);
    longjmp(scheduler, 1);
}

static void run_on(char *stack)
{
    void (**top)(void) = (void (**)(void))(stack + STACK_BYTES);

    top[-1] = finish;
    if (setjmp(scheduler) == 0)
        switch_to(top - 1, body);
}

int main(void)
{
    char *stacks = map_pages((size_t)2 * STACK_BYTES);

    run_on(stacks);
    run_on(stacks);
    CHECK(mprotect(stacks + STACK_BYTES, STACK_BYTES, PROT_NONE) == 0);
    run_on(stacks);
    return say_ok();
}
