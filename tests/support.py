"""What every end-to-end test needs: run a program under the preload, and read its report."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
LIBRARY = BUILD / "libmtrack.so"
REPORT = BUILD / "mtrack-report"
LAUNCHER = BUILD / "mtrack"
PROGRAMS = BUILD / "tests" / "programs"
JEMALLOC = "libjemalloc.so.2"


def environment(**variables):
    """The tests' own environment, without anything that steers mtrack, plus `variables`."""
    steering = ("MTRACK_", "LD_PRELOAD", "DEBUGINFOD_URLS", "NO_COLOR", "COLUMNS")
    clean = {name: value for name, value in os.environ.items() if not name.startswith(steering)}
    return clean | {name: str(value) for name, value in variables.items()}


def preloaded(folder, allocator="glibc", **variables):
    """An environment that profiles into `folder`."""
    preload = f"{LIBRARY} {JEMALLOC}" if allocator == "jemalloc" else LIBRARY
    return environment(**{"LD_PRELOAD": preload, "MTRACK_DIR": folder, **variables})


def run(*command, env=None, status=0, timeout=120, **options):
    """Runs a command and checks its exit status, unless `status` is None."""
    result = subprocess.run(
        [str(word) for word in command],
        env=environment() if env is None else env,
        capture_output=True,
        text=True,
        errors="surrogateescape",
        timeout=timeout,
        **options,
    )
    assert status in (None, result.returncode), (result.returncode, result.stderr[-4000:])
    return result


def dumps(folder):
    """The dumps in a folder, by name, pid and number."""

    def order(path):
        name, pid, number, _ = path.name.rsplit(".", 3)
        return name, int(pid), int(number)

    return sorted(Path(folder).glob("*.mtrack"), key=order)


def report(*arguments):
    return json.loads(run(REPORT, "--format", "json", *arguments).stdout)


def profile(folder, *command, allocator="glibc", status=0, **variables):
    """Runs a command under the preload and returns the JSON report of all its processes."""
    run(*command, env=preloaded(folder, allocator, **variables), status=status)
    return report(folder)


def total(result, function, key):
    """A figure summed over the sites in one function."""
    return sum(site[key] for site in result["sites"] if site["function"] == function)
