"""The real programs. Each function prepares its input in a scratch folder and returns a job that
can run beside its others."""

import random
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bench.runner import PROGRAMS, ROOT, Failure, Job

INPUTS = ROOT / "bench" / "workloads"


def python(_: Path) -> Job:
    settings = {"PYTHONMALLOC": "malloc", "PYTHONHASHSEED": "0"}
    return Job(["python3", str(INPUTS / "json_round_trip.py")], settings)


def sqlite(_: Path) -> Job:
    return Job(["sqlite3", ":memory:", "-init", str(INPUTS / "insert_and_index.sql"), ".quit"])


def cc1plus(_: Path) -> Job:
    compiler = subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()
    source = str(PROGRAMS / "templates.ii")
    return Job([compiler, "-quiet", "-O1", "-fpreprocessed", source, "-o", "/dev/null"])


def git(scratch: Path) -> Job:
    """Prints every patch of a history of 3,000 commits."""
    repository = scratch / "history.git"
    if not repository.exists():
        chance = random.Random(1)
        files = [[f"line {line} of file {file}\n" for line in range(300)] for file in range(50)]
        stream = []
        for commit in range(3000):
            stream.append(f"commit refs/heads/main\ncommitter bench <> {commit} +0000\ndata 0\n")
            for file in chance.sample(range(len(files)), 3):
                files[file][chance.randrange(300)] = f"changed in commit {commit}\n"
                text = "".join(files[file])
                stream.append(f"M 644 inline part{file % 5}/{file}.txt\ndata {len(text)}\n{text}")
        subprocess.run(["git", "init", "-q", "--bare", repository], check=True)
        subprocess.run(
            ["git", "-C", repository, "fast-import", "--quiet"],
            input="".join(stream).encode(),
            check=True,
        )
    return Job(["git", "-C", str(repository), "log", "--patch", "--stat", "main"])


def build(scratch: Path) -> Job:
    """Compiles 60 tiny files: some 240 short processes."""
    project = Path(tempfile.mkdtemp(dir=scratch))
    for unit in range(60):
        text = f"#include <stdio.h>\nint unit{unit}(int n) {{ return printf(\"%d\", n * n); }}\n"
        (project / f"unit{unit}.c").write_text(text)
    (project / "Makefile").write_text(
        "all: $(patsubst %.c,%.o,$(wildcard *.c))\n%.o: %.c\n\tgcc -O1 -c $< && test -s $@\n"
    )
    return Job(["make", "-s", "-B", "-j2", "-C", str(project)])


def protoc(scratch: Path) -> Job:
    """Generates C++ for 500 messages, through thousands of stacks that end in a few wrappers."""
    project = Path(tempfile.mkdtemp(dir=scratch))
    fields = "".join(f"  string field{number} = {number};\n" for number in range(1, 12))
    messages = "".join(f"message Message{number} {{\n{fields}}}\n" for number in range(500))
    (project / "messages.proto").write_text(f'syntax = "proto3";\n{messages}')
    return Job(["protoc", f"-I{project}", f"--cpp_out={project}", "messages.proto"])


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def await_port(port: int) -> None:
    """Returns once the server that was just started listens on loopback."""
    for _ in range(1200):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise Failure(f"the server did not open port {port}")


def redis(_: Path) -> Job:
    """Only the server is measured."""
    port = free_port()
    address = ["-h", "127.0.0.1", "-p", str(port)]

    def client() -> None:
        await_port(port)
        load = "-q -n 150000 -P 32 -r 100000 -d 64 -t set,get,lpush,lpop,sadd,hset".split()
        for command in (["redis-benchmark", *address, *load], ["redis-cli", *address, "shutdown"]):
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL, timeout=600)

    server = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    return Job(server, client=client)


def plain(*command: object) -> Callable[[Path], Job]:
    return lambda _: Job([str(word) for word in command])


WORKLOADS: dict[str, Callable[[Path], Job]] = {
    "python": python,
    "sqlite": sqlite,
    "lua": plain("lua5.4", INPUTS / "trees.lua"),
    "cc1plus": cc1plus,
    "perl": plain("perl", INPUTS / "log_summary.pl"),
    "git": git,
    "jq": plain("jq", "-n", "-f", INPUTS / "orders.jq"),
    "protoc": protoc,
    "containers": plain(PROGRAMS / "containers"),
    "rust": plain(PROGRAMS / "word_groups"),
    "parser": plain(PROGRAMS / "parser"),
    "tree_walk": plain(PROGRAMS / "tree_walk"),
    "build": build,
    "redis": redis,
}

# heaptrack and DHAT would see only the first process.
MANY_PROCESSES = {"build"}
