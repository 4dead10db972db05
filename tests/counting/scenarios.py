"""Runs the scenarios of tests/programs/counting/, and picks figures out of their reports."""

import tempfile
from pathlib import Path

from support import PROGRAMS, preloaded, report, run

COUNTING = PROGRAMS / "counting"

# A small size takes the wrappers' quick path once its stack is known; a large one never does.
SMALL, LARGE = 64, 4096


def play(tmp_path, program, *arguments, allocator="glibc", **variables):
    """The report with stacks, plus the run's `folder`, `stdout` and `stderr`."""
    folder = Path(tempfile.mkdtemp(dir=tmp_path))
    ran = run(COUNTING / program, *arguments, env=preloaded(folder, allocator, **variables))
    extras = {"folder": folder, "stdout": ran.stdout, "stderr": ran.stderr}
    return report("--stacks", folder) | extras


def sites(result, function):
    return [site for site in result["sites"] if site["function"] == function]


def figures(result, function, keys):
    """Each of the space-separated keys, summed over the sites in a function."""
    return [sum(site[key] for site in sites(result, function)) for key in keys.split()]


def pick(row, keys):
    return [row[key] for key in keys.split()]


def by_name(rows):
    return {row["name"]: row for row in rows}


def gaps(result):
    return {kind: count for kind, count in result["gaps"].items() if count}
