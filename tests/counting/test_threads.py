import pytest
from scenarios import SMALL, by_name, figures, gaps, pick, play


def test_threads_keep_their_names_and_blocks_after_they_end(tmp_path, allocator):
    threads = by_name(play(tmp_path, "threads", "named", allocator=allocator)["threads"])
    keys = "allocs alloc_bytes live_bytes copies copy_bytes ended"
    assert pick(threads["reader"], keys) == [1001, 50007, 0, 1000, 10000, True]
    assert pick(threads["writer"], keys) == [2001, 100007, 7, 2000, 20000, True]
    assert pick(threads["sleeper"], keys) == [3001, 150007, 7, 3000, 30000, False]


def test_thousands_of_threads_add_up(tmp_path, allocator):
    result = play(tmp_path, "threads", "thousands", allocator=allocator)
    brief = [thread for thread in result["threads"] if thread["name"] == "brief"]
    assert figures(result, "produce", "allocs alloc_bytes live_bytes") == [3300, 300900, 900]
    assert sum(thread["threads"] for thread in brief) == 3000
    assert sum(thread["allocs"] for thread in brief) == 3300
    for key in ("allocs", "alloc_bytes", "live_bytes"):
        assert sum(thread[key] for thread in result["threads"]) == result["totals"][key]
    assert gaps(result) == {}


def assert_maxima_within_bound(result, category, truth, threads):
    slack = result["max_slack_bytes"]
    others = result["totals"]["alloc_bytes"] - figures(result, "produce", "alloc_bytes")[0]
    assert 0 < slack <= threads * 65536
    for found in figures(result, "produce", "max_bytes at_peak_bytes"):
        assert truth - slack <= found <= truth
    assert truth - slack <= by_name(result["categories"])[category]["max_bytes"] <= truth
    assert truth - slack <= result["totals"]["peak_bytes"] <= truth + others


@pytest.mark.parametrize("size", [SMALL, 20000])
def test_a_producer_and_a_consumer(tmp_path, allocator, size):
    result = play(tmp_path, "threads", "pipeline", size, allocator=allocator)
    assert figures(result, "produce", "allocs frees live_bytes temporary") == [50000, 50000, 0, 0]
    assert_maxima_within_bound(result, "queue", 64 * size, threads=2)
    assert gaps(result) == {}


def test_many_threads_that_free_each_others_blocks(tmp_path, allocator):
    result = play(tmp_path, "threads", "crowd", allocator=allocator)
    assert figures(result, "produce", "allocs frees live_bytes") == [240000, 240000, 0]
    assert_maxima_within_bound(result, "crowd", 16 * 5000 * 200, threads=17)
    assert [thread["allocs"] for thread in result["threads"]].count(15000) == 16


def test_time_is_measured_on_request_and_adds_up(tmp_path, allocator):
    result = play(tmp_path, "threads", "named", allocator=allocator, MTRACK_TIMING=1)
    times = [pick(thread, "alloc_time_ns copy_time_ns") for thread in result["threads"]]
    assert min(pick(by_name(result["threads"])["writer"], "alloc_time_ns copy_time_ns")) > 0
    assert min(figures(result, name, "time_ns") for name in ("produce", "work_under_a_name")) > [0]
    assert sum(map(sum, times)) == sum(site["time_ns"] for site in result["sites"])
    assert play(tmp_path, "threads", "named", allocator=allocator)["totals"]["time_ns"] == 0
