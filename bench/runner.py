"""Runs a job under each profiler and measures it."""

import os
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
PROGRAMS = BUILD / "bench"
LIBRARY = str(BUILD / "libmtrack.so")
REPORT = str(BUILD / "mtrack-report")
MIB = 1 << 20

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


class Runner:
    def __init__(self, scratch: Path, repeats: int) -> None:
        self.scratch = scratch
        self.repeats = repeats
        self.environment = {"PATH": "/usr/bin:/bin", "HOME": str(scratch), "LC_ALL": "C"}

    def files(self, tool: str) -> Path:
        """Where the latest run under `tool` left its files."""
        return self.scratch / f"out-{tool}"

    def once(self, job: Job, tool: str = "native") -> Cost:
        out = self.files(tool)
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir()
        figures, stdout, stderr = (self.scratch / name for name in ("figures", "stdout", "stderr"))
        command = [word.replace("{out}", str(out)) for word in TOOLS[tool]] + job.command
        with stdout.open("wb") as output, stderr.open("wb") as errors, subprocess.Popen(
            [str(PROGRAMS / "measure"), str(figures), str(job.runs), *command],
            cwd=self.scratch,
            env=self.environment | job.settings,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            start_new_session=True,
        ) as process:
            try:
                if job.client:
                    job.client()
                process.wait()
            finally:
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)
        if process.returncode != 0 and not job.may_fail:
            said = stderr.read_text(errors="replace")[-2000:]
            raise Failure(f"{' '.join(command)}: exit status {process.returncode}\n{said}")
        if tool not in ("native", "jemalloc") and not any(out.iterdir()):
            raise Failure(f"{' '.join(command)}: no profile was written")
        cpu, rss = figures.read_text().split()
        with stdout.open(errors="replace") as text:
            return Cost(float(cpu), int(rss), text.read(4096), process.returncode == 0)

    def best(self, job: Job, tools: Iterable[str]) -> dict[str, Cost]:
        """Each tool's fastest run. The tools take turns, so that a slow spell hits them all."""
        runs: dict[str, list[Cost]] = {tool: [] for tool in tools}
        for _ in range(self.repeats):
            for tool, costs in runs.items():
                costs.append(self.once(job, tool))
        return {tool: min(costs, key=lambda cost: cost.cpu) for tool, costs in runs.items()}


def scenario(name: str, count: int, program: str = "scenarios") -> Job:
    return Job([str(PROGRAMS / program), name, str(count)])
