"""Each export, read by its real consumer."""

import re
import shutil

import pytest
from handmade import Dump
from reporting import SHOP, line_of, record, text
from support import PROGRAMS, REPORT, dumps, environment, report, run


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return record(tmp_path_factory.mktemp("shop"), SHOP)


def export(path, name, *arguments):
    text("--format", name, "-o", path, *arguments)
    return path


def pprof(*files, options):
    assert all(file.is_file() for file in files), "pprof would take the name for a URL"
    scratch = files[0].parent
    env = environment(HOME=scratch, PPROF_TMPDIR=scratch, GOCACHE=scratch / "cache")
    return run("go", "tool", "pprof", *options.split(), *files, env=env).stdout


def cumulative(shown, function):
    return int(re.search(rf"(-?\d+)B? +\S+%  {function}\b", shown)[1])


@pytest.mark.parametrize(
    "measure, function, value",
    [
        ("alloc_objects", "new_order", 1000),
        ("alloc_space", "main", 1_008_100),
        ("inuse_objects", "lose_receipt", 10),
        ("inuse_space", "main", 100),
        ("peak_space", "take_orders", 1_000_000),
        ("copy_space", "print_orders", 500_000),
    ],
)
def test_pprof_reads_each_measure(tmp_path, shop, measure, function, value):
    file = export(tmp_path / "shop.pb.gz", "pprof", shop)
    shown = pprof(file, options=f"-top -unit=B -nodefraction=0 -sample_index={measure}")
    assert cumulative(shown, function) == value
    assert "File: shop\n" in shown


def test_pprof_has_lines_and_inlining(tmp_path, shop):
    shown = pprof(export(tmp_path / "shop.pb.gz", "pprof", shop), options="-top -lines")
    assert "Type: alloc_space" in shown
    assert re.search(rf"new_order \S*shop.c:{line_of('shop.c', 'new_order')} \(inline\)", shown)


def test_pprof_tags_name_the_site_above_a_wrapper(tmp_path, shop):
    shown = pprof(export(tmp_path / "shop.pb.gz", "pprof", shop), options="-tags -unit=B")
    assert re.search(r"site: Total(.*\n)+ +1000000(\.0)?B .*: new_order\n", shown), shown


def test_pprof_merges_different_programs_and_keeps_categories(tmp_path, shop):
    other = record(tmp_path / "other", PROGRAMS / "report" / "everything", "worker")
    files = export(tmp_path / "a.pb.gz", "pprof", shop), export(tmp_path / "b.pb", "pprof", other)
    assert cumulative(pprof(*files, *files, options="-top -unit=B"), "work") == 600_000
    assert "worker" in pprof(files[1], options="-tags")


def test_pprof_of_a_diff(tmp_path, shop):
    file = export(tmp_path / "diff.pb.gz", "pprof", "--diff", shop, record(tmp_path, SHOP, 400))
    assert cumulative(pprof(file, options="-top -unit=B"), "new_order") == -600_000


def test_collapsed_stacks(shop):
    def lines(*options):
        return sorted(re.sub(r"^.*?;main;", "", line) for line in text(*options).splitlines())

    assert lines("-f", "collapsed", shop) == [
        "count_stock 8000",
        "lose_receipt;strdup 100",
        "take_orders;new_order;xmalloc 1000000",
    ]
    assert lines("-f", "collapsed", "--metric", "copies", shop)[1] == "print_orders 1000"
    assert lines("-f", "collapsed", "--metric", "max_bytes", shop)[2].endswith(" 1000000")
    assert lines("-f", "collapsed", "--diff", shop, shop)[0] == "count_stock 8000 8000"


def test_prometheus_passes_promtool(shop):
    shown = text("--format", "prometheus", shop)
    run("promtool", "check", "metrics", input=shown)
    assert 'mtrack_allocations_total{program="shop"} 1012\n' in shown
    assert 'live_bytes{program="shop",function="lose_receipt",module="shop"} 100\n' in shown


def test_prometheus_labels_are_bounded_and_add_up(tmp_path):
    dump = Dump()
    for number in range(100):
        dump.allocate(f"f{number}", size=10)
    shown = text("--format", "prometheus", dump.write(tmp_path / "a.mtrack"))
    values = re.findall(r"^mtrack_function_live_bytes\S+ (\d+)$", shown, re.MULTILINE)
    assert len(values) == 21 and sum(map(int, values)) == 1000


def test_a_packed_dump_needs_no_binaries(tmp_path):
    folder = tmp_path / "run"
    folder.mkdir()
    record(folder, shutil.copy(SHOP, folder), 10)
    record(folder, folder / "shop", 20)
    record(folder, shutil.copy(PROGRAMS / "report" / "habits", folder), "growing")
    assert len(dumps(folder)) == 8
    before = report("--stacks", folder)
    packed = export(tmp_path / "all.mtrack", "packed", folder)
    shutil.rmtree(folder)
    again = export(tmp_path / "again.mtrack", "packed", packed)
    assert again.read_bytes() == packed.read_bytes()
    after = report("--stacks", packed)
    for process in before["processes"]:
        process["path"] = str(packed)
    assert after == before and after["findings"]


def test_a_packed_file_that_is_cut_between_dumps_is_not_whole(tmp_path):
    for image in 1, 2:
        Dump(image=image).allocate("main").write(tmp_path / f"{image}.mtrack")
    packed = export(tmp_path / "packed", "packed", tmp_path)
    data = packed.read_bytes()
    packed.write_bytes(data[: data.rindex(data[:8])])
    assert "cut off between two dumps" in run(REPORT, packed, status=2).stderr


def test_pprof_reads_any_name_and_cut_stacks(tmp_path):
    dump = Dump().allocate(b"a\xff\nb", 0x10, cut=1).allocate(cut=3, size=7)
    file = export(tmp_path / "a.pb.gz", "pprof", dump.write(tmp_path / "a.mtrack"))
    shown = pprof(file, options="-top -unit=B")
    assert cumulative(shown, r"a\\xff\\x0ab") == cumulative(shown, r"\[no_unwind_info") == 100
    assert cumulative(shown, r"\[no_memory_for_stack") == 7
