"""Debian's programs give the same output and exit status under mtrack."""

import signal

import pytest
from hosts.real_programs import SETTINGS, SINGLE, assert_same_as_native
from lifecycle.processes import only_dumps, started, trigger_of
from support import environment, preloaded

BASH = r"""
trap 'echo trapped' USR1; kill -USR1 $$; trap - USR1; trap -p
seq 100000 | sort -r | head -2; yes | head -1; echo "${PIPESTATUS[@]}"
cat <(echo substituted) "$(echo /dev/null)"
(trap '' TERM; sh -c 'kill $$; echo survived')
{ sh -c 'kill $$'; echo $?; ./absent; echo $?; } 2>/dev/null
printf 'echo no shebang' > plain; chmod +x plain; ./plain; env ./plain
timeout 0.05 sleep 5; echo $?
exec 3>log 4<log; echo through a descriptor >&3; cat <&4; ls /proc/self/fd
exit 5
"""
MAKE = r"""
for n in 1 2 3 4; do echo "int f$n(void) { return $n; }" > f$n.c; done
echo 'int f1(), f2(), f3(), f4(); int main() { return f1() + f2() + f3() + f4(); }' > main.c
echo 'main: main.o f1.o f2.o f3.o f4.o' > Makefile
make -s -j4 CC=gcc && cksum main && ./main
"""
GIT = r"""
set -e
export GIT_{AUTHOR,COMMITTER}_{NAME=test,EMAIL=test@localhost,DATE='2020-01-01T00:00:00Z'}
git init -q -b main first; cd first
for n in 1 2 3; do seq $((n * 500)) > file$n; git add .; git commit -qm "Commit $n"; done
git gc -q; git clone -q --no-local . ../second; cd ../second
git fsck; git log --stat; git grep --threads 4 -c 499
"""
MULTIPROCESSING = """
import multiprocessing, subprocess
for method in ("fork", "spawn", "forkserver"):
    with multiprocessing.get_context(method).Pool(2) as pool:
        print(method, sum(pool.map(abs, range(-1000, 0))))
print(subprocess.run(["sh", "-c", "kill -INT $$"]).returncode)
"""
PERL_FORK = """
$| = 1; $SIG{USR1} = sub { print "signalled\\n" }; kill USR1 => $$;
if (!fork) { exec 'echo', 'child' } wait; print `echo ticks`, system('exit 3;') >> 8, "\\n"; exit 4;
"""


@pytest.mark.parametrize("name", SINGLE)
def test_single_process(tmp_path, allocator, name):
    result, output = assert_same_as_native(tmp_path, SINGLE[name], allocator=allocator)
    assert output and len(result["processes"]) == 1


@pytest.mark.parametrize(
    "command, status, processes",
    [
        pytest.param(["bash", "-c", BASH], 5, 20, id="bash"),
        pytest.param(["bash", "-c", MAKE], 10, 20, id="make"),
        pytest.param(["bash", "-c", GIT], 0, 20, id="git"),
        pytest.param(["python3", "-c", MULTIPROCESSING], 0, 7, id="multiprocessing"),
        pytest.param(["perl", "-e", PERL_FORK], 4, 4, id="perl"),
    ],
)
def test_many_processes(tmp_path, allocator, command, status, processes):
    result, output = assert_same_as_native(tmp_path, command, status, allocator)
    assert output and len(result["processes"]) >= processes


def test_python_is_interrupted_by_ctrl_c(tmp_path):
    script = "import time; print(flush=True) or time.sleep(60)"

    def restore():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    for env in (environment(**SETTINGS), preloaded(tmp_path, **SETTINGS)):
        with started("python3", "-c", script, env=env, preexec_fn=restore) as process:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=90)[1].endswith("KeyboardInterrupt\n")
            assert process.returncode == -signal.SIGINT
    assert [trigger_of(dump) for dump in only_dumps(tmp_path)] == ["death"]
