"""Sites get the user's function and line, or no name at all; never a wrong one."""

import functools
import http.server
import os
import re
import shutil
import threading

import pytest
from handmade import Dump
from reporting import SHOP, SOURCES, build_shop, functions, line_of, only, record, text
from support import report, run

NAMES = {"new_order", "print_orders", "lose_receipt", "count_stock"}


def build_id(program):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout)[1]


def split_debug(program, debug):
    debug.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", program, debug)
    run("strip", program)


@pytest.mark.parametrize(
    "compiler, flags",
    [("gcc", flags) for flags in ["-O0", "-O2", "-gdwarf-4", "-flto", "-no-pie", "-gsplit-dwarf"]]
    + [("clang", "-O2")],
)
def test_c_site_is_the_inlined_caller_of_the_wrapper(tmp_path, compiler, flags):
    program = build_shop(tmp_path / "shop", flags, compiler=compiler)
    sites = report("--stacks", record(tmp_path, program))["sites"]
    site = only(sites, function="new_order")
    assert (site["line"], site["via"]) == (line_of("shop.c", "new_order"), "xmalloc")
    assert site["file"] == str(SOURCES / "shop.c")
    assert (site["module"], site["allocs"], site["max_bytes"]) == ("shop", 1000, 1_000_000)
    frames = site["stacks"][0]["frames"]
    assert [(frame["function"], frame["inlined"]) for frame in frames[:4]] == [
        ("xmalloc", False),
        ("new_order", True),
        ("take_orders", False),
        ("main", False),
    ]
    assert frames[2]["line"] == line_of("shop.c", "take_orders")
    assert only(sites, function="lose_receipt")["line"] == line_of("shop.c", "lose_receipt")


@pytest.mark.parametrize("compiler, level", [("g++", "-O0"), ("g++", "-O2"), ("clang++", "-O2")])
def test_cxx_sites_look_through_the_standard_library(tmp_path, compiler, level):
    run(compiler, "-std=c++17", "-g", level, SOURCES / "library.cpp", "-o", tmp_path / "library")
    sites = report(record(tmp_path, tmp_path / "library"))["sites"]
    pages = only(sites, function="(anonymous namespace)::bind_pages")
    assert (pages["line"], pages["allocs"]) == (line_of("library.cpp", "bind_pages"), 11)
    assert pages["via"].startswith("std::vector<") and pages["via"].endswith("::push_back")
    assert only(sites, function="library::Catalogue<int>::add")["allocs"] == 200
    cover = only(sites, line=line_of("library.cpp", "cover"))
    assert cover["function"].startswith("main::") and cover["alloc_bytes"] == 50 * 777


@pytest.mark.parametrize("level", ["0", "3"])
def test_rust_sites_look_through_the_standard_library(tmp_path, level):
    run("rustc", "-g", f"-Copt-level={level}", SOURCES / "garden.rs", "-o", tmp_path / "garden")
    sites = report(record(tmp_path, tmp_path / "garden"))["sites"]
    plant = only(sites, function="garden::Garden::plant")
    assert plant["line"] == line_of("garden.rs", "plant") and plant["allocs"] > 500
    assert only(sites, function="garden::harvest")["line"] == line_of("garden.rs", "harvest")


def test_symbols_without_debug_information_give_functions(tmp_path):
    site = report(record(tmp_path, build_shop(tmp_path / "shop", "-g0")))["sites"][0]
    assert (site["function"], site["file"], site["line"]) == ("take_orders", None, None)


def test_stripped_code_gets_an_offset_and_its_nearest_named_caller(tmp_path):
    program = build_shop(tmp_path / "shop", "-s", "-rdynamic")
    result = report(record(tmp_path, program))
    assert functions(result) == {None}
    site = result["sites"][0]
    assert (site["name"], site["caller"]) == (f"shop+{site['offset']:#x}", "main")
    assert "under main" in text(tmp_path) and "Stripped: shop." in text(tmp_path)


@pytest.mark.parametrize("identity", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_a_rebuilt_program_names_nothing(tmp_path, identity):
    program = build_shop(tmp_path / "shop", identity)
    assert functions(report(record(tmp_path, program))) == NAMES
    build_shop(program, identity, "-O0")
    assert functions(report(tmp_path)) == {None}
    assert "Changed since the run" in text(tmp_path)


@pytest.mark.parametrize("identity", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_a_debug_link_is_followed_only_to_the_right_file(tmp_path, identity):
    program = build_shop(tmp_path / "shop", identity)
    debug = tmp_path / ".debug" / "shop.dbg"
    split_debug(program, debug)
    run("objcopy", f"--add-gnu-debuglink={debug}", program)
    assert functions(report(record(tmp_path, program))) == NAMES
    build_shop(debug, identity, "-O0")
    assert functions(report(tmp_path)) == {None}


def test_debug_dir_finds_a_build_id_even_without_the_binary(tmp_path):
    program = build_shop(tmp_path / "shop")
    identity = build_id(program)
    split_debug(program, tmp_path / "debug" / ".build-id" / identity[:2] / f"{identity[2:]}.debug")
    record(tmp_path, program)
    program.unlink()
    assert "Not found" in text(tmp_path)
    assert functions(report("--debug-dir", tmp_path / "debug", tmp_path)) == NAMES


def test_debug_information_shared_by_dwz(tmp_path):
    programs = [build_shop(tmp_path / name) for name in ("shop", "twin")]
    (tmp_path / "debug" / ".dwz").mkdir(parents=True)
    run("dwz", "-m", tmp_path / "debug/.dwz/all", "-M", "/usr/lib/debug/.dwz/all", *programs)
    record(tmp_path, programs[0])
    assert functions(report("--debug-dir", tmp_path / "debug", tmp_path)) == NAMES
    assert functions(report(tmp_path)) <= NAMES | {"take_orders"}


def test_sysroot(tmp_path):
    program = build_shop(tmp_path / "bin" / "shop")
    record(tmp_path, program)
    moved = tmp_path / "root" / program.relative_to("/")
    moved.parent.mkdir(parents=True)
    shutil.move(program, moved)
    assert functions(report("--sysroot", tmp_path / "root", tmp_path)) == NAMES


def test_debuginfod_is_asked_only_when_it_is_set(tmp_path):
    program = build_shop(tmp_path / "shop")
    split_debug(program, tmp_path / "served" / "buildid" / build_id(program) / "debuginfo")
    record(tmp_path, program)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        settings = dict(DEBUGINFOD_CACHE_PATH=tmp_path / "cache", no_proxy="127.0.0.1")
        try:
            assert "new_order" not in text(tmp_path, **settings)
            assert not (tmp_path / "cache").exists()
            url = f"http://127.0.0.1:{server.server_port}"
            assert "new_order" in text(tmp_path, DEBUGINFOD_URLS=url, **settings)
        finally:
            server.shutdown()


def test_a_module_path_that_is_no_regular_file_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    dump = Dump().allocate(0x1234)
    dump.tables["modules"][0]["path"] = str(tmp_path / "pipe")
    assert report(dump.write(tmp_path / "a.mtrack"))["sites"][0]["name"] == "pipe+0x1234"


def test_wrappers_come_from_the_run_or_the_command_line(tmp_path):
    record(tmp_path / "set", SHOP, MTRACK_WRAPPERS="new_*")
    record(tmp_path / "plain", SHOP)
    for result in report(tmp_path / "set"), report("--wrappers", "new_*", tmp_path / "plain"):
        assert only(result["sites"], function="take_orders")["via"] == "new_order"


def test_an_unnamed_frame_below_a_wrapper_is_part_of_it(tmp_path):
    dump = Dump().allocate(0x50, "sqlite3Malloc", "open_table", "main")
    assert functions(report(dump.write(tmp_path / "a.mtrack"))) == {"open_table"}
