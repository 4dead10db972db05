/* Prints what it can learn of its signals as it changes them, and what its children inherit. */
#include <spawn.h>

#include "tests/programs/lifecycle/scenario.h"

static const int CHANGED[] = { SIGHUP, SIGINT, SIGABRT, SIGUSR1, SIGSEGV, SIGPIPE, SIGTERM, 60 };

static void handler(int number)
{
    KEEP(number);
}

static const char *name_of(void (*action)(int))
{
    if (action == SIG_DFL || action == SIG_IGN)
        return action == SIG_DFL ? "default" : "ignored";
    return action == handler ? "handled" : "foreign";
}

static void show(const char *when)
{
    sigset_t blocked;
    stack_t stack;

    CHECK(sigprocmask(SIG_BLOCK, NULL, &blocked) == 0 && sigaltstack(NULL, &stack) == 0);
    printf("%s: stack %zu %d\n", when, stack.ss_size, stack.ss_flags);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction now;

        if (sigaction(number, NULL, &now) != 0)
            continue;
        const unsigned flags = (unsigned)now.sa_flags &
                               (SA_SIGINFO | SA_RESTART | SA_ONSTACK | SA_NODEFER | SA_RESETHAND);
        printf("%s: %d %s flags %x masks %d blocked %d\n", when, number, name_of(now.sa_handler),
               flags, sigismember(&now.sa_mask, SIGALRM), sigismember(&blocked, number));
    }
    fflush(stdout);
}

static void set_all(sighandler_t (*set)(int, sighandler_t), sighandler_t action, const char *when)
{
    for (size_t i = 0; i < COUNT_OF(CHANGED); i++)
        printf("%s: was %s\n", when, name_of(set(CHANGED[i], action)));
    show(when);
}

static void raise_all(const char *when)
{
    for (size_t i = 0; i < COUNT_OF(CHANGED); i++)
        CHECK(raise(CHANGED[i]) == 0);
    show(when);
}

static sighandler_t with_mask(int number, sighandler_t action)
{
    struct sigaction both = { .sa_handler = action, .sa_flags = SA_ONSTACK }, before;

    sigaddset(&both.sa_mask, SIGALRM);
    CHECK(sigaction(number, &both, &before) == 0);
    return before.sa_handler;
}

SITE static void start_children(char *self, char **environment)
{
    char *const spawned[] = { self, "spawned", NULL }, *const vforked[] = { self, "vforked", NULL };
    pid_t child;

    CHECK(posix_spawn(&child, self, NULL, NULL, spawned, environment) == 0 &&
          status_of(child) == 0);
    child = vfork();
    if (child == 0) {
        signal(SIGTERM, SIG_DFL); /* NOLINT(clang-analyzer-unix.Vfork): shells do it */
        execve(self, vforked, environment);
        _exit(1);
    }
    CHECK(status_of(child) == 0 && setenv("SELF", self, 1) == 0);
    CHECK(system("\"$SELF\" system") == 0);
    CHECK(pclose(must_exist(popen("\"$SELF\" popen", "w"))) == 0);
    show("parent");
}

int main(int argc, char **argv)
{
    char *bare[] = { NULL };

    show(argc > 1 ? argv[1] : "start");
    if (argc > 1)
        return 0;
    start_children(argv[0], environ);
    set_all(signal, handler, "signal");
    raise_all("after signal");
    set_all(sysv_signal, handler, "sysv_signal");
    raise_all("after sysv_signal");
    set_all(with_mask, handler, "sigaction");
    start_children(argv[0], environ);
    set_all(signal, SIG_DFL, "restored");
    set_all(signal, SIG_IGN, "ignored");
    raise_all("after ignored");
    start_children(argv[0], environ);
    start_children(argv[0], bare);
    CHECK(execl("/no/such/program", "none", NULL) == -1);
    show("failed exec");
    return execl(argv[0], argv[0], "exec", NULL);
}
