"""Runs a job under each profiler and measures it."""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
PROGRAMS = BUILD / "bench"
LIBRARY = str(BUILD / "libmtrack.so")
REPORT = str(BUILD / "mtrack-report")
ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LC_ALL": "C"}
MIB = 1 << 20
TURNS = 20
SHORTEST_TURN = 0.03  # seconds; refilling the caches takes a small part of this

# What goes before a command. {out} is an empty folder for the tool's files.
TOOLS: dict[str, list[str]] = {
    "native": [],
    "mtrack": [f"LD_PRELOAD={LIBRARY}", "MTRACK_DIR={out}"],
    "sampled": [f"LD_PRELOAD={LIBRARY}", "MTRACK_DIR={out}", "MTRACK_SAMPLE=512K"],
    "heaptrack": ["heaptrack", "--raw", "-o", "{out}/record"],
    "jemalloc": ["LD_PRELOAD=libjemalloc.so.2"],
    "jeprof": [
        "LD_PRELOAD=libjemalloc.so.2",
        "MALLOC_CONF=prof:true,prof_final:true,prof_prefix:{out}/jeprof",
    ],
    "dhat": ["valgrind", "-q", "--tool=dhat", "--mode=copy", "--dhat-out-file={out}/dhat.json"],
}


class Failure(Exception):
    """A measured command did not do its work."""


@dataclass(frozen=True)
class Job:
    command: list[str]
    settings: dict[str, str] = field(default_factory=dict)
    runs: int = 1  # a figure is the mean of this many, for very short commands
    client: Callable[[], None] | None = None  # runs beside a server, unmeasured, and stops it
    may_fail: bool = False


@dataclass(frozen=True)
class Cost:
    cpu: float  # user and system seconds, children included
    rss: int  # peak bytes of the largest process
    output: str  # the start of it
    finished: bool


class Run:
    """One job under one tool. Its processes are a group, which can be stopped and continued."""

    def __init__(self, job: Job, tool: str, out: Path, cleanup: ExitStack) -> None:
        self.job, self.tool, self.out = job, tool, out
        self.command = [word.replace("{out}", str(out)) for word in TOOLS[tool]] + job.command
        self.elapsed = 0.0
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir()
        helper = cleanup.enter_context(ThreadPoolExecutor(1))
        with self.file("stdout").open("wb") as output, self.file("stderr").open("wb") as errors:
            self.process = subprocess.Popen(
                [PROGRAMS / "measure", self.file("figures"), str(job.runs), *self.command],
                cwd=out.parent,
                env=ENVIRONMENT | {"HOME": str(out.parent)} | job.settings,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
        self.send(signal.SIGSTOP)
        cleanup.enter_context(self.process)
        cleanup.callback(self.send, signal.SIGKILL)
        self.client: Future[None] = helper.submit(job.client or (lambda: None))

    def file(self, suffix: str) -> Path:
        return self.out.with_name(f"{self.out.name}.{suffix}")

    def send(self, number: int) -> None:
        if self.process.returncode is None:
            os.killpg(self.process.pid, number)

    def take_turn(self, seconds: float) -> bool:
        """Returns whether there is more to do."""
        began = time.monotonic()
        self.send(signal.SIGCONT)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(seconds)
        self.send(signal.SIGSTOP)
        self.elapsed += time.monotonic() - began
        if self.client.done():
            self.client.result()
        return self.process.returncode is None

    def cost(self) -> Cost:
        status = self.process.returncode
        if status != 0 and not self.job.may_fail:
            said = self.file("stderr").read_text(errors="replace")[-2000:]
            raise Failure(f"{' '.join(self.command)}: exit status {status}\n{said}")
        if self.tool not in ("native", "jemalloc") and not any(self.out.iterdir()):
            raise Failure(f"{' '.join(self.command)}: no profile was written")
        cpu, rss = self.file("figures").read_text().split()
        with self.file("stdout").open(errors="replace") as text:
            return Cost(float(cpu), int(rss), text.read(4096), status == 0)


class Runner:
    def __init__(self, scratch: Path, repeats: int) -> None:
        self.scratch = scratch
        self.repeats = repeats
        self.files = scratch / "once"  # what the latest `once` left

    def once(self, job: Job, tool: str = "native") -> Cost:
        with ExitStack() as cleanup:
            run = Run(job, tool, self.files, cleanup)
            while run.take_turn(10):
                pass
        return run.cost()

    def compare(self, *entries: tuple[Job, str]) -> list[Cost]:
        """
        The cost of each job under its tool. A shared machine's speed changes from second to second,
        so they take short turns, sized by the round before so that all end together. Each keeps
        the median of its ratios to the first.
        """
        rounds = []
        turns = [SHORTEST_TURN] * len(entries)
        for _ in range(self.repeats):
            with ExitStack() as cleanup:
                runs = [
                    Run(job, tool, self.scratch / f"run{number}", cleanup)
                    for number, (job, tool) in enumerate(entries)
                ]
                waiting = list(zip(runs, turns))
                while waiting:
                    waiting = [(run, turn) for run, turn in waiting if run.take_turn(turn)]
                rounds.append([run.cost() for run in runs])
            count = max(1.0, min(TURNS, min(run.elapsed for run in runs) / SHORTEST_TURN))
            turns = [run.elapsed / count for run in runs]
        first = median(costs[0].cpu for costs in rounds)
        return [
            replace(
                rounds[-1][at],
                cpu=first * median(costs[at].cpu / costs[0].cpu for costs in rounds),
                rss=int(median(costs[at].rss for costs in rounds)),
            )
            for at in range(len(entries))
        ]

    def under(self, job: Job, tools: Sequence[str]) -> dict[str, Cost]:
        return dict(zip(tools, self.compare(*((job, tool) for tool in tools))))


def scenario(name: str, count: int, program: str = "scenarios") -> Job:
    return Job([str(PROGRAMS / program), name, str(count)])
