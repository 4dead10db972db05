"""mtrack run"""

import os
import pty
import shutil
import signal

import pytest
from lifecycle.processes import wait_until
from support import JEMALLOC, LAUNCHER, LIBRARY, PROGRAMS
from support import dumps, environment, report, run, total
from waiter import WAITER, finish, state

STATIC = PROGRAMS / "launcher" / "static"


def launch(folder, *words, **options):
    return run(LAUNCHER, "run", "--dir", folder, *words, **{"input": "", **options})


@pytest.fixture
def launched(start, tmp_path):
    return lambda *mode, **options: start(
        LAUNCHER, "run", "-d", tmp_path, WAITER, *mode, env=environment(), **options
    )


def test_the_summary_goes_to_stderr_and_the_dump_to_the_current_folder(tmp_path):
    result = run(LAUNCHER, "run", "--", WAITER, cwd=tmp_path, input="")
    (dump,) = dumps(tmp_path)
    assert dump.name == f"waiter.{int(result.stdout)}.0.mtrack"
    assert "hold" in result.stderr and str(dump) in result.stderr
    assert total(report(dump), "hold", "live_bytes") == 12345


def test_stdio_and_the_exit_status_are_the_programs(tmp_path):
    script = "cat; echo complaint >&2; exit 42"
    result = launch(tmp_path, "-q", "sh", "-c", script, input="text\n", status=42)
    assert (result.stdout, result.stderr) == ("text\n", "complaint\n")


def test_closing_stdout_is_seen_while_the_program_runs(start, tmp_path):
    script = "echo $$; exec >&-; read line; true"
    process = start(LAUNCHER, "run", "-d", tmp_path, "sh", "-c", script, env=environment())
    assert process.stdout.read() == ""
    assert process.poll() is None
    finish(process)


def test_the_summary_leaves_out_older_and_concurrent_runs(tmp_path, launched):
    launch(tmp_path, "cat")
    (tmp_path / "junk.1.0.mtrack").write_text("not a dump")
    process = launched()
    launch(tmp_path, "sort")
    (tmp_path / "junk.2.0.mtrack").write_text("not a dump")
    _, summary = finish(process)
    assert f"wrote {tmp_path}/waiter." in summary
    assert "junk" not in summary


def test_children_are_in_the_summary(tmp_path):
    result = launch(tmp_path / "new" / "folder", "sh", "-c", f"cd /; {WAITER} & {WAITER}; wait")
    assert total(report(tmp_path / "new" / "folder"), "hold", "allocs") == 2
    assert f"wrote {len(dumps(tmp_path / 'new' / 'folder'))} dumps" in result.stderr


def test_options_become_variables(tmp_path):
    options = (
        "--sample 4K --no-copies --depth=9 --categories a=b* --wrappers w --interval 5"
        " --signal USR2 --tick-ms 7 --timing --max-memory 8M"
    )
    lines = launch(tmp_path, *options.split(), "env").stdout.splitlines()
    expected = (
        f"DIR={tmp_path} SAMPLE=4K COPIES=0 DEPTH=9 CATEGORIES=a=b* WRAPPERS=w INTERVAL=5"
        " SIGNAL=USR2 TICK_MS=7 TIMING=1 MAX_MEMORY=8M"
    )
    assert {"MTRACK_" + setting for setting in expected.split()} <= set(lines)


@pytest.mark.parametrize("given", [JEMALLOC, f" {JEMALLOC}:{LIBRARY} "])
def test_mtrack_goes_once_in_front_of_an_existing_preload(tmp_path, given):
    env = environment(LD_PRELOAD=given, MTRACK_DIR=tmp_path)
    result = run(LAUNCHER, "run", "printenv", "LD_PRELOAD", env=env)
    assert result.stdout.replace(":", " ").split() == [str(LIBRARY), JEMALLOC]
    assert "mtrack-report" not in [path.name.split(".")[0] for path in dumps(tmp_path)]


def test_ignored_and_blocked_signals_are_inherited(tmp_path):
    def arrange():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])

    command = ["grep", "-E", "Sig(Ign|Blk)", "/proc/self/status"]
    native = run(*command, preexec_fn=arrange).stdout
    assert launch(tmp_path, *command, preexec_fn=arrange).stdout == native


def test_signals_reach_the_program(launched):
    process = launched("handle")
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1):
        process.send_signal(number)
        assert int(process.stdout.readline()) == number
    assert finish(process)[0] == ""


def test_death_by_a_signal_is_passed_on_after_the_summary(launched):
    process = launched()
    process.terminate()
    assert process.wait(60) == -signal.SIGTERM
    assert "hold" in process.stderr.read()


def test_an_inherited_alarm_reaches_the_program(tmp_path):
    def set_alarm():
        signal.setitimer(signal.ITIMER_REAL, 0.2)

    launch(tmp_path, "sleep", "60", preexec_fn=set_alarm, status=-signal.SIGALRM)


def test_killing_the_launcher_kills_the_program(launched):
    process = launched()
    process.kill()
    wait_until(lambda: state(process.program_pid) == "Z")


def test_a_killed_program_is_said_to_have_left_no_dump(launched):
    process = launched()
    os.kill(process.program_pid, signal.SIGKILL)
    assert process.wait(60) == -signal.SIGKILL
    assert "left no dump: it died of signal 9" in process.stderr.read()


def test_both_stop_and_continue_together(launched):
    process = launched(preexec_fn=os.setpgrp)
    process.send_signal(signal.SIGTSTP)
    wait_until(lambda: state(process.pid) == state(process.program_pid) == "T")
    process.send_signal(signal.SIGCONT)
    finish(process)


def test_control_c_arrives_once(launched):
    terminal, other_end = pty.openpty()

    def take_terminal():
        os.setsid()
        os.close(os.open(os.ttyname(other_end), os.O_RDWR))

    process = launched("handle", preexec_fn=take_terminal)
    # Stopped, the launcher cannot pass on its own copy so soon that the two merge.
    process.send_signal(signal.SIGSTOP)
    wait_until(lambda: state(process.pid) == "T")
    os.write(terminal, b"\x03")
    assert int(process.stdout.readline()) == signal.SIGINT
    process.send_signal(signal.SIGCONT)
    process.terminate()
    assert int(process.stdout.readline()) == signal.SIGTERM
    assert finish(process)[0] == ""
    os.close(terminal)
    os.close(other_end)


def test_a_static_program_is_named_and_still_runs(tmp_path):
    script = tmp_path / "script"
    script.write_text(f"#! {STATIC} argument\n")
    script.chmod(0o755)
    for command in (STATIC, "static", script):
        result = launch(tmp_path, command, status=7, env=environment(PATH=f"/bin:{STATIC.parent}"))
        assert result.stderr == f"mtrack: {command} cannot be profiled: it is statically linked\n"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_setuid_program_is_named(tmp_path):
    if os.statvfs(tmp_path).f_flag & os.ST_NOSUID:
        pytest.skip("setuid has no effect in the temporary folder")
    program = shutil.copy("/bin/true", tmp_path)
    os.chown(program, 65534, -1)
    os.chmod(program, 0o4755)
    assert "cannot be profiled: it is setuid" in launch(tmp_path, program).stderr


@pytest.mark.parametrize("option", ["--", "--quiet"])
def test_a_built_in_malloc_is_named_once(tmp_path, option):
    result = launch(tmp_path, option, PROGRAMS / "launcher" / "built_in_malloc")
    assert " ".join(result.stderr.split()).count("own built-in malloc") == 1


@pytest.mark.parametrize(
    "words, status, message",
    [
        (["run", "no-such-program"], 127, "cannot run no-such-program: No such file"),
        (["run", "/etc/passwd"], 126, "cannot run /etc/passwd: Permission denied"),
        (["run", "--dir", "/dev/null/x", "echo"], 2, "cannot create /dev/null/x"),
        (["run", "--dir", "/etc/passwd", "echo"], 2, "cannot write dumps to /etc/passwd"),
        (["run", "--bogus", "echo"], 2, "unknown option --bogus"),
        (["run", "-xq", "echo"], 2, "unknown option -x"),
        (["run", "--depth"], 2, "--depth needs a value"),
        (["run", "--"], 2, "run needs a command"),
        (["./app"], 2, "./app is neither run nor dump"),
        ([], 2, "Usage:"),
    ],
)
def test_bad_usage_names_the_cause(tmp_path, words, status, message):
    result = run(LAUNCHER, *words, status=status, cwd=tmp_path)
    assert message in result.stderr and result.stdout == ""


def test_help_fits_a_terminal_and_has_examples():
    text = run(LAUNCHER, "--help").stdout
    assert "Examples:" in text and max(map(len, text.splitlines())) <= 80
    assert run(LAUNCHER, "run", "--help").stdout == run(LAUNCHER, "dump", "-h").stdout == text
    assert run(LAUNCHER, "--version").stdout.startswith("mtrack 0.")
