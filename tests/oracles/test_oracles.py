"""Counters that share no code with mtrack arrive at the same figures."""

import json
import re

import pytest
from hosts.real_programs import SETTINGS, SINGLE
from oracles.stacks import assert_stacks_agree
from support import PROGRAMS, ROOT, environment, preloaded, profile, report, run, total

KEYS = ("allocs", "frees", "alloc_bytes", "live_bytes", "live_blocks")
SUMMARY = re.compile(
    r"in use at exit: (?P<live_bytes>\S+) bytes in (?P<live_blocks>\S+) blocks\s.*"
    r"total heap usage: (?P<allocs>\S+) allocs, (?P<frees>\S+) frees, (?P<alloc_bytes>\S+) bytes"
)
# Otherwise memcheck makes the runtimes free what they never free natively.
MEMCHECK = "valgrind --undef-value-errors=no --run-libc-freeres=no --run-cxx-freeres=no".split()
REAL = SINGLE | {"c++": [PROGRAMS / "oracles" / "containers"]}


def memcheck(*command, env):
    summary = SUMMARY.search(run(*MEMCHECK, *command, env=env).stderr)
    return {key: int(summary[key].replace(",", "")) for key in KEYS}


def totals(folder):
    figures = report(folder)["totals"]
    return {key: figures[key] for key in KEYS}


@pytest.mark.parametrize("name", ["sqlite", "jq", "c++"])
def test_memcheck_counts_the_same_in_a_run_of_its_own(tmp_path, name):
    run(*REAL[name], env=preloaded(tmp_path, **SETTINGS))
    assert totals(tmp_path) == memcheck(*REAL[name], env=environment(**SETTINGS))


@pytest.mark.parametrize("name", ["lua", "perl", "python", "awk"])
def test_memcheck_counts_the_same_beneath_mtrack(tmp_path, name):
    """These copy their environment or hash addresses, so both counters have to watch one run."""
    only_libc = "--soname-synonyms=somalloc=nouserintercepts"
    counted = memcheck(only_libc, *REAL[name], env=preloaded(tmp_path, **SETTINGS))
    (dump,) = tmp_path.glob(f"*{REAL[name][0]}*.mtrack")
    assert totals(dump) == counted


def test_dhat_counts_the_same_copies(tmp_path):
    """DHAT also sees the loader's copies, so this compares what more rounds add."""
    program, output = PROGRAMS / "oracles" / "visible_copies", tmp_path / "dhat.json"
    ours, theirs = [], []
    for rounds in ("00000", "20000"):
        figures = profile(tmp_path / rounds, program, rounds)["totals"]
        ours.append((figures["copies"], figures["copy_bytes"]))
        run("valgrind", "--tool=dhat", "--mode=copy", f"--dhat-out-file={output}", program, rounds)
        points = json.loads(output.read_text())["pps"]
        theirs.append([sum(point[key] for point in points) for key in ("tbk", "tb")])
    added = [[more - few for few, more in zip(*runs)] for runs in (ours, theirs)]
    assert added[0] == added[1] and added[0][0] == 4 * 20000


# awk closes stderr before the verdict is printed.
@pytest.mark.parametrize("name", [name for name in REAL if name != "awk"])
def test_stacks_agree_with_libunwind(tmp_path, name):
    assert_stacks_agree(tmp_path, REAL[name])


@pytest.mark.parametrize("depth", [128, 20])
def test_deep_stacks_agree_with_libunwind(tmp_path, depth):
    program = PROGRAMS / "oracles" / "wandering_recursion"
    assert_stacks_agree(tmp_path, [program], MTRACK_DEPTH=depth)


def test_stacks_of_the_compiler_agree_with_libunwind(tmp_path):
    source = ROOT / "tests" / "programs" / "oracles" / "visible_copies.c"
    command = ["gcc", "-O2", "-D_GNU_SOURCE", "-I", ROOT, "-c", source, "-o", tmp_path / "out.o"]
    assert_stacks_agree(tmp_path / "dumps", command)


@pytest.mark.parametrize("threads", [1, 6])
def test_a_random_program_keeps_the_same_books(tmp_path, allocator, threads):
    said = run(PROGRAMS / "oracles" / "ledger", threads, env=preloaded(tmp_path, allocator)).stdout
    books = {key: int(value) for key, value in map(str.split, said.splitlines())}
    peak, result = books.pop("peak_bytes"), report(tmp_path)
    assert {key: total(result, "change", key) for key in books} == books

    # The books lag behind by a block in each other thread, and leave out what the runtimes hold.
    lag = (threads - 1) * (1 << 19)
    slack = 0 if threads == 1 else threads * max(peak // 100, 1 << 16)
    assert peak - slack - lag <= total(result, "change", "at_peak_bytes") <= peak + slack + lag
    assert peak - slack - lag <= result["totals"]["peak_bytes"] <= peak + lag + 100_000
