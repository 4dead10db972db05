import pytest
from scenarios import COUNTING, by_name, figures, gaps, pick, play
from support import dumps, profile, run


@pytest.mark.parametrize("build", ["c-pie", "c-no-pie", "c++-pie", "c++-no-pie"])
def test_the_header_works_with_and_without_the_preload(tmp_path, allocator, build):
    program = COUNTING / f"header-{build}"
    run(program, cwd=tmp_path)
    assert dumps(tmp_path) == []

    result = profile(tmp_path, program, allocator=allocator, status=8)
    assert len(dumps(tmp_path)) == 2
    assert figures(result, "main", "allocs alloc_bytes pool_allocs") == [1, 100, 1]
    assert figures(result, "label", "copy_bytes") == [30]
    assert by_name(result["categories"])["scope"]["live_bytes"] == 100


def test_labelled_copies_stand_beside_the_others_and_add_up(tmp_path, allocator):
    result = play(tmp_path, "api", "labels", allocator=allocator)
    copied = {site["function"]: site["copy_bytes"] for site in result["sites"] if site["copies"]}
    assert copied == {"upload": 200000, "decode": 100000, "labels": 21000}
    assert pick(result["totals"], "copies copy_bytes") == [6000, 321000]


def test_reset_clears_every_threads_counters_and_keeps_live_blocks(tmp_path):
    result = play(tmp_path, "api", "reset")
    keys = "allocs alloc_bytes frees live_bytes peak_bytes copies"
    assert pick(result["totals"], keys) == [10, 400, 11, 2000, 2300, 0]
    assert figures(result, "before", "allocs live_bytes max_bytes") == [0, 2000, 2300]
    assert figures(result, "early", "copies") == [0]
    assert sorted(thread["allocs"] for thread in result["threads"])[-2:] in ([10], [0, 10])
    assert sum(bucket["count"] for bucket in result["sizes"]["allocs"]) == 10
    assert by_name(result["categories"])["api"]["max_bytes"] == 2300
    assert (result["processes"][0]["resets"], gaps(result)) == (1, {})


def test_a_pause_nests_is_one_threads_and_still_sees_frees(tmp_path, allocator):
    result = play(tmp_path, "api", "paused", allocator=allocator)
    assert figures(result, "before", "allocs frees live_bytes") == [3001, 3001, 0]
    assert figures(result, "after", "allocs live_bytes") == [2, 111]
    assert pick(result["totals"], "copies mapped_bytes") == [3000, 0]
    assert gaps(result) == {}


@pytest.mark.parametrize("sample", [1, 2000])
def test_pool_blocks_have_exact_figures_of_their_own(tmp_path, sample):
    result = play(tmp_path, "api", "pools", MTRACK_SAMPLE=sample)
    keys = "pool_allocs pool_bytes pool_live_bytes"
    assert figures(result, "pools", keys) == [101, 1300 + 2000, 69 * 13 + 2000]
    assert pick(result["totals"], "allocs peak_bytes") == [1, 4000]
    assert gaps(result) == {"unknown_free": 1}


def test_a_program_reads_its_counters_without_changing_them(tmp_path, allocator):
    result = play(tmp_path, "api", "reading", allocator=allocator)
    assert pick(result["totals"], "allocs copies") == [3, 1]
