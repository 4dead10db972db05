"""Dumps on request, and signals as the program sees them."""

import signal

import pytest
from lifecycle.processes import (
    LANDMARK,
    LIFECYCLE,
    only_dumps,
    release,
    trigger_of,
    wait_until,
    waiting,
)
from support import dumps, environment, preloaded, report, run, total


def request(process, folder, number=signal.SIGUSR1):
    before = len(dumps(folder))
    process.send_signal(number)
    wait_until(lambda: len(dumps(folder)) > before)


@pytest.mark.parametrize("how", ["read", "malloc"])
def test_request_is_served_at_once_and_the_program_goes_on(tmp_path, allocator, how):
    with waiting(how, env=preloaded(tmp_path, allocator)) as process:
        for _ in range(100):
            request(process, tmp_path)
        release(process)
    found = only_dumps(tmp_path)
    assert found == [tmp_path / f"waiting.{process.pid}.{n}.mtrack" for n in range(101)]
    assert [trigger_of(dump) for dump in found[-2:]] == ["signal", "exit"]
    assert total(report(found[0]), "landmark", "live_bytes") == LANDMARK
    assert len(report(*found)["processes"]) == 1


def test_own_handler_gets_every_signal_and_the_program_is_dumped(tmp_path):
    with waiting("handle", env=preloaded(tmp_path)) as process:
        for _ in range(20):
            request(process, tmp_path)
            assert process.stdout.readline() == "ok\n"
        release(process)
    assert len(only_dumps(tmp_path)) == 21


def test_signal_from_the_same_executable_is_no_request(tmp_path):
    script = "trap 'echo got it' USR1; (kill -USR1 $$; sleep 0.1; true); true"
    assert run("bash", "-c", script, env=preloaded(tmp_path)).stdout == "got it\n"
    assert "signal" not in [trigger_of(dump) for dump in only_dumps(tmp_path)]


def test_another_dump_signal_leaves_sigusr1_alone(tmp_path):
    with waiting("read", env=preloaded(tmp_path, MTRACK_SIGNAL="USR2")) as process:
        request(process, tmp_path, signal.SIGUSR2)
        process.send_signal(signal.SIGUSR1)
        assert process.wait(30) == -signal.SIGUSR1


def test_no_dump_signal(tmp_path):
    with waiting("read", env=preloaded(tmp_path, MTRACK_SIGNAL="none")) as process:
        process.send_signal(signal.SIGUSR1)
        assert process.wait(30) == -signal.SIGUSR1


@pytest.mark.parametrize("inherited", [signal.SIG_DFL, signal.SIG_IGN], ids=["default", "ignored"])
def test_program_and_children_see_their_own_dispositions(tmp_path, inherited):
    def inherit():
        for name in ("HUP", "INT", "PIPE", "TERM", "USR1"):
            signal.signal(signal.Signals[f"SIG{name}"], inherited)

    native, ours = (
        run(LIFECYCLE / "dispositions", env=env, preexec_fn=inherit).stdout.splitlines()
        for env in (environment(), preloaded(tmp_path))
    )
    assert [pair for pair in zip(native, ours, strict=True) if pair[0] != pair[1]] == []
    assert "exec: 10 ignored flags 0 masks 0 blocked 0" in ours


def test_interval(tmp_path):
    run(LIFECYCLE / "repeat", "milliseconds", 2300, env=preloaded(tmp_path, MTRACK_INTERVAL=1))
    *periodic, last = (trigger_of(dump) for dump in only_dumps(tmp_path))
    assert last == "exit" and set(periodic) == {"interval"} and len(periodic) >= 2
