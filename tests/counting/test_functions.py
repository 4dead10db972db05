"""Every function that mtrack stands in front of is counted once, with the right bytes."""

import pytest
from scenarios import LARGE, SMALL, figures, gaps, play

ALLOCATIONS = """malloc calloc realloc reallocarray posix_memalign aligned_alloc memalign valloc
    free_sized free_aligned_sized dallocx sdallocx""".split()
CHECKED = "memcpy memmove mempcpy wmemcpy wmemmove strcpy stpcpy strncpy strcat strncat".split()
COPIES = CHECKED + [f"{name}_chk" for name in CHECKED] + ["bcopy", "strdup", "strndup"]
OPERATORS = [
    f"{form}_{kind}"
    for form in ("single", "array")
    for kind in "plain sized nothrow aligned aligned_sized aligned_nothrow".split()
]
HEAP = "allocs alloc_bytes frees live_blocks live_bytes reallocs"
TIMES = 3000

sizes = pytest.mark.parametrize("size", [SMALL, LARGE])
timing = pytest.mark.parametrize("timing", [0, 1])


def all_but_the_last_freed(size):
    return [TIMES, TIMES * size, TIMES - 1, 1, size, 0]


@timing
@pytest.mark.parametrize("size", [0, 8, SMALL, LARGE])
def test_allocation_functions(tmp_path, allocator, size, timing):
    result = play(
        tmp_path, "functions", "allocations", TIMES, size, allocator=allocator, MTRACK_TIMING=timing
    )
    for name in ALLOCATIONS:
        assert figures(result, f"by_{name}", HEAP) == all_but_the_last_freed(size), name
    assert figures(result, "by_pvalloc", HEAP) == [1, size, 0, 1, size, 0]
    assert result["totals"]["frees"] == len(ALLOCATIONS) * (TIMES - 1)
    assert result["totals"]["copies"] == 0
    assert (gaps(result), result["stderr"]) == ({}, "")


@sizes
@timing
def test_operators_new_and_delete(tmp_path, allocator, size, timing):
    result = play(
        tmp_path, "operators", "operators", TIMES, size, allocator=allocator, MTRACK_TIMING=timing
    )
    for name in OPERATORS:
        assert figures(result, name, HEAP) == all_but_the_last_freed(size), name
    assert result["totals"]["frees"] == len(OPERATORS) * (TIMES - 1)
    assert gaps(result) == {}


def test_new_of_nothing_counts_what_reaches_the_allocator(tmp_path, allocator):
    result = play(tmp_path, "operators", "operators", 1, 0, allocator=allocator)
    assert figures(result, "single_plain", "allocs alloc_bytes") == [1, int(allocator == "glibc")]


@sizes
@timing
def test_copy_functions(tmp_path, allocator, size, timing):
    result = play(
        tmp_path, "functions", "copies", TIMES, size, allocator=allocator, MTRACK_TIMING=timing
    )
    for name in COPIES:
        assert figures(result, f"by_{name}", "copies copy_bytes") == [TIMES, TIMES * size], name
    for name in ("by_strdup", "by_strndup"):
        assert figures(result, name, "allocs alloc_bytes frees") == [TIMES, TIMES * size, TIMES]
    assert result["totals"]["copy_bytes"] == len(COPIES) * TIMES * size
    assert gaps(result) == {}


def test_copies_can_be_left_out(tmp_path):
    result = play(tmp_path, "functions", "copies", TIMES, SMALL, MTRACK_COPIES=0)
    assert (result["totals"]["copies"], result["totals"]["allocs"]) == (0, 2 * TIMES)
    assert play(tmp_path, "api", "labels", MTRACK_COPIES=0)["totals"]["copies"] == 0


def test_a_signal_handlers_copies_are_the_programs(tmp_path, allocator):
    result = play(tmp_path, "api", "handler", allocator=allocator)
    assert figures(result, "copy_in_handler", "copies copy_bytes") == [1000, 2000]
    assert gaps(result) == {}
