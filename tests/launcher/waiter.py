"""The program that the launcher is tried on, and how to watch it."""

from pathlib import Path

from support import PROGRAMS

WAITER = PROGRAMS / "launcher" / "waiter"


def state(pid):
    """The letter that ps shows. A process that is gone counts as a zombie."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def finish(process):
    """Lets the waiter end, checks that it ends well, and returns the rest of its output."""
    output, errors = process.communicate(timeout=60)
    assert process.returncode == 0, errors
    return output, errors
