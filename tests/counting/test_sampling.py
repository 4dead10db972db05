"""Seeds are fixed, so the draws of a program with one thread repeat."""

from math import sqrt
from statistics import mean, pstdev

import pytest
from scenarios import figures, gaps, play, sites

MEAN = 4096
TRUTH = {
    ("small", "allocs"): 20000,
    ("small", "alloc_bytes"): 20000 * 24,
    ("small", "live_bytes"): 10000 * 24,
    ("grower", "alloc_bytes"): 10000 * 300,
    ("grower", "reallocs"): 10000,
    ("copier", "copies"): 20000,
    ("copier", "copy_bytes"): 20000 * 100,
    ("beat", "alloc_bytes"): 20000 * 4000,
    ("offbeat", "alloc_bytes"): 20000 * 96,
    ("offbeat", "temporary"): 20000,
}


def sampled(tmp_path, seed, **options):
    return play(tmp_path, "sampled", "patterns", MTRACK_SAMPLE=MEAN, MTRACK_SEED=seed, **options)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return [sampled(tmp_path_factory.mktemp("seed"), seed) for seed in range(1, 41)]


def test_a_mean_of_one_is_exact_mode(tmp_path):
    exact = play(tmp_path, "sampled", "patterns")
    one = play(tmp_path, "sampled", "patterns", MTRACK_SAMPLE=1)
    assert {key: figures(one, *key)[0] for key in TRUTH} == TRUTH
    for table in ("totals", "sites", "sizes", "reallocs"):
        assert one[table] == exact[table]
    assert not one["sampling"]["estimated"]


@pytest.mark.parametrize("function, key", TRUTH)
def test_estimates_are_unbiased(runs, function, key):
    estimates = [figures(result, function, key)[0] for result in runs]
    truth = TRUTH[function, key]
    assert 0 < pstdev(estimates) < truth / 5
    assert abs(mean(estimates) - truth) < 4 * pstdev(estimates) / sqrt(len(runs))


def test_huge_blocks_are_always_exact(runs):
    for result in runs:
        assert figures(result, "huge", "allocs alloc_bytes max_bytes") == [5, 5 * 10**7, 10**7]
        assert gaps(result) == {}


def test_estimates_are_marked_with_an_error_that_fits_their_spread(runs):
    found = [sites(result, "small")[0] for result in runs]
    stated = mean(site["standard_error"]["alloc_bytes"] for site in found)
    assert pstdev(site["alloc_bytes"] for site in found) == pytest.approx(stated, rel=0.4)
    assert runs[0]["sampling"]["estimated"]


def test_every_failure_counts_however_small(tmp_path):
    result = play(tmp_path, "sampled", "exhaustion", MTRACK_SAMPLE="512K")
    assert sum(failure["count"] for failure in result["failures"]) == 2001
    assert {failure["cause"] for failure in result["failures"]} == {"no_memory"}


def test_a_seed_repeats_the_draws(tmp_path, runs):
    assert sampled(tmp_path, 1)["totals"] == runs[0]["totals"] != runs[1]["totals"]


@pytest.mark.parametrize("sample", [1, MEAN])
def test_each_threads_bytes_agree_with_jemallocs_own_count(tmp_path, sample):
    options = {"allocator": "jemalloc", "MTRACK_SAMPLE": sample, "MTRACK_SEED": 1}
    result = play(tmp_path, "threads", "against_jemalloc", **options)
    counted = {thread["tid"]: thread["alloc_bytes"] for thread in result["threads"]}
    lines = result["stdout"].splitlines()
    assert len(lines) == 4
    for tid, truth in (map(int, line.split()) for line in lines):
        assert abs(counted[tid] - truth) <= 5 * sqrt((sample - 1) * truth)
