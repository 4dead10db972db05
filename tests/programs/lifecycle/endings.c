/* endings HOW: holds the landmark, and a block that its exit handlers free, and ends. */
#include <assert.h>
#include <err.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <threads.h>

#include "tests/programs/lifecycle/scenario.h"

static void *tidied[2];
static int *volatile nowhere;

SITE static void until_exit(void)
{
    tidied[0] = HOLD(100);
    tidied[1] = HOLD(20);
}

static void exit_handler(void)
{
    free(tidied[0]);
}

__attribute__((destructor)) static void destructor(void)
{
    free(tidied[1]);
}

SITE static void *overflow(void *above)
{
    char frame[200];

    KEEP(above);
    KEEP(overflow(frame));
    return NULL;
}

SITE static void *overflow_allocating(void *above)
{
    char frame[1000];

    free(memcpy(HOLD(8), &above, 8));
    KEEP(overflow_allocating(frame));
    return NULL;
}

/* Natively this kill never returns, though it is the main thread that gets the signal. */
static int overflow_c11(void *unused)
{
    return overflow(unused) != NULL;
}

static void *kill_then_exit(void *unused)
{
    kill(getpid(), SIGTERM);
    _exit(0);
    return unused;
}

static void announce(int number)
{
    KEEP(number);
    say_ok();
}

static void raise_again(int number)
{
    say_ok();
    raise(number);
}

static void restore_and_raise(int number)
{
    signal(number, SIG_DFL);
    raise_again(number);
}

static void handle(int number, void (*handler)(int), unsigned flags)
{
    const struct sigaction action = { .sa_handler = handler, .sa_flags = (int)flags };

    CHECK(sigaction(number, &action, NULL) == 0);
}

static void exit_somehow(char **argv)
{
    if (ASKED("exit"))
        exit(3);
    if (ASKED("_exit"))
        _exit(3);
    if (ASKED("_Exit"))
        _Exit(3);
    if (ASKED("quick_exit"))
        quick_exit(3);
    if (ASKED("errx"))
        errx(3, "giving up");
    if (ASKED("pthread_exit"))
        pthread_exit(NULL);
    if (ASKED("exit_in_handler")) {
        handle(SIGTERM, _exit, 0);
        raise(SIGTERM);
    }
}

static void exec_somehow(char **argv)
{
    char *const words[] = { "echo", "a", "b c", NULL };

    if (ASKED("execl"))
        execl("/bin/echo", "echo", "a", "b c", NULL);
    if (ASKED("execle"))
        execle("/bin/echo", "echo", "a", "b c", NULL, environ);
    if (ASKED("execlp"))
        execlp("echo", "echo", "a", "b c", NULL);
    if (ASKED("execv"))
        execv("/bin/echo", words);
    if (ASKED("execve"))
        execve("/bin/echo", words, environ);
    if (ASKED("execvp"))
        execvp("echo", words);
    if (ASKED("execvpe"))
        execvpe("echo", words, environ);
    if (ASKED("fexecve"))
        fexecve(open("/bin/echo", O_RDONLY), words, environ);
    if (ASKED("execveat"))
        execveat(AT_FDCWD, "/bin/echo", words, environ, 0);
    if (ASKED("failed_exec")) {
        CHECK(execv("/no/such/program", words) == -1 && errno == ENOENT);
        CHECK(execv("/dev/null", words) == -1 && errno == EACCES);
        raise(SIGKILL);
    }
}

static void die_somehow(char **argv)
{
    int ends[2];

    if (ASKED("null_pointer"))
        *nowhere = 1;
    if (ASKED("bad_copy"))
        memcpy(nowhere, argv, 8);
    if (ASKED("stack_overflow"))
        overflow(NULL);
    if (ASKED("stack_overflow_allocating"))
        overflow_allocating(NULL);
    if (ASKED("stack_overflow_in_thread"))
        join_thread(start_thread(overflow_allocating, NULL));
    if (ASKED("stack_overflow_in_idle_thread"))
        join_thread(start_thread(overflow, NULL));
    if (ASKED("stack_overflow_in_c11_thread")) {
        thrd_t thread;

        CHECK(thrd_create(&thread, overflow_c11, NULL) == thrd_success);
        thrd_join(thread, NULL);
    }
    if (ASKED("kill_then_exit"))
        join_thread(start_thread(kill_then_exit, NULL));
    if (ASKED("broken_pipe"))
        CHECK(pipe(ends) == 0 && close(ends[0]) == 0 && write(ends[1], "x", 1) == 1);
    if (ASKED("double_free")) {
        void *volatile block = HOLD(5000);

        HOLD(5000);
        free(block);
        free(block);
    }
    if (ASKED("abort"))
        abort();
    assert(!ASKED("assert"));
}

static void die_after_handler(char **argv)
{
    if (ASKED("abort_handled") || ASKED("abort_ignored")) {
        handle(SIGABRT, ASKED("abort_handled") ? announce : SIG_IGN, 0);
        abort();
    }
    if (ASKED("reset_and_raise") || ASKED("restore_and_raise")) {
        if (ASKED("reset_and_raise"))
            handle(SIGTERM, raise_again, SA_RESETHAND);
        else
            handle(SIGTERM, restore_and_raise, 0);
        raise(SIGTERM);
    }
    if (ASKED("reset_and_fault_again") || ASKED("fault_ignored")) {
        handle(SIGSEGV, ASKED("fault_ignored") ? SIG_IGN : announce, SA_RESETHAND);
        *nowhere = 1;
    }
}

int main(int argc, char **argv)
{
    CHECK(argc == 2 && setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 }) == 0);
    CHECK(atexit(exit_handler) == 0 && at_quick_exit(exit_handler) == 0);
    landmark();
    until_exit();
    exit_somehow(argv);
    exec_somehow(argv);
    die_somehow(argv);
    die_after_handler(argv);
    if (ASKED("daemon")) {
        CHECK(daemon(0, 1) == 0);
        HOLD(4242);
    }
    return 3;
}
