import pytest
from scenarios import figures, gaps, play, sites

BUILDS = ["stacks", "stacks-O0", "stacks-fno-omit-frame-pointer", "stacks-mstackrealign"]
builds = pytest.mark.parametrize("build", BUILDS)


def stacks(result):
    return [stack for site in sites(result, "leaf") for stack in site["stacks"]]


def functions(stack):
    return [frame["function"] for frame in stack["frames"]]


@builds
def test_stacks_that_differ_far_from_the_leaf_stay_apart(tmp_path, allocator, build):
    result = play(tmp_path, build, "twins", allocator=allocator)
    found = {}
    for stack in stacks(result):
        path = " ".join(functions(stack)[:6])
        found[path] = found.get(path, 0) + stack["alloc_bytes"]
    assert found == {
        "leaf realigned variable left twins main": 4000 * 40,
        "leaf realigned variable right twins main": 2000 * 41,
    }
    assert gaps(result) == {}


@builds
@pytest.mark.parametrize("levels, depth", [(100, ""), (3000, 4096)])
def test_a_stack_within_the_limit_is_whole(tmp_path, build, levels, depth):
    result = play(tmp_path, build, "deep", levels, MTRACK_DEPTH=depth)
    for stack in stacks(result):
        assert functions(stack)[: levels + 3] == ["leaf"] + ["recurse"] * levels + ["deep", "main"]
    assert (figures(result, "leaf", "allocs"), gaps(result)) == ([1000], {})


@pytest.mark.parametrize("levels, depth", [(200, 128), (3000, 128), (100, 5), (100, 1)])
def test_the_depth_limit_keeps_the_innermost_frames_and_counts_a_gap(tmp_path, levels, depth):
    result = play(tmp_path, "stacks", "deep", levels, MTRACK_DEPTH=depth if depth != 128 else "")
    assert [functions(stack) for stack in stacks(result)] == [["leaf"] + ["recurse"] * (depth - 1)]
    assert gaps(result) == {"depth_limit": 1000}
    assert figures(result, "leaf", "allocs max_bytes") == [1000, 40]


@builds
def test_the_site_is_outside_libc_and_wrappers(tmp_path, build):
    def held(**variables):
        result = play(tmp_path, build, "wrapped", **variables)
        return [figures(result, name, "live_bytes max_bytes") for name in ("wrapped", "grab")]

    assert held() == [[6, 6], [20, 20]]
    assert held(MTRACK_WRAPPERS="other, gr?b") == [[26, 26], [0, 0]]
