"""Programs that are hard on profilers behave as they do natively, and their profiles are right."""

import os
import tempfile
from pathlib import Path

import pytest
from lifecycle.processes import LANDMARK, only_dumps
from support import JEMALLOC, LIBRARY, PROGRAMS, environment, preloaded, profile, report, run, total

HOSTS = PROGRAMS / "hosts"
POWERS = 2**17 - 1  # 1 + 2 + 4 + ... + 65536
HAS_LANDMARK = {"landmark": {"allocs": 1, "live_bytes": LANDMARK}}

# The figures of each host's functions, worked out from its source.
EXPECTED = {
    "address_reuse": {
        "twin_a": {"allocs": 20, "live_bytes": 20 * 1111, "copy_bytes": 2000},
        "twin_b": {"allocs": 20, "live_bytes": 20 * 2222, "copy_bytes": 2000},
    },
    "address_space_limit": HAS_LANDMARK | {"take_megabytes": {"live_bytes": 0}},
    "allocator_corners": {
        "empty_blocks": {"allocs": 2, "alloc_bytes": 0, "frees": 2},
        "refusals": {"allocs": 1, "live_bytes": 48, "failures": 6},
        "alignments": {"allocs": 17 * 4 + 1, "live_blocks": 0},
        "fill_and_resize": {"reallocs": 69, "alloc_bytes": 69 * 2500, "live_blocks": 0},
    },
    "alternate_stack": {
        "on_fault": {"copies": 100, "copy_bytes": 1500},
        "recovered": {"live_bytes": 2400, "copy_bytes": 600},
    },
    "before_main": {
        "earliest": {"allocs": 3, "alloc_bytes": 2**20 + 800, "live_bytes": 0, "copy_bytes": 6},
        "main": {"reallocs": 2, "live_bytes": 0},
        "library_stop": {"alloc_bytes": 77, "live_bytes": 0},
    },
    "copy_in_handler": {"on_tick": {"copies": 300, "copy_bytes": 6000}},
    "coroutines": HAS_LANDMARK | {"step": {"live_bytes": 50 * 40, "copies": 50}},
    "cxx_plugin": {"make_buffer": {"allocs": 5, "alloc_bytes": 1500, "live_bytes": 0}},
    "daemonize": HAS_LANDMARK,
    "deepbind": HAS_LANDMARK | {"courier_bring": {"allocs": 0}},
    "errno_and_dlerror": {"first_uses": {"allocs": 2 * 10 * 10, "live_bytes": 0}},
    "exit_race": {"landmark": {"allocs": 20, "live_bytes": 20 * LANDMARK}},
    "exit_without_handlers": HAS_LANDMARK,
    "failing_new": {
        "patient_handler": {"allocs": 12, "alloc_bytes": 12 * 120, "live_bytes": 0},
        "afterwards": {"allocs": 2, "live_bytes": LANDMARK},
    },
    "float_traps": HAS_LANDMARK,
    "fork_among_threads": {
        "before_forking": {"allocs": 1, "live_bytes": 900},
        "child_work": {"allocs": 30, "live_bytes": 30 * 500},
    },
    "fork_handlers": HAS_LANDMARK | {"release_in_child": {"live_bytes": 55}},
    "fork_in_handler": {"landmark": {"allocs": 51, "live_bytes": 51 * LANDMARK}},
    "fork_without_handlers": HAS_LANDMARK | {"in_child": {"live_bytes": 1000}},
    "generated_code": HAS_LANDMARK,
    "handmade_coroutines": {"body": {"live_bytes": 120}},
    "iconv_modules": {"twin_a": {"allocs": 60, "live_bytes": 6000, "copies": 60}},
    "jump_from_handler": {"between_timeouts": {"live_bytes": 5000}},
    "loader_lock": {
        "while_locked": {"live_bytes": 64, "copy_bytes": 6},
        "under_dlopen": {"alloc_bytes": 2 * 4321, "live_bytes": 0},
    },
    "main_ends_first": HAS_LANDMARK | {"courier_bring": {"live_bytes": 72}},
    "many_threads": {"hold_and_wait": {"allocs": 2000, "frees": 2000}},
    "memcpy_versions": {
        "current_version": {"copies": 17, "copy_bytes": POWERS},
        "old_version": {"copies": 34, "copy_bytes": 2 * POWERS},
        "fortified": {"copies": 17, "copy_bytes": POWERS},
    },
    "odd_frames": {"variable": {"live_bytes": 200 * 11}, "realigned": {"live_bytes": 100 * 22}},
    "own_libunwind": HAS_LANDMARK | {"trace": {"frees": 10}},
    "own_sigusr1": HAS_LANDMARK,
    "plugin_tls": {"count_in_tls": {"allocs": 50, "copies": 100}},
    "realloc_race": {
        "resize_often": {"allocs": 300_000, "frees": 300_000, "alloc_bytes": 10**9, "live_bytes": 0}
    },
    "replaced_new": {"with_header": {"allocs": 4, "alloc_bytes": 1064, "live_bytes": 0}},
    "reused_descriptors": HAS_LANDMARK | {"wide_frames": {"allocs": 2000, "live_bytes": 0}},
    "roomy_handler": HAS_LANDMARK,
    "root_scanner": HAS_LANDMARK,
    "runpath": {"courier_bring": {"live_bytes": 72, "copy_bytes": 7}},
    "signal_storm": {"on_tick": {"copies": 20000}, "allocate_along": {"live_bytes": 0}},
    "single_thread": HAS_LANDMARK,
    "thread_cancellation": {
        "in_cleanup": {"live_bytes": 20 * 30},
        "in_key_destructor": {"allocs": 20 * 4, "live_bytes": 20 * 70},
    },
    "tiny_stack": {"cramped": {"allocs": 2, "live_bytes": 9000, "copy_bytes": 4096}},
    "vector_after_environment": HAS_LANDMARK,
    "vfork_spawn_exec": HAS_LANDMARK
    | {"in_every_image": {"live_bytes": 4000}, "by_vfork": {"copies": 0}},
    "weak_sdallocx": {"sized_free": {"allocs": 10, "frees": 10}},
}
PROCESSES = {
    "address_space_limit": 2,
    "daemonize": 3,
    "exit_race": 21,
    "fork_among_threads": 31,
    "fork_handlers": 2,
    "fork_in_handler": 51,
    "fork_without_handlers": 3,
    "memcpy_versions": 2,
    "vfork_spawn_exec": 4,
}
# Gaps that a host may cause. Any other fails the test.
GAPS = {
    "address_space_limit": {
        "no_memory_for_stack",
        "untracked_block",
        "unknown_free",
        "unrecorded_call",
    },
    "copy_in_handler": {"no_unwind_info"},  # a signal may land in the linker's stubs
    "coroutines": {"no_unwind_info"},
    "deepbind": {"unknown_free", "missed_free"},
    "fork_among_threads": {"fork_in_progress"},
    "fork_handlers": {"fork_in_progress"},
    "generated_code": {"no_unwind_info"},
    "handmade_coroutines": {"no_unwind_info"},
    "signal_storm": {"no_unwind_info"},
}
# These fail over jemalloc without any profiler.
GLIBC_ONLY = {"deepbind", "replaced_new"}

CASES = [
    (host, allocator)
    for host in EXPECTED
    for allocator in ("glibc", "jemalloc", "linked")
    if allocator == "glibc" or host not in GLIBC_ONLY
]


def assert_ok(program, *arguments, **options):
    result = run(program, *arguments, timeout=60, **options)
    assert (result.stdout, result.stderr) == ("ok\n", "")


def program_of(host, allocator):
    return HOSTS / (f"{host}-linked" if allocator == "linked" else host)


@pytest.mark.parametrize("host, allocator", CASES)
def test_host_is_unharmed_and_its_profile_right(tmp_path, host, allocator):
    program, folder = program_of(host, allocator), tmp_path / "dumps"
    native = environment(LD_PRELOAD=JEMALLOC if allocator == "jemalloc" else "")
    assert_ok(program, env=native, cwd=tmp_path)
    assert_ok(program, env=preloaded(folder, allocator), cwd=tmp_path)

    result = report(folder)
    found = {
        function: {key: total(result, function, key) for key in figures}
        for function, figures in EXPECTED[host].items()
    }
    assert found == EXPECTED[host]
    assert len(only_dumps(folder)) == len(result["processes"]) == PROCESSES.get(host, 1)
    assert {kind for kind, count in result["gaps"].items() if count} <= GAPS.get(host, set())


@pytest.mark.parametrize("host", EXPECTED)
def test_host_is_unharmed_with_every_option_on(tmp_path, host):
    options = {
        "MTRACK_SAMPLE": "4K",
        "MTRACK_TIMING": 1,
        "MTRACK_TICK_MS": 1,
        "MTRACK_CATEGORIES": "marks=landmark;plugins=twin_*",
    }
    assert_ok(HOSTS / host, env=preloaded(tmp_path / "dumps", **options), cwd=tmp_path)
    assert len(report(tmp_path / "dumps")["processes"]) == PROCESSES.get(host, 1)


def test_adding_the_folder_to_the_environment_keeps_the_vector(tmp_path):
    assert_ok(HOSTS / "vector_after_environment", env=environment(LD_PRELOAD=LIBRARY), cwd=tmp_path)


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_sanitized_program_is_unharmed(tmp_path, sanitizer):
    assert_ok(HOSTS / f"sanitized-{sanitizer}", env=preloaded(tmp_path))


def test_private_plugins_keep_their_own_operator_new(tmp_path):
    assert_ok(HOSTS / "private_new", env=preloaded(tmp_path))


def test_generated_code_ends_the_stack_as_a_counted_gap(tmp_path):
    result = profile(tmp_path, HOSTS / "generated_code")
    assert result["gaps"]["no_unwind_info"] == 32
    assert total(result, None, "alloc_bytes") == 32 * 333


def test_frees_of_unseen_blocks_are_counted(tmp_path):
    # A block that the plugin makes at the address of one that it freed looks like that one.
    assert 0 < profile(tmp_path, HOSTS / "deepbind")["gaps"]["unknown_free"] <= 200


needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root may chroot and change user")


@needs_root
def test_dump_after_dropping_privileges(allocator):
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o1733)
        assert_ok(HOSTS / "confined", "setuid", env=preloaded(name, allocator))
        assert [dump.stat().st_uid for dump in only_dumps(name)] == [65534]
        assert total(report(name), "landmark", "live_bytes") == LANDMARK


@needs_root
@pytest.mark.parametrize("how", ["chroot", "setuid"])
def test_folder_out_of_reach_is_one_line(tmp_path, allocator, how):
    folder = tmp_path / "dumps"
    folder.mkdir(mode=0o700)
    result = run(HOSTS / "confined", how, env=preloaded(folder, allocator), cwd=tmp_path)
    assert result.stdout == "ok\n"
    (line,) = result.stderr.splitlines()
    assert line.startswith("mtrack: ") and str(folder) in line
    assert not any((tmp_path / "jail").glob("*"))
