"""Helpers for tests that watch a process while it runs."""

import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from support import PROGRAMS, dumps, report

LIFECYCLE = PROGRAMS / "lifecycle"
LANDMARK = 1234567


def only_dumps(folder):
    """The dumps in a folder, which must hold nothing else: no partial or temporary file."""
    found = dumps(folder)
    assert sorted(Path(folder).glob("*")) == sorted(found)
    return found


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.002)


def trigger_of(dump):
    (process,) = report(dump)["processes"]
    return process["trigger"]


@contextmanager
def started(*command, **options):
    """A running process with pipes for its streams. It does not outlive the block."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([str(word) for word in command], text=True, **pipes | options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def waiting(how, **options):
    """The program `waiting`, once it is ready."""
    with started(LIFECYCLE / "waiting", how, **options) as process:
        assert process.stdout.readline() == "ok\n"
        yield process


def release(process):
    """Lets `waiting` finish, which it must do quietly."""
    assert process.communicate("x", timeout=30) == ("ok\n", "")
    assert process.returncode == 0
