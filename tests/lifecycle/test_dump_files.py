"""Where dumps go, what they may hold, and what happens when they cannot be written."""

import os
import shutil
import stat

import pytest
from lifecycle.processes import LANDMARK, LIFECYCLE, only_dumps, release, waiting
from support import LIBRARY, dumps, environment, preloaded, report, run, total


@pytest.mark.parametrize("umask", [0, 0o022, 0o277])
def test_dump_is_private(tmp_path, umask):
    run(LIFECYCLE / "repeat", "pairs", 1, env=preloaded(tmp_path), umask=umask)
    assert [stat.S_IMODE(dump.stat().st_mode) for dump in only_dumps(tmp_path)] == [0o600]


def test_existing_names_are_neither_overwritten_nor_followed(tmp_path):
    folder, precious, absent = tmp_path / "dumps", tmp_path / "precious", tmp_path / "absent"
    folder.mkdir()
    precious.write_text("keep")
    with waiting("read", env=preloaded(folder)) as process:
        names = [folder / f"waiting.{process.pid}.{number}.mtrack" for number in range(6)]
        names[0].write_text("keep")
        names[1].symlink_to(precious)
        names[2].symlink_to(absent)
        names[3].mkdir()
        os.mkfifo(names[4])
        release(process)
    assert names[0].read_text() == precious.read_text() == "keep"
    assert names[1].is_symlink() and names[2].is_symlink() and not absent.exists()
    assert sorted(folder.iterdir()) == names
    assert total(report(names[5]), "landmark", "live_bytes") == LANDMARK


def test_dump_holds_no_heap_contents_or_environment(tmp_path):
    with waiting("read", env=preloaded(tmp_path, SECRET="swordfish")) as process:
        release(process)
    (dump,) = only_dumps(tmp_path)
    assert total(report(dump), "main", "live_bytes") == len("swordfish") + 1
    assert b"swordfish" not in dump.read_bytes() and b"SECRET" not in dump.read_bytes()


def test_size_does_not_follow_the_length_of_the_run(tmp_path):
    sizes = []
    for count in (100, 5_000_000):
        run(LIFECYCLE / "repeat", "pairs", count, env=preloaded(tmp_path / str(count)))
        sizes += [dump.stat().st_size for dump in only_dumps(tmp_path / str(count))]
    assert sizes[1] < sizes[0] + 4096


@pytest.mark.parametrize("setting", [None, "new/nested folder"])
def test_children_write_to_the_same_folder(tmp_path, setting):
    (tmp_path / "elsewhere").mkdir()
    shutil.copy(LIBRARY, tmp_path)
    variables = {"LD_PRELOAD": "./libmtrack.so"} | ({"MTRACK_DIR": setting} if setting else {})
    result = run(LIFECYCLE / "family", env=environment(**variables), cwd=tmp_path)
    assert (result.stdout, result.stderr) == ("ok\n" * 5, "")
    assert not any((tmp_path / "elsewhere").iterdir())
    assert total(report(*dumps(tmp_path / (setting or "."))), "landmark", "allocs") == 5


def assert_went_on(result, folder):
    """Each of the two dumps is either whole or one line."""
    lines = result.stderr.splitlines()
    assert result.stdout == "ok\n"
    assert all(line.startswith("mtrack: ") and str(folder) in line for line in lines)
    assert len(lines) <= 2 and (lines or len(only_dumps(folder)) == 2)
    for dump in only_dumps(folder):
        assert total(report(dump), "landmark", "live_bytes") == LANDMARK


@pytest.mark.parametrize("obstacle", ["removed_folder", "no_descriptor", "no_memory", "file_size"])
def test_obstacle_in_the_process(tmp_path, obstacle):
    result = run(LIFECYCLE / "obstacles", obstacle, env=preloaded(tmp_path), status=7)
    assert_went_on(result, tmp_path)
    if obstacle == "file_size":
        assert "too large" in result.stderr.lower()


def test_complaint_to_a_broken_pipe_does_not_kill(tmp_path):
    result = run(LIFECYCLE / "obstacles", "broken_stderr", env=preloaded(tmp_path), status=7)
    assert result.stdout == "ok\n" and only_dumps(tmp_path) == []


def test_folder_is_a_file(tmp_path):
    (tmp_path / "file").write_text("keep")
    result = run(LIFECYCLE / "obstacles", "none", env=preloaded(tmp_path / "file"), status=7)
    assert result.stdout == "ok\n" and str(tmp_path / "file") in result.stderr
    assert (tmp_path / "file").read_text() == "keep"


@pytest.mark.parametrize("options, cause", [("size=4k", "no space"), ("ro", "read-only")])
def test_full_or_read_only_disk(tmp_path, options, cause):
    private = ["unshare", "--map-root-user", "--mount"]
    if run(*private, "mount", "-t", "tmpfs", "none", tmp_path, status=None).returncode != 0:
        pytest.skip("needs a mount namespace of its own")
    script = (
        'mount -t tmpfs -o "$1" none "$2" && MTRACK_DIR="$2" LD_PRELOAD="$3" "$4" none;'
        ' status=$?; ls -A "$2"; exit $status'
    )
    arguments = (options, tmp_path, LIBRARY, LIFECYCLE / "obstacles")
    result = run(*private, "sh", "-c", script, "sh", *arguments, status=7)
    assert_went_on(result, tmp_path)
    assert cause in result.stderr.lower()
