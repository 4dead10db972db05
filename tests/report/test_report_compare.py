"""--diff, --limit and suppressions."""

import json

import pytest
from reporting import SHOP, SOURCES, build_shop, error, only, record, text
from support import PROGRAMS, REPORT, dumps, report, run


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    return record(folder / "base", SHOP, 1000), record(folder / "now", SHOP, 1100)


def changes(result, key):
    return {site["name"]: site["change"][key] for site in result["sites"] if site["change"][key]}


def test_two_dumps_of_one_run_show_what_grew(tmp_path):
    series = dumps(record(tmp_path, PROGRAMS / "report" / "habits", "growing"))
    result = report("--diff", series[0], series[3])
    assert changes(result, "live_bytes") == {"remember": 30_000}
    assert result["change"]["live_bytes"] == 30_000
    assert result["base"]["totals"]["live_bytes"] == 10_000
    assert "+29.3 KiB  9.77 KiB  39.1 KiB  remember" in text("--diff", series[0], series[3])


@pytest.mark.parametrize("flags", [["-g"], ["-s", "-rdynamic"]])
def test_moved_lines_make_no_phantom_rows(tmp_path, flags):
    moved = tmp_path / "shop.c"
    moved.write_text("int extra(void);\nint extra(void) { return 1; }\n")
    moved.write_text(moved.read_text() + (SOURCES / "shop.c").read_text())
    record(tmp_path / "old", build_shop(tmp_path / "old" / "shop-1", *flags))
    record(tmp_path / "new", build_shop(tmp_path / "new" / "shop-2", *flags, source=moved))
    result = report("--diff", tmp_path / "old", tmp_path / "new")
    assert result["sites"] and not changes(result, "allocs") and not changes(result, "copy_bytes")
    assert "CHANGES" not in text("--diff", tmp_path / "old", tmp_path / "new")


@pytest.mark.parametrize(
    "limit, status",
    [
        ("peak_bytes=1100000", 0),
        ("peak_bytes=1099999", 1),
        ("peak_bytes=1.1M", 0),
        ("peak_bytes = 1 MiB", 1),
        ("peak_bytes=+10%", 0),
        ("peak_bytes=+9.9%", 1),
        ("allocs=+100", 0),
        ("allocs=+99", 1),
        ("live_bytes=+0%", 0),
    ],
)
def test_limits(runs, limit, status):
    result = run(REPORT, "-f", "json", "--limit", limit, "--diff", *runs, status=status)
    verdict = json.loads(result.stdout)["limits"][0]
    assert verdict["broken"] == bool(status)
    assert [site["function"] for site in verdict["sites"]] == ["new_order"] * status
    assert ("new_order" in result.stderr) == bool(status)


def test_markdown_for_a_pull_request(runs):
    shown = text("-f", "markdown", "--limit", "allocs=+5%", "--diff", *runs, status=1)
    assert "- allocs=+5% is broken: 1,112 is 50 over 1,062\n\n| allocs |" in shown
    assert "| +97.7 KiB | +10.0% | 977 KiB | 1.05 MiB | peak_bytes |\n" in shown
    assert "| +100 | 1,000 | 1,100 | new_order | shop.c:" in shown


@pytest.mark.parametrize(
    "contents, live",
    [
        (b"leak:lose_receipt\n", 0),
        (b"\xef\xbb\xbf# known\r\n\r\n  leak: lose_*pt$  \r\n", 0),
        (b"leak:^main$", 0),
        (b"leak:report/shop.c", 0),
        (b"leak:libc.so", 0),
        (b"leak:^receipt\nleak:lose$\n", 100),
    ],
)
def test_suppressions(tmp_path, runs, contents, live):
    (tmp_path / "leaks").write_bytes(contents)
    options = ["--suppressions", tmp_path / "leaks", runs[0]]
    result = report(*options)
    assert result["totals"]["live_bytes"] == live
    assert only(result["sites"], function="lose_receipt")["allocs"] == 10
    assert sum(used["bytes"] for used in result["suppressions"]) == 100 - live
    text("--limit", "live_bytes=0", *options, status=int(live > 0))


@pytest.mark.parametrize(
    "contents, words",
    [
        (b"\r\nrace:main\r\n", "line 2: expected leak:PATTERN, not 'race:main'"),
        (b"leak:\n", "line 1"),
        ("leak:main".encode("utf-16"), "save it as UTF-8"),
        (b"#" * 2**21, "at most 1 MiB"),
    ],
    ids=["kind", "empty", "utf-16", "huge"],
)
def test_bad_suppressions(tmp_path, runs, contents, words):
    (tmp_path / "leaks").write_bytes(contents)
    assert words in error("--suppressions", tmp_path / "leaks", runs[0])


def test_a_base_that_was_rebuilt_in_place_is_compared_as_a_whole(tmp_path):
    record(tmp_path / "old", build_shop(tmp_path / "shop"))
    text("--format", "packed", "-o", tmp_path / "old.mtrack", tmp_path / "old")
    record(tmp_path / "new", build_shop(tmp_path / "shop", "-O1"), 1005)
    result = report("--diff", tmp_path / "old", tmp_path / "new")
    assert changes(result, "allocs") == {"(all of shop)": 5}
    assert "--format packed" in result["notices"][0]
    result = report("--diff", tmp_path / "old.mtrack", tmp_path / "new")
    assert changes(result, "allocs") == {"new_order": 5}
