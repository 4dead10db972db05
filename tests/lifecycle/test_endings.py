"""However a process ends, it ends as it does natively and leaves its profile."""

import signal
from signal import SIGABRT, SIGKILL, SIGPIPE, SIGSEGV, SIGTERM

import pytest
from lifecycle.processes import LANDMARK, LIFECYCLE, only_dumps, waiting
from support import JEMALLOC, REPORT, environment, preloaded, report, run, total

# The exit status, and the bytes that no handler or destructor frees.
EXITS = {
    "return": (3, 0),
    "exit": (3, 0),
    "errx": (3, 0),
    "pthread_exit": (0, 0),
    "quick_exit": (3, 20),
    "_exit": (3, 120),
    "_Exit": (3, 120),
    "exit_in_handler": (SIGTERM, 120),
}
EXECS = "execl execle execlp execv execve execvp execvpe fexecve execveat".split()
DEATHS = {
    "null_pointer": SIGSEGV,
    "bad_copy": SIGSEGV,
    "stack_overflow": SIGSEGV,
    "stack_overflow_allocating": SIGSEGV,
    "stack_overflow_in_thread": SIGSEGV,
    "stack_overflow_in_idle_thread": SIGSEGV,
    "stack_overflow_in_c11_thread": SIGSEGV,
    "reset_and_fault_again": SIGSEGV,
    "fault_ignored": SIGSEGV,
    "broken_pipe": SIGPIPE,
    "abort": SIGABRT,
    "assert": SIGABRT,
    "abort_handled": SIGABRT,
    "abort_ignored": SIGABRT,
    "reset_and_raise": SIGTERM,
    "restore_and_raise": SIGTERM,
}


def end(folder, how, status, allocator="glibc"):
    alone = environment(LD_PRELOAD=JEMALLOC if allocator == "jemalloc" else "")
    native = run(LIFECYCLE / "endings", how, env=alone, status=status)
    ours = run(LIFECYCLE / "endings", how, env=preloaded(folder, allocator), status=status)
    assert (ours.stdout, ours.stderr) == (native.stdout, native.stderr)


def assert_final_dump(folder, trigger, status):
    result = report(*only_dumps(folder))
    assert len(only_dumps(folder)) == 1
    (process,) = result["processes"]
    assert (process["trigger"], process["status"]) == (trigger, status)
    assert total(result, "landmark", "live_bytes") == LANDMARK
    return result


@pytest.mark.parametrize("how", EXITS)
def test_exit_dump_comes_after_the_handlers(tmp_path, allocator, how):
    status, left = EXITS[how]
    end(tmp_path, how, status, allocator)
    result = assert_final_dump(tmp_path, "exit", status)
    assert total(result, "until_exit", "live_bytes") == left


@pytest.mark.parametrize("how", EXECS)
def test_exec_leaves_a_dump_of_each_image(tmp_path, how):
    end(tmp_path, how, 0)
    result = report(tmp_path)
    assert len(only_dumps(tmp_path)) == 2
    assert sorted(each["trigger"] for each in result["processes"]) == ["exec", "exit"]
    assert total(result, "landmark", "live_bytes") == LANDMARK


def test_failed_exec_leaves_no_dump(tmp_path):
    end(tmp_path, "failed_exec", -SIGKILL)
    assert only_dumps(tmp_path) == []


@pytest.mark.parametrize("how", DEATHS)
def test_death_by_its_own_doing(tmp_path, allocator, how):
    end(tmp_path, how, -DEATHS[how], allocator)
    assert_final_dump(tmp_path, "death", DEATHS[how])


def test_no_thread_outruns_a_fatal_signal(tmp_path):
    for attempt in range(40):
        end(tmp_path / str(attempt), "kill_then_exit", -SIGTERM)


def test_abort_inside_the_allocator(tmp_path):
    end(tmp_path, "double_free", -SIGABRT)
    assert_final_dump(tmp_path, "death", SIGABRT)


@pytest.mark.parametrize("how", ["read", "malloc"])
@pytest.mark.parametrize("name", ["INT", "TERM", "HUP", "PIPE", "ABRT", "SEGV"])
def test_death_by_a_signal_from_outside(tmp_path, name, how):
    number, folder = signal.Signals[f"SIG{name}"], tmp_path / "dumps"

    def restore():  # the tests may run under nohup, or in the background
        signal.signal(number, signal.SIG_DFL)

    with waiting(how, env=preloaded(folder), cwd=tmp_path, preexec_fn=restore) as process:
        process.send_signal(number)
        assert process.wait(30) == -number
    assert_final_dump(folder, "death", number)


def test_both_sides_of_daemon_leave_a_dump(tmp_path):
    end(tmp_path, "daemon", 0)  # returns when the daemon has closed its output
    result = report(tmp_path)
    assert len(only_dumps(tmp_path)) == 2
    assert total(result, "landmark", "live_bytes") == LANDMARK
    assert total(result, "main", "live_bytes") == 4242


def grow(folder, what, mebibytes, ending):
    status = -SIGKILL if ending == "kill" else 0
    run(LIFECYCLE / "growth", what, mebibytes, ending, env=preloaded(folder), status=status)
    return only_dumps(folder)


@pytest.mark.parametrize("mebibytes", [65, 79, 99, 124, 300, 1000])
@pytest.mark.parametrize("what", ["heap", "realloc", "threads", "mapped"])
def test_killed_process_explains_most_of_its_peak(tmp_path, what, mebibytes):
    (checkpoint,) = grow(tmp_path, what, mebibytes, "kill")
    result = report(checkpoint)
    held = result["totals"]["mapped_bytes" if what == "mapped" else "live_bytes"]
    assert 0.8 <= held / (mebibytes << 20) <= 1.001
    assert result["processes"][0]["trigger"] == "checkpoint"


def test_report_says_that_it_shows_a_checkpoint(tmp_path_factory):
    folder = tmp_path_factory.mktemp("killed")
    grow(folder, "heap", 100, "kill")
    assert "checkpoint" in run(REPORT, folder).stdout.lower()


@pytest.mark.parametrize("what", ["heap", "mapped"])
def test_small_process_writes_no_checkpoint(tmp_path, what):
    assert grow(tmp_path, what, 60, "kill") == []


@pytest.mark.parametrize("what", ["heap", "mapped"])
def test_final_dump_removes_the_checkpoint(tmp_path, what):
    (dump,) = grow(tmp_path, what, 300, "exit")
    assert report(dump)["processes"][0]["trigger"] == "exit"
