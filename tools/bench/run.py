#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Times gcheap against its peers, and prints the tables and the ratio for each target."""

import argparse
import os
import platform
import re
import shlex
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from runner import contenders, plan
from runner.contenders import BenchError, Jdk
from runner.execute import execute
from runner.report import report
from runner.results import Results

ALL_WORKLOADS = list(dict.fromkeys(name for names in plan.WORKLOADS.values() for name in names))
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gcheap"
QUICK = {"repeats": 1, "scale": 0.5, "work": 0.1, "skip": "tight,large"}

Number = TypeVar("Number", int, float)


def between(low: Number, high: Number) -> Callable[[str], Number]:
    def number(text: str) -> Number:
        value = type(low)(text)
        if not low <= value <= high:
            raise argparse.ArgumentTypeError(f"{text} is not from {low} to {high}")
        return value

    return number


def names(text: str) -> list[str]:
    return text.lower().replace(",", " ").split()


def chosen(option: str, given: list[str], allowed: Iterable[str]) -> list[str]:
    known = list(allowed)
    for name in given:
        if name not in known and name != "all":
            raise BenchError(f"{option} takes {', '.join(known)} or all, not '{name}'")
    return known if "all" in given else given


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, epilog="A LIST is separated by commas.")
    add = parser.add_argument_group("what to run").add_argument
    add("--quick", action="store_true", help="one small round, to see that everything works")
    for flag, default, text in (
        ("--table", "all", "native, guest"),
        ("--workloads", "all", ", ".join(ALL_WORKLOADS)),
        ("--only", "", f"just the runs that these targets need: {', '.join(plan.NEEDS)}"),
        ("--skip", "", "workloads to leave out"),
        ("--contenders", "", "only these, such as module, hosted-g1, boehm, jdk17-zgc"),
        ("--collectors", "", "more of gcheap's collectors, each beside its namesake, or all"),
    ):
        add(flag, type=names, default=default, metavar="LIST", help=text)
    add("--jdk", type=Path, action="append", metavar="DIR", help="a JDK to use; may be repeated")

    add = parser.add_argument_group("how to run it").add_argument
    add_shared_flags(parser, repeats=5)
    add(
        "--context-repeats",
        type=between(1, 1000),
        default=1,
        help="rounds for contenders that no target is judged from (%(default)s)",
    )
    add("--minutes", type=between(0.0, 1e4), default=0, help="fit each table's rounds into this")
    add("--threads", type=between(1, 256), default=1, help="program threads (%(default)s)")
    add("--scale", type=between(0.01, 1e3), default=1.0, help="multiplies live data and work")
    add("--work", type=between(0.01, 1e3), default=1.0, help="multiplies the work alone")
    add("--heap-factor", type=between(1.0, 1e3), default=3.0, help="limit / live (%(default)s)")
    add("--seed", type=between(0, 2**62), default=1, help="of the workloads (%(default)s)")
    add("--options", default="", help="more options for gcheap, such as young=off")
    add("--huge-pages", action="store_true", help="give the peers transparent huge pages")
    add("--timeout", type=between(1, 10**5), default=180, help="seconds a run (%(default)s)")

    add = parser.add_argument_group("input and output").add_argument
    add("--json", type=Path, help="where to save every run (BUILD/bench/results.json)")
    add("--load", type=Path, metavar="JSON", help="print saved results, and run nothing")
    return parser


def add_shared_flags(parser: argparse.ArgumentParser, repeats: int) -> None:
    add = parser.add_argument
    add("--repeats", type=between(1, 1000), default=repeats, help="rounds (%(default)s)")
    add("--build", type=Path, default=os.environ.get("O", "build"), help="make's O directory")
    add("--rst", action="store_true", help="print reStructuredText")


def parse_arguments() -> argparse.Namespace:
    parser = make_parser()
    if parser.parse_args().quick:
        parser.set_defaults(**QUICK)
    return parser.parse_args()


def settings_from(args: argparse.Namespace) -> plan.Settings:
    jdks = [Jdk.at(home) for home in args.jdk] if args.jdk else contenders.installed_jdks(CACHE)
    everyone = contenders.all_contenders(list(contenders.ENGINES), jdks)
    skipped = chosen("--skip", args.skip, ALL_WORKLOADS)
    workloads = chosen("--workloads", args.workloads, ALL_WORKLOADS)
    collectors = chosen("--collectors", args.collectors, contenders.COLLECTORS)
    return plan.Settings(
        only=chosen("--only", args.only, plan.NEEDS),
        workloads=[name for name in workloads if name not in skipped],
        contenders=chosen("--contenders", args.contenders, (each.name for each in everyone)),
        collectors=[contenders.DEFAULT_COLLECTOR, *collectors],
        jdks=jdks,
        repeats=args.repeats,
        context_repeats=args.context_repeats,
        threads=args.threads,
        scale=args.scale,
        work=args.work,
        heap_factor=args.heap_factor,
        seed=args.seed,
    )


def describe(settings: plan.Settings) -> dict[str, str]:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = models[0] if models else platform.machine()
    return {
        "Machine": f"{len(os.sched_getaffinity(0))} CPUs, {processor}, Linux {platform.release()}",
        "JDKs": ", ".join(str(jdk.version) for jdk in settings.jdks) or "none",
        "Command": shlex.join(["tools/bench/run.py", *sys.argv[1:]]),
    }


def measure(args: argparse.Namespace) -> Results:
    settings = settings_from(args)
    directory = args.build.resolve() / "bench"
    if not directory.is_dir():
        raise BenchError(f"{directory} is not there: `make bench-programs` builds it")
    os.environ["O"] = str(directory.parent)
    launcher = contenders.Launcher(directory, args.options, args.huge_pages)
    tables = chosen("--table", args.table, plan.WORKLOADS)
    plans = {table: jobs for table in tables if (jobs := plan.plan(table, settings, launcher))}
    if not plans:
        raise BenchError("none of those contenders runs any of those workloads in that table")

    results, path = Results(describe(settings), []), args.json or directory / "results.json"
    results.save(path)
    began = time.monotonic()
    for table, jobs in plans.items():
        total = sum(job.repeats for job in jobs)
        for done, run in enumerate(execute(table, jobs, args.timeout, round(args.minutes * 60)), 1):
            outcome = run.error or f"{run.values['elapsed_ns'] / 1e6:.1f} ms"
            progress = f"[{time.monotonic() - began:4.0f} s] {table} {done}/{total}"
            print(f"{progress} {run.case} on {run.contender}: {outcome}", file=sys.stderr)
            results.runs.append(run)
            results.save(path)
    print(f"Every run is in {path}\n", file=sys.stderr)
    return results


def main() -> int:
    args = parse_arguments()
    try:
        results = Results.load(args.load) if args.load else measure(args)
        print(report(results, args.rst))
        problems = results.problems()
    except (BenchError, OSError) as error:
        problems = [str(error)]
    except KeyboardInterrupt:
        problems = ["interrupted; --load prints the runs that were saved"]
    for problem in problems:
        print(f"bench: {problem}", file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
