"""Long runs: many dumps, many threads, many plugins and ever new stacks."""

import signal

import pytest
from lifecycle.processes import LANDMARK, LIFECYCLE, only_dumps
from support import preloaded, report, run, total


def test_ten_thousand_requests_against_busy_threads(tmp_path):
    env = preloaded(tmp_path, MTRACK_SIGNAL=int(signal.SIGRTMIN))
    output = run(LIFECYCLE / "dump_storm", env=env, cwd=tmp_path, timeout=300)
    rounds, children = (int(word) for word in output.stdout.split())
    assert children >= 8 and output.stderr == ""
    assert len(only_dumps(tmp_path)) == 10_000 + 1 + children

    result = report(tmp_path)  # one unreadable file would fail this
    calls = rounds + children
    figures = ("allocs", "alloc_bytes", "frees", "live_bytes", "copies", "copy_bytes")
    assert [total(result, "one_round", key) for key in figures] == [
        *(calls, 48 * calls, rounds, 48 * children),
        *(calls, 10 * calls),
    ]


def repeat(folder, what, count, **variables):
    """The report, and the peak RSS in bytes."""
    output = run(LIFECYCLE / "repeat", what, count, env=preloaded(folder, **variables))
    return report(folder), int(output.stdout) * 1024


@pytest.mark.parametrize(
    "what, count, site", [("threads", 100_000, "short_life"), ("plugins", 10_000, "twin_a")]
)
def test_memory_stays_flat(tmp_path, what, count, site):
    _, early = repeat(tmp_path / "early", what, count // 10)
    result, late = repeat(tmp_path / "late", what, count)
    assert late - early < 1 << 20
    assert [total(result, site, key) for key in ("allocs", "frees", "copies")] == [count] * 3
    assert sum(thread["allocs"] for thread in result["threads"]) == result["totals"]["allocs"]


def test_ever_new_stacks_meet_the_cap_and_totals_stay_exact(tmp_path):
    count = 1_000_000
    few, base = repeat(tmp_path / "few", "stacks", 10)
    many, peak = repeat(tmp_path / "many", "stacks", count, MTRACK_MAX_MEMORY="4M")
    assert peak - base < (4 + 2) << 20
    for key, each in (("allocs", 1), ("frees", 1), ("alloc_bytes", 16), ("live_bytes", 0)):
        assert many["totals"][key] - few["totals"][key] == each * (count - 10)
    assert many["totals"]["live_bytes"] >= LANDMARK
    lost = many["gaps"]["no_memory_for_stack"]
    assert 0 < lost and total(many, "allocate_along", "allocs") + lost >= count
