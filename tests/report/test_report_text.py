"""The first screen, drilling down, findings, and the command's manners."""

import os
import pty
import re
import subprocess

import pytest
from handmade import Dump
from reporting import SHOP, error, functions, line_of, only, record, text
from support import PROGRAMS, REPORT, environment, report

EVERYTHING = PROGRAMS / "report" / "everything"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return record(tmp_path_factory.mktemp("shop"), SHOP)


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    folder = tmp_path_factory.mktemp("everything")
    return record(folder, EVERYTHING, "worker", MTRACK_TIMING=1, MTRACK_CATEGORIES="gone=absent_*")


def test_the_first_screen(shop):
    lines = text(shop).splitlines()
    assert lines[0].endswith("shop   exit 0   exact")
    assert lines[1].startswith("Peak heap 977 KiB   Live at exit 100 B")
    assert lines[2].startswith("1,012 allocations of 984 KiB   488 KiB copied")
    shown = "\n".join(lines[4:])
    assert re.sub(r"shop\.c:\d\d", "shop.c:NN", shown) == (
        """AT THE PEAK
  at peak  share  own max  site       where      via
  977 KiB   100%  977 KiB  new_order  shop.c:NN  xmalloc

STILL LIVE
   live  share  blocks  site          where      via
  100 B   100%      10  lose_receipt  shop.c:NN  strdup

MOST ALLOCATIONS
  allocs  share  allocated  site          where      via
   1,000    99%    977 KiB  new_order     shop.c:NN  xmalloc
      10    <1%      100 B  lose_receipt  shop.c:NN  strdup
       1    <1%   4.88 KiB  count_stock   shop.c:NN
       1    <1%   2.93 KiB  count_stock   shop.c:NN

MOST BYTES COPIED
   copied  share  copies  site          where
  488 KiB    99%   1,000  print_orders  shop.c:NN
    100 B    <1%      10  lose_receipt  shop.c:NN

Not seen: copies that the compiler inlined, and copies inside libc."""
    )


def test_a_large_program_fits_one_screen(tmp_path):
    record(tmp_path, "/usr/bin/python3", "-c", "import json, re", PYTHONMALLOC="malloc")
    assert len(text(tmp_path).splitlines()) <= 50


@pytest.mark.parametrize("width", [40, 60, 80, 132])
def test_output_fits_the_width(tmp_path, everything, width):
    dump = Dump(command="x" * 300).allocate("a::b<" + "c" * 300 + ">::" + "d" * 300, "main")
    for path in everything, dump.write(tmp_path / "a.mtrack"):
        assert max(map(len, text("-a", "--stacks", path, COLUMNS=width).splitlines())) <= width


def test_all_shows_every_counter(everything):
    shown = text("--all", everything)
    for pattern in [
        r"CATEGORIES\n.*recent max.*average.*\n( +293 KiB){2}.* 293 KiB  worker\n",
        r"THREADS\n.*alloc time.*\n +293 KiB +1 .*worker \(\d+\), ended\n",
        r"MOST BYTES COPIED\n.*\n +4.00 KiB +100% +1  worker ",
        r"OWN MAPPINGS\n.*\n +32.0 MiB .* map_arena ",
        r"POOLS\n.*\n +640 B .* map_arena ",
        r"TIME IN THE ALLOCATOR",
        r"TEMPORARY BLOCKS\n.*\n.* resize ",
        r"FAILED ALLOCATIONS\n.*\n +1 +too_large +ask_too_much .*\n.*\n +main ",
        r"TIMELINE OF PROCESS (.*\n)+.*heap: worker",
        r"SIZES OF ALLOCATIONS\n(.*\n)+ +256 KiB +1 ",
        r"SIZES OF COPIES\n.*\n +4.00 KiB +1 ",
        r"OUTCOMES OF REALLOC\n.*\n +1  shrunk",
        r"RSS OF PROCESS (.*\n)+.*own mappings",
        r"MTRACK'S OWN MEMORY(.*\n)+Writing the dump took",
        r"Most memory is outside the heap: the program mapped up to 32.0 MiB",
        r"matched nothing: gone=absent_\*",
        r"maxima may be low by up to",
    ]:
        assert re.search(pattern, shown), (pattern, shown)


def test_the_parts_of_rss_add_up(everything):
    rss = report(everything)["rss"]
    assert sum(part["bytes"] for part in rss["parts"]) == rss["bytes"]
    assert only(rss["parts"], key="mappings")["asked_bytes"] == 32 << 20


def test_jemalloc_statistics_split_the_remainder(tmp_path):
    dump = Dump(
        rss_bytes=10000,
        rss_file_bytes=1000,
        allocator_used_bytes=2500,
        allocator_metadata_bytes=200,
        allocator_resident_bytes=6700,
    ).allocate("main", size=2000)
    parts = report(dump.write(tmp_path / "a.mtrack"))["rss"]["parts"]
    assert {part["key"]: part["bytes"] for part in parts if part["bytes"]} == dict(
        files=1000, heap=2000, allocator_overhead=700, allocator_free=4000, rest=2300
    )


def test_python_is_told_about_its_allocator(tmp_path):
    record(tmp_path, "/usr/bin/python3", "-c", "a = [str(i) * 9 for i in range(500000)]")
    assert "PYTHONMALLOC=malloc" in text(tmp_path)


def test_estimates_are_marked_and_have_an_error(tmp_path):
    path = Dump(sample_bytes=10000).allocate("main", size=1_000_000).write(tmp_path / "a.mtrack")
    assert re.search(r"~977 KiB +±10% +100%", text(path)) and "estimates" in text(path)
    assert report(path)["sites"][0]["standard_error"]["alloc_bytes"] == 100_000


@pytest.mark.parametrize(
    "facts, words", [(dict(trigger=6), "is a checkpoint"), (dict(own_malloc=1), "own built-in")]
)
def test_notices(tmp_path, facts, words):
    assert words in text(Dump(**facts).write(tmp_path / "a.mtrack"))


def test_a_program_that_was_lost_at_exec_is_noticed(tmp_path):
    record(tmp_path / "lost", "env", "-i", SHOP)
    assert re.search(r"No dump here of what env \(\d+\) went on to run", text(tmp_path / "lost"))
    record(tmp_path / "kept", "env", "env", SHOP)
    assert "No dump here" not in text(tmp_path / "kept")
    assert "No dump here" not in text("--process", "env", tmp_path / "kept")


def test_via_drops_the_template_arguments_of_an_operator(tmp_path):
    dump = Dump().allocate("std::operator<< <std::char_traits<char> >", "main")
    assert "  std::operator<< <>\n" in text(dump.write(tmp_path / "a.mtrack"))


@pytest.mark.parametrize(
    "facts, key, why",
    [
        (dict(copies=0), "copy_bytes", "MTRACK_COPIES=0"),
        (dict(timing=0), "time_ns", "MTRACK_TIMING=1"),
        (dict(own_malloc=1), "peak_bytes", "built-in malloc"),
    ],
)
def test_a_figure_that_was_not_recorded_is_not_taken_for_zero(tmp_path, facts, key, why):
    blind = Dump(**facts).write(tmp_path / "blind.mtrack")
    whole = Dump(image=2, timing=1).write(tmp_path / "whole.mtrack")
    assert why in error("--limit", f"{key}=1", blind)
    assert "in the base" in error("--limit", f"{key}=+5%", "--diff", blind, whole)
    assert "holds" in text("--limit", f"{key}=1", blind, whole)
    assert re.search(f"Unknown: .*{why}", text("--sort", key, blind))
    assert re.search(f"in the base, .*{why}", report("--diff", blind, whole)["notices"][0])


def test_cut_stacks_are_gaps(tmp_path):
    dump = Dump(depth=2).allocate("a", "b", "c", calls=5).allocate("d", cut=1, calls=7)
    result = report("--stacks", dump.write(tmp_path / "a.mtrack"))
    assert result["gaps"] == {"depth_limit": 5, "no_unwind_info": 7}
    stack = only(result["sites"], function="a")["stacks"][0]
    assert [frame["function"] for frame in stack["frames"]] == ["a", "b"]


def test_merged_maxima_are_at_least_the_largest(shop):
    row = only(report("--group", "function", shop)["groups"], function="count_stock")
    assert (row["allocs"], row["max_bytes"], row["max_is_at_least"]) == (2, 5000, True)
    assert re.search(r"≥ 4.88 KiB .* count_stock", text("-g", "function", "-s", "max_bytes", shop))


def test_a_split_maximum_is_not_shown(tmp_path):
    dump = Dump()
    site = dump.add("sites", max_bytes=200)
    dump.allocate(["one", "std::sort"], site=site).allocate(["two", "std::sort"], site=site)
    path = dump.write(tmp_path / "a.mtrack")
    assert [site["max_bytes"] for site in report(path)["sites"]] == [None, None]
    assert report("--filter", "one", path)["sites"][0]["max_bytes"] is None
    assert report("--group", "module", path)["groups"][0]["max_bytes"] == 200


@pytest.mark.parametrize("group", ["function", "file", "module", "category", "thread"])
def test_every_grouping_adds_up(everything, group):
    result = report("--group", group, everything)
    for key in "allocs", "live_bytes", "copy_bytes", "mapped_bytes":
        assert sum(row[key] for row in result["groups"]) == result["totals"][key] > 0


def test_sort_top_and_stacks(shop):
    shown = text("--sort", "copy_bytes", "--top", "1", "--stacks", shop)
    assert "MOST BYTES COPIED (1 OF 2)" in shown and "lose_receipt" not in shown
    assert f"print_orders  shop.c:{line_of('shop.c', 'print_orders')}\n        main  " in shown


def test_filters_match_any_frame(shop, everything):
    result = report("--filter", "^take_*s$", shop)
    assert functions(result) == {"new_order"} and result["totals"]["allocs"] == 1000
    assert functions(report("--exclude", "order", shop)) == {"count_stock", "lose_receipt"}
    assert "No stack matches" in text("--filter", "^orders", shop)
    assert report("--category", "work*", everything)["totals"]["alloc_bytes"] == 300000
    assert functions(report("--thread", "worker", everything)) == {"work", "worker"}


@pytest.mark.parametrize(
    "habit, found",
    [
        ("small_steps", [("small_steps", "grow_buffer", "16 B at a time")]),
        ("temporary", [("temporary", "format_line", "50,000 of 50,000")]),
        ("growing", [("growing", "remember", "5 dumps")]),
        ("doubling", []),
        ("growing_with_a_rest", []),
    ],
)
def test_findings(tmp_path, habit, found):
    findings = report(record(tmp_path, PROGRAMS / "report" / "habits", habit))["findings"]
    assert [(one["kind"], one["function"]) for one in findings] == [one[:2] for one in found]
    assert all(one[2] in findings[0]["evidence"] for one in found)
    assert ("FINDINGS" in text(tmp_path)) == bool(found)


def on_terminal(*arguments, **variables):
    ours, theirs = pty.openpty()
    command = [REPORT, *arguments]
    env = environment(TERM="xterm", **variables)
    status = subprocess.run(command, stdout=theirs, stderr=theirs, env=env, timeout=60).returncode
    shown = os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    return status, shown


def test_colour_only_on_a_terminal_without_no_color(shop):
    assert b"\033[1m" in on_terminal(shop)[1]
    assert b"\033" not in on_terminal(shop, NO_COLOR=1)[1]
    assert "\033" not in text(shop)


def test_binary_formats_stay_off_the_terminal(shop):
    status, shown = on_terminal("--format", "pprof", shop)
    assert status == 2 and b"name a file with -o" in shown


def test_help_and_version():
    assert "Examples:" in text("--help") and max(map(len, text("-h").splitlines())) <= 80
    assert re.fullmatch(r"mtrack-report \d+\.\d+\.\d+\n", text("--version"))


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("--format yaml", "unknown format 'yaml'; choose from text, json"),
        ("--sort size", "unknown key 'size'; choose from allocs"),
        ("--group line", "unknown group 'line'"),
        ("--top -1", "needs a number"),
        ("--limit allocs", "needs KEY=VALUE"),
        ("--limit allocs=-1", "the value must be"),
        ("--limit allocs=1,000", "the value must be"),
        ("--limit allocs=5%", "the value must be"),
        ("--limit allocs=+5%", "needs --diff"),
        ("--sysroot /nowhere", "no such folder"),
        ("--diff . --format prometheus", "cannot show a --diff"),
        ("--frobnicate", "unrecognized option"),
    ],
)
def test_bad_usage(shop, arguments, words):
    assert words in error(*arguments.split(), shop)
