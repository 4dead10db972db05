"""Measures what mtrack costs. Lists are separated by commas."""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from bench import scaling, targets
from bench.programs import WORKLOADS
from bench.runner import TOOLS, Failure, Runner

TARGET_PARTS = ["programs", "threads", "start", "pause", "report"]


def list_of(known: list[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = [name.strip() for name in text.split(",")]
        if names == ["all"]:
            return known
        for name in names:
            if name not in known:
                raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(known)}")
        return names

    return parse


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)

    def add_list(option: str, known: Iterable[str], default: list[str] | None = None) -> None:
        names = list(dict.fromkeys(known))
        text = f"of {', '.join(names)} (default: {','.join(default or ['all'])})"
        parser.add_argument(option, type=list_of(names), default=default or names, help=text)

    add_list("--parts", [*TARGET_PARTS, "scaling", "formats"], TARGET_PARTS)
    add_list("--workloads", WORKLOADS)
    add_list("--tools", TOOLS, ["mtrack", "sampled", "heaptrack"])
    add_list("--cases", [*scaling.RECORDING, *scaling.REPORTING, *scaling.FORMATS])
    parser.add_argument("--repeats", type=int, default=3, help="the median counts (default: 3)")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    return options


def measure(runner: Runner, options: argparse.Namespace) -> None:
    tools = list(dict.fromkeys(["native", *options.tools]))
    parts: dict[str, Callable[[], Iterable[targets.Figure] | None]] = {
        "programs": lambda: targets.programs(runner, options.workloads, tools),
        "threads": lambda: targets.threads(runner, tools),
        "start": lambda: targets.start(runner),
        "pause": lambda: targets.pause(runner),
        "report": lambda: targets.report(runner, options.workloads),
        "scaling": lambda: scaling.recording(runner, options.cases.__contains__),
        "formats": lambda: scaling.reporting(runner, options.cases.__contains__),
    }
    figures = [figure for part in options.parts for figure in parts[part]() or ()]
    if figures:
        targets.print_figures(figures)


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory(prefix="mtrack-bench-") as scratch:
        try:
            measure(Runner(Path(scratch), options.repeats), options)
        except Failure as failure:
            sys.exit(f"bench: {failure}")


main()
