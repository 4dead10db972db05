"""Many files, bad files, and the output file."""

import json
import os
import resource
import shutil
import subprocess

import pytest
from handmade import Dump
from reporting import FORMATS, SHOP, error, functions, only, record, text
from support import REPORT, ROOT, dumps, report, run

SAMPLE = ROOT / "tests" / "samples" / "version1.mtrack"


@pytest.fixture
def dump(tmp_path):
    return dumps(record(tmp_path, SHOP))[0]


def test_processes_add_up_by_build_id(tmp_path):
    elsewhere = shutil.copy(SHOP, tmp_path / "renamed")
    record(tmp_path, elsewhere, 100)
    record(tmp_path, SHOP, 300)
    os.unlink(elsewhere)
    result = report(tmp_path)
    site = only(result["sites"], function="new_order")
    assert (site["allocs"], site["max_bytes"], site["max_is_at_least"]) == (400, 300_000, True)
    assert [process["peak_bytes"] for process in result["processes"]] == [100_000, 300_000]
    assert result["totals"]["peak_bytes"] == 300_000
    assert "2 processes" in text(tmp_path) and "PROCESSES" in text(tmp_path)
    assert report("--process", "ren*", tmp_path)["totals"]["peak_bytes"] == 100_000
    assert "no process matches" in error("--process", "other", tmp_path)


def test_only_the_newest_dump_of_an_image_counts_and_only_once(tmp_path):
    Dump(sequence=9).allocate("main", size=900).write(tmp_path / "a.mtrack")
    Dump(sequence=2).allocate("main", size=200).write(tmp_path / "z.mtrack")
    Dump(image=2).allocate("main", size=1).write(tmp_path / "same_pid_after_exec.mtrack")
    assert report(tmp_path, tmp_path / "a.mtrack")["totals"]["live_bytes"] == 901


def test_more_files_than_descriptors(tmp_path):
    for image in range(300):
        Dump(image=image).allocate("main").write(tmp_path / f"{image}.mtrack")
    shown = run("sh", "-c", 'ulimit -n 20 && exec "$0" -f json "$1"', REPORT, tmp_path).stdout
    assert json.loads(shown)["totals"]["allocs"] == 300


def test_standard_input(dump):
    command = [REPORT, "-f", "json", "-"]
    shown = subprocess.run(command, input=dump.read_bytes(), capture_output=True, check=True).stdout
    assert json.loads(shown)["totals"] == report(dump)["totals"]


@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda data: b"", "the file is empty"),
        (lambda data: data[:-9], "the dump is cut off"),
        (lambda data: data + b"\n", "bytes follow its end"),
        (lambda data: data.replace(b"shop", b"shoe"), "checksum"),
        (lambda data: b"heap profile: 1: 2\n", "not an mtrack dump"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, dump, damage, cause):
    bad = tmp_path / "bad.mtrack"
    bad.write_bytes(damage(dump.read_bytes()))
    among_good = run(REPORT, tmp_path, status=2)
    assert among_good.stderr.startswith(f"mtrack-report: {bad}: ") and cause in among_good.stderr
    assert "new_order" in among_good.stdout and "Incomplete: 1 file" in among_good.stdout
    assert error(bad) == among_good.stderr


def test_paths_that_lead_to_no_dump(tmp_path):
    assert "No such file" in error(tmp_path / "absent.mtrack")
    assert "no .mtrack files" in error(tmp_path)
    assert "not an mtrack dump" in error("/dev/zero")
    os.mkfifo(tmp_path / "pipe.mtrack")
    assert "not a regular file" in error(tmp_path)
    assert "name a dump" in error()


def test_output_never_replaces_an_input_or_another_dump(tmp_path, dump):
    before = dump.read_bytes()
    (tmp_path / "link").symlink_to(dump)
    assert "one of the inputs" in error("-f", "packed", "-o", tmp_path / "link", tmp_path)
    assert "would be lost" in error("-o", dump, SAMPLE)
    assert dump.read_bytes() == before


@pytest.mark.parametrize("name", FORMATS)
def test_a_failed_write_keeps_the_old_file(tmp_path, dump, name):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))

    out = tmp_path / "out"
    out.write_text("old")
    result = run(REPORT, "-f", name, "-o", out, dump, status=2, preexec_fn=limit)
    assert f"cannot write {out}: File too large" in result.stderr
    assert out.read_text() == "old" and set(tmp_path.iterdir()) == {out, dump}
    assert "No space left" in error("-f", name, "-o", "/dev/full", dump)


def test_output_goes_through_a_link_and_keeps_the_mode(tmp_path, dump):
    (tmp_path / "real").touch(0o640)
    (tmp_path / "link").symlink_to("real")
    assert text("-o", tmp_path / "link", dump) == ""
    assert (tmp_path / "real").read_text() == text(dump)
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o640


def test_a_dump_of_format_version_1_opens_whole():
    result = report("--stacks", SAMPLE)
    assert functions(result) == {"work", "worker", "map_arena", "ask_too_much", "resize", "main"}
    work = only(result["sites"], function="work")
    assert (work["file"], work["line"]) == ("tests/programs/report/everything.c", 14)
    assert (work["live_bytes"], work["at_peak_bytes"], work["max_bytes"]) == (300_000,) * 3
    assert work["time_ns"] > 0
    assert only(result["sites"], function="worker")["copy_bytes"] == 4096
    totals = result["totals"]
    assert (totals["allocs"], totals["frees"], totals["reallocs"]) == (4, 2, 1)
    assert (totals["mapped_bytes"], totals["pool_live_bytes"]) == (32 << 20, 640)
    process = only(result["processes"], command="./everything worker", trigger="exit")
    assert process["dump_time_ns"] > 0 and process["rss_bytes"] > 32 << 20
    assert only(result["categories"], name="worker")["max_bytes"] == 300_000
    assert only(result["threads"], name="worker")["ended"]
    assert result["unmatched_rules"] == [{"category": "cache", "glob": "cache_*"}]
    assert only(result["failures"], cause="too_large")["function"] == "ask_too_much"
    assert result["reallocs"]["shrunk"] == 1
    assert result["sizes"]["copies"] == [{"min_bytes": 4096, "max_bytes": 8191, "count": 1}]
    assert result["timeline"]["points"][-1]["categories"]["worker"] == 300_000
    assert only(result["own_memory"], name="block_table")["max_bytes"] > 0
