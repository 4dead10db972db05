import pytest
from scenarios import by_name, gaps, pick, play
from support import ROOT, dumps, profile, report, run


def live(result):
    """The categories that hold something. Over jemalloc, libstdc++ holds a block from the start."""
    held = {row["name"]: row["live_bytes"] for row in result["categories"] if row["live_bytes"]}
    assert sum(held.values()) == result["totals"]["live_bytes"]
    return {name: size for name, size in held.items() if not name.startswith("libstdc++")}


@pytest.mark.parametrize(
    "rules, expected",
    [
        ("", {"categories": 54021, "libcodec.so": 300}),
        ("cache=cache_*", {"cache": 20, "categories": 54001, "libcodec.so": 300}),
        ("codec=libcodec*", {"codec": 4300, "categories": 50021}),
        ("codec=/*/libcodec.so", {"codec": 4300, "categories": 50021}),
        ("web=request_*;cache=cache_put()", {"web": 301, "cache": 20, "categories": 54000}),
        ("one=cache_p?t,libcodec.so; rest=main", {"one": 4320, "rest": 50001}),
        ("a=plain;b=plai*,cache_put", {"a": 54001, "b": 20, "libcodec.so": 300}),
    ],
)
def test_a_scope_then_the_innermost_rule_then_the_module(tmp_path, allocator, rules, expected):
    result = play(tmp_path, "categories", "rules", allocator=allocator, MTRACK_CATEGORIES=rules)
    assert live(result) == expected | {"scope": 600000}
    assert result["unmatched_rules"] == []


def test_a_rule_that_matched_nothing_is_reported(tmp_path):
    result = play(tmp_path, "categories", "rules", MTRACK_CATEGORIES="cache=cache_*,cahce_*")
    assert result["unmatched_rules"] == [{"category": "cache", "glob": "cahce_*"}]


@pytest.mark.parametrize(
    "glob, size",
    [
        ("shop::Cache::put", 430),
        ("shop::Cache<int>::put(size_t)", 400),
        ("shop::hidden", 7),
        ("shop::*", 437),
    ],
)
def test_cxx_names_as_people_write_them(tmp_path, allocator, glob, size):
    rule = f"it={glob}"
    result = play(tmp_path, "operators", "named", allocator=allocator, MTRACK_CATEGORIES=rule)
    assert live(result)["it"] == size


@pytest.mark.parametrize("mangling", [[], ["-Csymbol-mangling-version=v0"]])
def test_rust_names_as_people_write_them(tmp_path, mangling):
    program = tmp_path / "orchard"
    run("rustc", *mangling, "-o", program, ROOT / "tests/programs/counting/orchard.rs")
    rules = "planted=orchard::Tree::plant;picked=orchard::Tree::pick"
    held = live(profile(tmp_path / "dumps", program, MTRACK_CATEGORIES=rules))
    assert (held["planted"], held["picked"]) == (7000, 300)


def test_scopes_nest_and_a_block_stays_in_its_own(tmp_path, allocator):
    result = play(tmp_path, "categories", "scopes", allocator=allocator)
    assert live(result) == {
        "red": 3000 * 40,
        "green": 3000 * 41,
        "blue": 3000 * 42,
        "outer": 5,
        "other thread": 9,
        "categories": 77,
    }
    assert by_name(result["categories"])["outer"]["max_bytes"] == 1005


def test_unbalanced_and_too_deep_scopes_are_gaps(tmp_path):
    result = play(tmp_path, "categories", "unbalanced")
    assert gaps(result) == {"unbalanced_call": 2, "scopes_too_deep": 2}
    assert live(result) == {"deep": 3}


def test_the_recent_maximum_dates_a_spike(tmp_path, allocator):
    folder = play(tmp_path, "categories", "spikes", allocator=allocator)["folder"]
    series = [by_name(report(dump)["categories"])["cache"] for dump in dumps(folder)]
    assert [pick(cache, "recent_max_bytes max_bytes live_bytes") for cache in series] == [
        [5001000, 5001000, 1000],
        [71000, 5001000, 1000],
        [1000, 5001000, 1000],
    ]


def test_the_average_forgets_what_is_older_than_64_ticks(tmp_path):
    result = play(tmp_path, "categories", "spikes", MTRACK_TICK_MS=1)
    assert by_name(result["categories"])["cache"]["avg_bytes"] == 1000


def test_the_timeline_keeps_each_spike(tmp_path):
    points = play(tmp_path, "categories", "spikes")["timeline"]["points"]
    heights = [point["categories"].get("cache", 0) for point in points]
    assert heights == [point["heap_bytes"] for point in points]
    assert set(heights) - {0} == {5001000, 71000, 1000}
    assert heights.index(5001000) < heights.index(71000)
    assert points[-1]["rss_bytes"] > 0


def test_the_timeline_keeps_a_spike_of_mapped_memory(tmp_path):
    points = play(tmp_path, "mappings", "remapped")["timeline"]["points"]
    assert max(point["mapped_bytes"] for point in points) == 100 * 4096
