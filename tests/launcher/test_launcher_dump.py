"""mtrack dump"""

import os
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from lifecycle.processes import wait_until
from support import LAUNCHER, dumps, environment, preloaded, report, run, total
from waiter import WAITER, finish, state

OWN_NAMESPACES = ["unshare", "--map-root-user", "--net"]


@pytest.fixture
def waiter(start, tmp_path):
    return lambda *mode, **variables: start(WAITER, *mode, env=preloaded(tmp_path, **variables))


@pytest.fixture
def namespaces():
    if run(*OWN_NAMESPACES, "true", status=None).returncode:
        pytest.skip("this user may not create namespaces")


def dump(pid):
    path = run(LAUNCHER, "dump", pid).stdout.removesuffix("\n")
    result = report(path)
    assert result["processes"][0]["trigger"] == "signal"
    assert total(result, "hold", "live_bytes") == 12345
    return Path(path)


def refusal(*words):
    result = run(LAUNCHER, "dump", *words, status=1)
    assert result.stdout == ""
    return result.stderr


def stop(process):
    process.send_signal(signal.SIGSTOP)
    wait_until(lambda: state(process.pid) == "T")


def ask_in_background(process):
    """Returns once the request is pending in the stopped `process`."""
    asker = subprocess.Popen(
        [LAUNCHER, "dump", "-t", "60", str(process.pid)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    wait_until(lambda: "ShdPnd:\t08" in Path(f"/proc/{process.pid}/status").read_text())
    return asker


def test_each_request_prints_its_own_dump_and_the_handler_sees_none(waiter, tmp_path):
    process = waiter("handle")
    assert [dump(process.pid), dump(process.pid)] == dumps(tmp_path)
    assert finish(process) == ("", "")


def test_it_works_without_a_dump_signal(waiter):
    assert dump(waiter(MTRACK_SIGNAL="none").pid).exists()


def test_it_works_after_the_first_thread_has_ended(waiter):
    process = waiter("thread")
    for thread in os.listdir(f"/proc/{process.pid}/task"):
        assert f".{process.pid}." in dump(thread).name


def test_the_launchers_pid_stands_for_its_program(start, tmp_path):
    process = start(LAUNCHER, "run", "-d", tmp_path, WAITER, env=environment())
    assert dump(process.pid).name == f"waiter.{process.program_pid}.0.mtrack"


def test_a_program_that_was_started_this_instant_is_waited_for(tmp_path):
    script = '"$0" run -q sleep 60 & "$0" dump $!; kill $!'
    assert run("sh", "-c", script, LAUNCHER, cwd=tmp_path).stdout.startswith(f"{tmp_path}/sleep.")


def test_another_network_namespace_is_joined(namespaces, start, tmp_path):
    process = start(*OWN_NAMESPACES, LAUNCHER, "run", "-d", tmp_path, WAITER, env=environment())
    assert dump(process.program_pid).parent == tmp_path


def test_a_dump_in_a_private_mount_is_named_through_proc(namespaces, start, tmp_path):
    script = f"mount -t tmpfs none {tmp_path} && exec {LAUNCHER} run -d {tmp_path} {WAITER}"
    process = start(*OWN_NAMESPACES, "--mount", "sh", "-c", script, env=environment())
    assert str(dump(process.pid).parent) == f"/proc/{process.program_pid}/root{tmp_path}"


def test_a_process_without_mtrack_is_refused_and_lives(start):
    process = start(WAITER, env=environment())
    assert "does not run under mtrack" in refusal(process.pid)
    finish(process)


def test_a_process_that_would_die_of_the_request_is_refused_and_lives(waiter):
    process = waiter("uncatch")
    assert "does not catch signal 60" in refusal(process.pid)
    finish(process)


def test_a_blocked_signal_is_the_reason_for_a_timeout(waiter):
    process = waiter("block")
    assert "blocked in all its threads" in refusal("--timeout", "0.1", process.pid)
    finish(process)


def test_a_stopped_process_times_out_and_dumps_later(waiter, tmp_path):
    process = waiter()
    stop(process)
    assert "did not answer in 0.1 s: it is stopped" in refusal("-t", "0.1", process.pid)
    process.send_signal(signal.SIGCONT)
    finish(process)
    assert len(dumps(tmp_path)) == 2


def test_the_reason_for_a_failed_dump_is_passed_on(start, tmp_path):
    folder = tmp_path / "folder"
    folder.mkdir()
    process = start(WAITER, env=preloaded(folder))
    folder.rmdir()
    folder.touch()
    assert f"process {process.pid} wrote no dump: " in refusal(process.pid)


def test_the_end_of_the_process_ends_the_wait(waiter):
    process = waiter()
    stop(process)
    asker = ask_in_background(process)
    process.kill()
    assert "ended before it answered" in asker.communicate(timeout=30)[1]
    assert "has ended" in refusal(process.pid)
    process.wait()
    assert "there is no process" in refusal(process.pid)


def test_an_answer_from_another_process_is_ignored(waiter, tmp_path):
    process = waiter()
    stop(process)
    asker = ask_in_background(process)
    held = {os.readlink(path) for path in Path(f"/proc/{asker.pid}/fd").glob("[34]")}
    sockets = [line.split() for line in Path("/proc/net/unix").read_text().splitlines()]
    (name,) = [fields[7] for fields in sockets if f"socket:[{fields[6]}]" in held]
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as stranger:
        stranger.sendto(b"/not/the/dump", "\0" + name[1:])
    process.send_signal(signal.SIGCONT)
    assert asker.communicate(timeout=30)[0] == f"{dumps(tmp_path)[0]}\n"


@pytest.mark.parametrize(
    "words, message",
    [
        ([], "needs one process id"),
        (["0"], "'0' is not a process id"),
        (["--", "-1"], "'-1' is not a process id"),
        (["4294967297"], "is not a process id"),
        (["app"], "'app' is not a process id"),
        (["--timeout", "nan", "99999999"], "--timeout takes seconds"),
    ],
)
def test_bad_usage_names_the_cause(words, message):
    assert message in run(LAUNCHER, "dump", *words, status=2).stderr
