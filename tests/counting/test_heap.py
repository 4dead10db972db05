"""The counting rules for the heap and for mappings, on one thread."""

import pytest
from scenarios import LARGE, SMALL, figures, gaps, pick, play


def test_realloc_is_a_free_and_a_whole_new_block(tmp_path, allocator):
    result = play(tmp_path, "heap", "reallocs", allocator=allocator)
    moves, moved_bytes = map(int, result["stdout"].split())

    assert figures(result, "first", "allocs frees live_bytes") == [1, 1, 0]
    assert figures(result, "resize", "allocs frees reallocs live_bytes") == [6, 5, 6, 59]
    assert figures(result, "resize", "alloc_bytes") == [101 + 300 + 5000 + 400000 + 60 + 59]
    assert figures(result, "resize", "max_bytes realloc_grown_bytes") == [400000, 400000 - 100]
    assert moves > 0
    assert result["reallocs"] == {"in_place": 4 - moves, "moved": moves, "shrunk": 2}
    assert pick(result["totals"], "realloc_moved_bytes copy_bytes") == [moved_bytes, 0]


def test_rallocx_and_a_successful_xallocx_are_reallocs(tmp_path, allocator):
    result = play(tmp_path, "heap", "extended_reallocs", allocator=allocator)
    keys = "allocs alloc_bytes frees reallocs live_bytes"
    assert figures(result, "extended_reallocs", keys) == [3, 100 + 3000 + 2990, 2, 2, 2990]
    assert (result["totals"]["copies"], gaps(result)) == (0, {})


def causes(result):
    counts = {}
    for failure in result["failures"]:
        key = failure["function"], failure["cause"]
        counts[key] = counts.get(key, 0) + failure["count"]
    return counts


def test_failures_have_a_cause_and_a_stack_and_change_nothing(tmp_path, allocator):
    result = play(tmp_path, "heap", "failures", allocator=allocator)
    assert causes(result) == {
        ("resize", "no_memory"): 1,
        ("failures", "no_memory"): 2,
        ("failures", "too_large"): 3,
        ("failures", "bad_alignment"): 1,
    }
    assert all("main" in str(failure["stack"]) for failure in result["failures"])
    assert figures(result, "first", "frees live_blocks live_bytes max_bytes") == [0, 1, 100, 100]
    assert figures(result, "failures", "allocs") + figures(result, "resize", "allocs") == [0, 0]
    assert result["totals"]["reallocs"] == 0


def test_each_refused_new_is_one_failure(tmp_path, allocator):
    result = play(tmp_path, "operators", "refused", allocator=allocator)
    assert causes(result) == {("refused", "no_memory"): 3}


@pytest.mark.parametrize("size", [1, SMALL, LARGE])
def test_at_peak_adds_up_and_each_maximum_is_exact(tmp_path, allocator, size):
    result = play(tmp_path, "heap", "peaks", size, allocator=allocator)
    keys = "at_peak_bytes max_bytes live_bytes"
    from_before_main = result["totals"]["live_bytes"] - 10 * size

    assert figures(result, "first", keys) == [1000 * size, 3000 * size, 10 * size]
    assert figures(result, "second", keys) == [2500 * size, 2500 * size, 0]
    assert figures(result, "third", keys) == [0, 2499 * size, 0]
    assert result["totals"]["peak_bytes"] == 3500 * size + from_before_main
    assert sum(site["at_peak_bytes"] for site in result["sites"]) == result["totals"]["peak_bytes"]
    assert result["max_slack_bytes"] == 0


@pytest.mark.parametrize("size", [SMALL, LARGE])
def test_a_block_is_temporary_if_freed_before_the_next_allocation(tmp_path, allocator, size):
    result = play(tmp_path, "heap", "temporaries", size, allocator=allocator)
    assert figures(result, "first", "frees temporary") == [5000, 0]
    assert figures(result, "second", "frees temporary") == [5000, 5000]


@pytest.mark.parametrize("kind", ["allocs", "copies"])
def test_size_histograms(tmp_path, kind):
    buckets = play(tmp_path, "heap", "sizes")["sizes"][kind]
    assert [pick(bucket, "min_bytes max_bytes count") for bucket in buckets if bucket["count"]] == [
        [0, 0, 1000],
        [1, 1, 1000],
        [2, 3, 2000],
        [4, 7, 1000],
        [128, 255, 1000],
        [256, 511, 2000],
        [512, 1023, 1000],
        [2**20, 2**21 - 1, 1000],
    ]


def test_a_forked_child_counts_only_its_own_calls(tmp_path):
    result = play(tmp_path, "heap", "forks")
    keys = "allocs frees live_bytes peak_bytes"
    both = sorted(pick(process, keys) for process in result["processes"])
    assert both == [[1, 0, 70, 70], [1, 0, 1000, 1000]]
    assert gaps(result) == {}


@pytest.mark.parametrize(
    "scenario, pages, peak_pages",
    [("parts", 6, 10), ("reservation", 19, 20), ("remapped", 7, 100), ("replaced", 5, 8)],
)
def test_mapped_memory_is_what_is_writable_and_anonymous(
    tmp_path, allocator, scenario, pages, peak_pages
):
    result = play(tmp_path, "mappings", scenario, allocator=allocator)
    assert figures(result, scenario, "mapped_bytes live_bytes allocs") == [pages * 4096, 0, 0]
    assert result["totals"]["mapped_bytes"] == pages * 4096
    assert result["processes"][0]["mapped_peak_bytes"] == peak_pages * 4096


def test_the_allocators_mappings_and_copies_are_not_the_programs(tmp_path, allocator):
    totals = play(tmp_path, "mappings", "allocators_own", allocator=allocator)["totals"]
    assert pick(totals, "reallocs mappings copies") == [1, 0, 0]
