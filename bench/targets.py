"""The figures that have a target, and the measurements behind them."""

import math
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import geometric_mean

from bench.programs import MANY_PROCESSES, WORKLOADS
from bench.runner import MIB, REPORT, Cost, Job, Runner, scenario

OWN_SHARES = {"python": 1 / 6, "sqlite": 1 / 6, "lua": 1 / 6, "cc1plus": 1 / 2}
# heaptrack's interpreter needs 18 GB for cc1plus. Where it is stopped, the ratio is a lower bound.
PEER_LIMITS = "ulimit -c 0 -v 4194304 -t 60"
INTERPRETER = "/usr/lib/heaptrack/libexec/heaptrack_interpret"


@dataclass(frozen=True)
class Figure:
    what: str
    value: float
    must: float | None
    aim: float | None
    higher_is_better: bool = False

    def reaches(self, goal: float) -> bool:
        return self.value >= goal if self.higher_is_better else self.value <= goal

    def verdict(self) -> str:
        if math.isnan(self.value):
            return "too noisy: raise --repeats"
        if self.aim is not None and self.reaches(self.aim):
            return "aim"
        if self.must is None:
            return "-"
        return "must" if self.reaches(self.must) else "MISSED"


def share_of_heaptrack(costs: dict[str, Cost]) -> float:
    """Not a number if noise made a profiled run the faster: that must not flatter a mean."""
    ours, theirs = (costs[tool].cpu - costs["native"].cpu for tool in ("mtrack", "heaptrack"))
    return ours / theirs if min(ours, theirs) > 0 else math.nan


def print_program(name: str, tools: list[str], costs: dict[str, Cost]) -> None:
    native = costs["native"]
    line = f"{name:<11}{native.cpu:7.3f} s{native.rss / MIB:7.1f} MiB"
    for tool in tools[1:]:
        if tool in costs:
            added = (costs[tool].rss - native.rss) / MIB
            line += f"{costs[tool].cpu / native.cpu:8.2f}x{added:+7.1f}"
        else:
            line += f"{'-':>16}"
    if {"mtrack", "heaptrack"} <= costs.keys():
        line += f"{share_of_heaptrack(costs):8.3f}"
    print(line, flush=True)


def program_figures(results: dict[str, dict[str, Cost]]) -> Iterator[Figure]:
    def having(*tools: str) -> dict[str, dict[str, Cost]]:
        return {name: costs for name, costs in results.items() if costs.keys() >= set(tools)}

    shares = {name: share_of_heaptrack(c) for name, c in having("mtrack", "heaptrack").items()}
    if shares:
        mean = geometric_mean(shares.values())
        worst = max(shares, key=lambda name: (math.isnan(shares[name]), shares[name]))
        yield Figure("CPU added / heaptrack's, geometric mean", mean, 1 / 10, 1 / 20)
        yield Figure(f"CPU added / heaptrack's, worst ({worst})", shares[worst], 1 / 3, 1 / 20)
    for name, must in OWN_SHARES.items():
        if name in shares:
            yield Figure(f"CPU added / heaptrack's, {name}", shares[name], must, None)
    for tool, must, aim in (("mtrack", 1.25, 1.10), ("sampled", 1.05, 1.02)):
        if ratios := [costs[tool].cpu / costs["native"].cpu for costs in having(tool).values()]:
            yield Figure(f"{tool} / native, geometric mean", geometric_mean(ratios), must, aim)
    for part, fixed, goals in ((0.2, 16, (1, None)), (0.1, 4, (None, 1))):
        used = {
            name: (c["mtrack"].rss - c["native"].rss) / (part * c["native"].rss + fixed * MIB)
            for name, c in having("mtrack").items()
        }
        if used:
            worst = max(used, key=used.__getitem__)
            what = f"RSS added / ({part:.0%} + {fixed} MiB), worst ({worst})"
            yield Figure(what, used[worst], *goals)


def programs(runner: Runner, names: list[str], tools: list[str]) -> Iterator[Figure]:
    print("CPU time against native, and MiB of peak RSS added. Last: CPU added / heaptrack's.")
    print(f"{'':<11}{'native':>20}" + "".join(f"{tool:>16}" for tool in tools[1:]))
    results = {}
    for name in names:
        blind = ("heaptrack", "dhat") if name in MANY_PROCESSES else ()
        seeing = [tool for tool in tools if tool not in blind]
        costs = runner.compare(*((WORKLOADS[name](runner.scratch), tool) for tool in seeing))
        results[name] = dict(zip(seeing, costs))
        print_program(name, tools, results[name])
    return program_figures(results)


def threads(runner: Runner, tools: list[str]) -> Iterator[Figure]:
    calls = 20_000_000
    jobs = [scenario(name, calls) for name in ("one_thread", "two_threads")]
    runs = runner.compare(*((job, tool) for job in jobs for tool in ("native", "mtrack")))
    one, two = ((ours.cpu - native.cpu) / calls for native, ours in (runs[:2], runs[2:]))
    print(f"added to a malloc and its free: {one * 1e9:.1f} ns, {two * 1e9:.1f} with two threads")
    yield Figure("cost added to a call, two threads / one", two / one, 1.5, 1.1)
    names = ("producer_consumer", "taking_turns", "many_threads")
    for name in names if "heaptrack" in tools else ():
        costs = runner.under(scenario(name, 3_000_000), ("native", "mtrack", "heaptrack"))
        print(f"{name}:", ", ".join(f"{tool} {c.cpu:.3f} s" for tool, c in costs.items()))
        yield Figure(f"CPU added / heaptrack's, {name}", share_of_heaptrack(costs), 1 / 10, 1 / 20)


def start(runner: Runner) -> Iterator[Figure]:
    costs = runner.under(Job(["/usr/bin/true"], runs=500), ("native", "mtrack"))
    print("true:", ", ".join(f"{tool} {cost.cpu * 1e3:.3f} ms" for tool, cost in costs.items()))
    yield Figure("start and exit dump / native", costs["mtrack"].cpu / costs["native"].cpu, 2.5, 2)


def pause(runner: Runner) -> Iterator[Figure]:
    job = scenario("dump_pause", 100_000)
    seconds = min(float(runner.once(job, "mtrack").output) for _ in range(runner.repeats))
    yield Figure("pause for a dump of 100,000 stacks, ms", seconds * 1e3, 50, 10)


def report(runner: Runner, names: list[str]) -> Iterator[Figure]:
    for name in (name for name in ("python", "cc1plus") if name in names):
        job = WORKLOADS[name](runner.scratch)
        runner.once(job, "mtrack")
        (ours,) = runner.compare((Job([REPORT, str(runner.files)]), "native"))
        runner.once(job, "heaptrack")
        (written,) = runner.files.iterdir()
        record = written.rename(runner.scratch / written.name)
        packer = "zstd" if record.suffix == ".zst" else "gzip"
        script = (
            f"set -eo pipefail; {PEER_LIMITS}; {packer} -dc {shlex.quote(str(record))}"
            f" | {INTERPRETER} > interpreted; heaptrack_print interpreted"
        )
        peer = runner.once(replace(job, command=["bash", "-c", script], may_fail=True))
        bound = "" if peer.finished else ", at least"
        print(
            f"report on {name}: mtrack-report {ours.cpu:.3f} s, {ours.rss / MIB:.0f} MiB;"
            f" heaptrack {peer.cpu:.3f} s, {peer.rss / MIB:.0f} MiB",
            "" if peer.finished else f"(did not finish under `{PEER_LIMITS}`)",
            flush=True,
        )
        yield Figure(f"report, times faster on {name}{bound}", peer.cpu / ours.cpu, 5, 20, True)


def print_figures(figures: list[Figure]) -> None:
    print(f"\n{'':<52}{'measured':>9}{'must':>8}{'aim':>8}  reaches")
    for figure in figures:
        must, aim = ("-" if goal is None else f"{goal:.3g}" for goal in (figure.must, figure.aim))
        print(f"{figure.what:<52}{figure.value:9.3f}{must:>8}{aim:>8}  {figure.verdict()}")
