"""make install, uninstall, deb and dist. Nothing is installed outside temporary folders."""

import os
import re
import shlex
import shutil

import pytest
from support import LAUNCHER, LIBRARY, PROGRAMS, REPORT, ROOT, environment, run

FILES = {
    "bin/mtrack",
    "bin/mtrack-report",
    "lib/libmtrack.so",
    "lib/pkgconfig/mtrack.pc",
    "include/mtrack.h",
    "share/man/man1/mtrack.1",
    "share/man/man1/mtrack-report.1",
    "share/man/man3/mtrack.3",
    "share/bash-completion/completions/mtrack",
    "share/bash-completion/completions/mtrack-report",
}
UBUNTU_FLAGS = [
    "CC=gcc",
    "CPPFLAGS=-Wdate-time -D_FORTIFY_SOURCE=3",
    "CFLAGS=-g -O2 -fno-omit-frame-pointer -flto=auto -ffat-lto-objects -fstack-protector-strong"
    " -fstack-clash-protection -Wformat -Werror=format-security -fcf-protection",
    "LDFLAGS=-Wl,-Bsymbolic-functions -flto=auto -ffat-lto-objects -Wl,-z,relro -Wl,-z,now",
]
SHARES = PROGRAMS / "page" / "shares"
needs_git = pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")


def make(folder, *words):
    return run("make", "-s", f"-j{os.cpu_count()}", "-C", folder, *words, timeout=900)


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def check_main_job(prefix, folder):
    """Profiles a program with known figures, with nothing but what is under `prefix`."""
    summary = run(prefix / "bin/mtrack", "run", "--dir", folder, "--", SHARES).stderr
    assert "parse" in summary
    limits = ["--limit", "allocs=102", "--limit", "peak_bytes=1000000"]
    stacks = run(prefix / "bin/mtrack-report", *limits, "--format", "collapsed", folder).stdout
    assert re.search(r";main;load;parse 600000$", stacks, re.MULTILINE)
    copies = run(prefix / "bin/mtrack-report", "-f", "collapsed", "--metric=copy_bytes", folder)
    assert copies.stdout.endswith(";main;log_lines 5000\n")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a prefix") / "with space"
    make(ROOT, "install", f"PREFIX={folder}", "LDCONFIG=true")
    return folder


def test_destdir_gets_every_file_and_uninstall_removes_only_those(tmp_path):
    where = [f"DESTDIR={tmp_path}", "PREFIX=/opt/tools", "LDCONFIG=false"]
    make(ROOT, "install", *where)
    assert files_in(tmp_path) == {f"opt/tools/{name}" for name in FILES}
    (tmp_path / "opt/tools/bin/other").touch()
    make(ROOT, "uninstall", *where)
    assert files_in(tmp_path) == {"opt/tools/bin/other"}


def test_the_launcher_finds_its_files_under_any_prefix_and_through_a_link(prefix, tmp_path):
    check_main_job(prefix, tmp_path / "dumps")
    (tmp_path / "link").symlink_to(prefix / "bin/mtrack")
    script = "cd /; exec cat /proc/self/maps"
    maps = run(tmp_path / "link", "run", "sh", "-c", script, cwd=tmp_path).stdout
    assert str(prefix / "lib/libmtrack.so") in maps


@pytest.mark.skipif(os.geteuid() != 0, reason="a default install needs root")
def test_after_a_default_install_the_bare_name_preloads(tmp_path):
    if run("unshare", "--mount", "true", status=None).returncode:
        pytest.skip("cannot create a mount namespace")
    script = f"""
        mount -t tmpfs none /usr/local
        mount -t tmpfs none /var/cache/ldconfig
        mount -t tmpfs none layers && mkdir layers/upper layers/work
        mount -t overlay -o lowerdir=/etc,upperdir=layers/upper,workdir=layers/work none /etc
        make -s -C {shlex.quote(str(ROOT))} install
        LD_PRELOAD=libmtrack.so {shlex.quote(str(SHARES))}
        /usr/local/bin/mtrack-report shares.*.mtrack"""
    (tmp_path / "layers").mkdir()
    result = run("unshare", "--mount", "sh", "-ec", script, cwd=tmp_path)
    assert "log_lines" in result.stdout and result.stderr == ""


def test_pkg_config_is_enough_to_use_the_header(prefix, tmp_path):
    env = environment(PKG_CONFIG_PATH=prefix / "lib/pkgconfig")
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "mtrack", env=env).stdout)
    source = "#include <mtrack.h>\nint main(void) { return 3 + mtrack_active(); }"
    run("cc", "-x", "c", "-", "-o", tmp_path / "app", *flags, input=source)
    run(tmp_path / "app", status=3)
    run(prefix / "bin/mtrack", "run", "./app", cwd=tmp_path, status=4)


def test_the_library_exports_only_what_it_interposes_and_its_api():
    def exports(path):
        lines = run("nm", "--dynamic", "--defined-only", path).stdout.splitlines()
        return {line.split()[2].split("@")[0] for line in lines if line.split()[1] != "A"}

    interposed = set()
    for name in ("libc.so.6", "libstdc++.so.6", "libjemalloc.so.2"):
        interposed |= exports(run("gcc", f"-print-file-name={name}").stdout.strip())
    c23 = {"free_sized", "free_aligned_sized"}
    hooks = {"__asan_default_options"}
    assert exports(LIBRARY) - interposed - c23 - hooks == {"mtrack_api_1"}


@pytest.mark.parametrize(
    "page, source, pattern",
    [
        ("man1/mtrack.1", [LAUNCHER, "--help"], r"--[a-z-]+"),
        ("man1/mtrack-report.1", [REPORT, "--help"], r"--[a-z-]+"),
        ("man3/mtrack.3", ["cat", ROOT / "libmtrack/mtrack.h"], r"FUNCTION_ \w+ (mtrack_\w+)"),
    ],
)
def test_the_man_pages_are_clean_and_complete(prefix, page, source, pattern):
    env = environment(MANWIDTH=200, LC_ALL="C")
    result = run("man", "--warnings", "--nh", "-l", prefix / "share/man" / page, env=env)
    assert result.stderr == ""
    names = set(re.findall(pattern, run(*source).stdout))
    assert names and {name for name in names if name not in result.stdout} == set()


@pytest.mark.parametrize(
    "line, expected",
    [
        ("mtrack d", "dump"),
        ("mtrack run --no", "--no-copies"),
        ("mtrack run --depth 5 --q", "--quiet"),
        ("mtrack run --dir fo", "folder"),
        ("mtrack run -q -- mtrack-report --form", "--format"),
        ("mtrack dump --t", "--timeout"),
        ("mtrack-report --format ht", "html"),
        ("mtrack-report --limit pe", "peak_bytes="),
        ("mtrack-report app", "app.1.0.mtrack"),
    ],
)
def test_completion(prefix, tmp_path, line, expected):
    (tmp_path / "folder").mkdir()
    (tmp_path / "app.1.0.mtrack").touch()
    (tmp_path / "app.c").touch()
    script = """
        source /usr/share/bash-completion/bash_completion
        source "$1/share/bash-completion/completions/mtrack"
        PATH=$1/bin:$PATH COMP_LINE=$2 COMP_POINT=${#2} COMP_WORDS=($2)
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        "_${COMP_WORDS[0]/-/_}"
        echo "${COMPREPLY[@]}" """
    assert run("bash", "-c", script, "-", prefix, line, cwd=tmp_path).stdout.split() == [expected]


@needs_git
@pytest.mark.parametrize("flags", [["CC=clang"], UBUNTU_FLAGS], ids=["clang", "ubuntu"])
def test_the_tarball_builds_and_installs(tmp_path, flags):
    make(ROOT, "dist", f"B={tmp_path}")
    (tarball,) = tmp_path.glob("mtrack-*.tar.gz")
    run("tar", "-xf", tarball, "-C", tmp_path)
    tree = tmp_path / tarball.name.removesuffix(".tar.gz")
    make(tree, "install", f"PREFIX={tmp_path}/prefix", "LDCONFIG=true", *flags)
    shutil.rmtree(tree)
    check_main_job(tmp_path / "prefix", tmp_path / "dumps")


@needs_git
def test_a_clone_builds_a_hardened_package_with_its_dependencies(tmp_path):
    run("git", "clone", "-q", ROOT.as_uri(), tmp_path / "clone")
    make(tmp_path / "clone", "deb")
    (package,) = (tmp_path / "clone/build").glob("mtrack_*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    for name in ("libc6", "libunwind8", "libdw1", "libjansson4", "libprotobuf-c1", "zlib1g"):
        assert name in depends
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    shutil.rmtree(tmp_path / "clone")
    check_main_job(tmp_path / "root/usr", tmp_path / "dumps")
    linkage = run("readelf", "--dynamic", "--dyn-syms", "-W", tmp_path / "root/usr/bin/mtrack")
    assert "BIND_NOW" in linkage.stdout and "__stack_chk_fail" in linkage.stdout
