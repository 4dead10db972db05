"""mtrack's own memory and time, the parts of RSS, and bad settings."""

import pytest
from scenarios import by_name, pick, play
from support import dumps, report

MIB = 2**20


def test_own_memory_is_reported_by_part_and_kept_out_of_the_programs(tmp_path):
    few, many = (play(tmp_path, "heap", "many_blocks", count) for count in (1, 10**6))
    tables = [by_name(result["own_memory"])["block_table"]["live_bytes"] for result in (few, many)]
    assert tables[0] < MIB < tables[1] < 8 * 10**6
    assert pick(many["totals"], "allocs live_bytes mappings copies") == [10**6, 4 * 10**7, 0, 0]
    assert many["processes"][0]["own_bytes"] == sum(row["live_bytes"] for row in many["own_memory"])


def test_every_dump_shows_its_own_cost(tmp_path):
    paths = dumps(play(tmp_path, "categories", "spikes")["folder"])
    assert len(paths) == 3
    for result in map(report, paths):
        parts = by_name(result["own_memory"])
        assert result["processes"][0]["dump_time_ns"] > 0
        assert parts["dump_buffers"]["live_bytes"] > 0
        assert all(part["live_bytes"] <= part["max_bytes"] for part in parts.values())


def test_a_dump_does_not_grow_with_the_run(tmp_path):
    folders = [play(tmp_path, "heap", "churn", count)["folder"] for count in (10, 5 * 10**6)]
    short, long = (dumps(folder)[0].stat().st_size for folder in folders)
    bounded_timeline = 128 * 24
    assert long < short + bounded_timeline


def parts_of(result):
    parts = {part["key"]: part["bytes"] for part in result["rss"]["parts"]}
    assert sum(parts.values()) == result["rss"]["bytes"]
    return parts


def test_the_parts_of_rss_add_up(tmp_path, allocator):
    result = play(tmp_path, "heap", "resident", 0, allocator=allocator)
    parts = parts_of(result)
    assert parts["heap"] == result["totals"]["live_bytes"] >= 32 * MIB
    assert min(parts["files"], parts["mtrack"]) > 0
    assert ("allocator_overhead" in parts) == (allocator == "jemalloc")
    assert not result["rss"]["advice"]


def test_jemallocs_statistics_show_the_free_memory_that_it_keeps(tmp_path):
    options = {"allocator": "jemalloc", "MALLOC_CONF": "dirty_decay_ms:-1"}
    parts = parts_of(play(tmp_path, "heap", "resident", 24, **options))
    # jemalloc counts metadata that it has not touched, in steps of 2 MiB, and that comes first.
    assert 16 * MIB < parts["allocator_free"] < 30 * MIB
    assert parts["allocator_free"] + parts["allocator_overhead"] >= 24 * MIB


def test_memory_outside_the_heap_gets_advice(tmp_path):
    result = play(tmp_path, "mappings", "outside_the_heap")
    assert parts_of(result)["mappings"] > 46 * MIB
    assert result["rss"]["advice"]


@pytest.mark.parametrize(
    "name", "SIGNAL COPIES SAMPLE DEPTH CATEGORIES TICK_MS INTERVAL TIMING MAX_MEMORY SEED".split()
)
def test_a_bad_setting_gets_one_line_and_the_default(tmp_path, name):
    result = play(tmp_path, "api", "labels", **{f"MTRACK_{name}": "non\nsense"})
    (line,) = result["stderr"].splitlines()
    assert line.startswith(f"mtrack: MTRACK_{name}=")
    assert pick(result["totals"], "copies time_ns") == [6000, 0]
