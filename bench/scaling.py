"""Each feature at one size and at ten times that size: no cost may grow faster than the work."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from bench.runner import MIB, REPORT, Cost, Job, Runner, scenario

FORMATS = ("text", "json", "markdown", "html", "pprof", "collapsed", "prometheus")
ROOM = {"MTRACK_MAX_MEMORY": "4G"}


@dataclass(frozen=True)
class Case:
    scenario: str
    count: int  # the smaller size
    settings: dict[str, str] = field(default_factory=dict)
    program: str = "scenarios"

    def job(self, factor: int) -> Job:
        job = scenario(self.scenario, self.count * factor, self.program)
        return replace(job, settings=self.settings)


RECORDING = {
    "pairs": Case("pairs", 2_000_000),
    "buffers": Case("buffers", 2_000_000),
    "aligned_blocks": Case("aligned_blocks", 1_000_000),
    "small_copies": Case("small_copies", 5_000_000),
    "large_copies": Case("large_copies", 1_000),
    "deep_stacks": Case("deep_stacks", 500_000),
    "frame_pointers": Case("deep_stacks", 500_000, program="scenarios-fp"),
    "realloc_growth": Case("realloc_growth", 1_000_000),
    "live_blocks": Case("live_blocks", 5_000_000),
    "sparse_heap": Case("sparse_heap", 3_000),
    "mappings": Case("mappings", 3_000),
    "large_fork": Case("large_fork", 500_000),
    "stacks": Case("stacks", 100_000, ROOM),
    "rules": Case("pairs", 2_000_000, {"MTRACK_CATEGORIES": "work=chu*;tls=libssl*,libcrypto*"}),
    "timing": Case("pairs", 1_000_000, {"MTRACK_TIMING": "1"}),
    "scopes": Case("scopes", 1_000_000),
    "noted_copies": Case("noted_copies", 2_000_000),
    "pool_blocks": Case("pool_blocks", 1_000_000),
    "counter_reads": Case("counter_reads", 200_000),
}
REPORTING = {"stacks": Case("stacks", 100_000, ROOM), "dumps": Case("processes", 1_000)}


def ten_times(job: Job) -> Job:
    """The smaller job then lasts as long as the larger, and meets the same spells of a machine."""
    return replace(job, runs=10)


def print_head(title: str, last: str = "") -> None:
    columns = ("size", "CPU s", "RSS MiB", "x10 CPU s", "RSS MiB", "CPU grew", "RSS grew")
    print(f"\n{title:<20}" + "".join(f"{column:>10}" for column in columns) + last)


def print_row(name: str, count: int, small: Cost, large: Cost, last: str = "") -> None:
    sizes = "".join(f"{cost.cpu:10.3f}{cost.rss / MIB:10.1f}" for cost in (small, large))
    growth = f"{large.cpu / small.cpu:9.1f}x{large.rss / small.rss:9.1f}x"
    print(f"{name:<20}{count:10,}{sizes}{growth}{last}", flush=True)


def recording(runner: Runner, wanted: Callable[[str], bool]) -> None:
    print_head("under mtrack", f"{'/ native':>10}{'ns added':>10}{'MiB added':>10}")
    for name in filter(wanted, RECORDING):
        case = RECORDING[name]
        native, large, small = runner.compare(
            (case.job(10), "native"), (case.job(10), "mtrack"), (ten_times(case.job(1)), "mtrack")
        )
        each = (large.cpu - native.cpu) / (10 * case.count) * 1e9
        added = f"{large.cpu / native.cpu:9.2f}x{each:10.1f}{(large.rss - native.rss) / MIB:10.1f}"
        print_row(name, case.count, small, large, added)


def reporting(runner: Runner, wanted: Callable[[str], bool]) -> None:
    print_head("mtrack-report")
    for name, case in REPORTING.items():
        forms = [form for form in FORMATS if wanted(name) or wanted(form)]
        folders = [runner.scratch / f"{name}-{factor}" for factor in (1, 10)]
        for factor, folder in zip((1, 10), folders if forms else ()):
            runner.once(case.job(factor), "mtrack")
            runner.files.rename(folder)
        for form in forms:
            few, many = (
                Job([REPORT, "--format", form, "-o", f"{at}.out", str(at)]) for at in folders
            )
            small, large = runner.compare((ten_times(few), "native"), (many, "native"))
            print_row(f"{name}, {form}", case.count, small, large)
