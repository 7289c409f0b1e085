#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Times the same binaries on libgc and on gcheap's libgc.so.1: the workloads and real programs."""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from run import add_shared_flags, between, chosen, names
from runner import report, targets
from runner.contenders import ENGINES, BenchError, Contender
from runner.execute import execute
from runner.plan import CLOSED_LOOP, TABLE_SCALE, Case, Job
from runner.results import Results, Table
from runner.targets import BOTH, PAUSE, TIME, Target, versus

PROGRAM = Path(__file__).resolve().parents[2] / "selftests/libgc/program"
PROGRAMS = subprocess.check_output([PROGRAM, "list"], text=True).split()
PROGRAM_SCALE = {"native": 400, "guest": 100}
# A guest takes a millisecond to look up each of the files that mmv is given.
SHARE = {("guest", "mmv"): 0.2}
ENGINE = {"native": "hosted", "guest": "module"}
PEER = "boehm"
TIMEOUT = 300


def environment(build: Path, who: str) -> list[str]:
    if who == PEER:
        return ["env", "-u", "LD_LIBRARY_PATH"]
    return ["env", f"LD_LIBRARY_PATH={build}/lib/gcheap", f"GCHEAP_OPTIONS=engine={ENGINES[who]}"]


def job_for(name: str, who: str, table: str, args: argparse.Namespace, inputs: Path) -> Job:
    command = environment(args.build, who)
    if name in CLOSED_LOOP:
        case = Case(name, name, scale=args.scale * TABLE_SCALE[table])
        command += [f"{args.build}/bench/bench-boehm", *case.arguments()]
    else:
        scale = args.scale * PROGRAM_SCALE[table] * SHARE.get((table, name), 1)
        case = Case(name, name, scale=max(1, round(scale)))
        directory = inputs / name
        if not directory.exists():
            directory.mkdir()
            subprocess.run([PROGRAM, "prepare", name, str(case.scale)], cwd=directory, check=True)
        command += ["env", "-C", str(directory), f"{args.build}/bench/probe-program"]
        command += [str(PROGRAM), "run", name, str(case.scale)]
    return Job(case, Contender(who, who, who), command, args.repeats)


def measure(table: str, args: argparse.Namespace, results: Results) -> None:
    cases = chosen("--workloads", args.workloads, [*CLOSED_LOOP, *PROGRAMS])
    engine = "module" if Path("/dev/gcheap").exists() else ENGINE[table]
    with TemporaryDirectory(dir=args.build / "bench") as inputs:
        jobs = [
            job_for(name, who, table, args, Path(inputs))
            for name in cases
            for who in (PEER, engine)
        ]
        for run in execute(table, jobs, TIMEOUT, 0):
            outcome = run.error or f"{run.values[TIME] / report.MS:.0f} ms"
            print(f"{table} {run.case} on {run.contender}: {outcome}", file=sys.stderr)
            results.runs.append(run)


def program_grid(table: Table, programs: list[str]) -> report.Grid:
    units = {TIME: report.MS, "peak_bytes": report.MIB}
    columns: dict[str, Callable[[str], str]] = {
        name: partial(report.medians, table, units, case=name) for name in programs
    }
    return report.grid("Programs: elapsed ms / peak resident MiB", table.contenders, columns)


def targets_of(table: Table, programs: list[str]) -> list[Target]:
    def worst(key: str) -> targets.Figure:
        figures = [versus(PEER, targets.of_case(name, key)) for name in programs]
        return lambda table, who: max(figure(table, who) for figure in figures)

    bounds = []
    if table.workloads:
        bounds.append(("longest pause", versus(PEER, targets.longest(PAUSE)), 0.05))
        bounds.append(("mean time", versus(PEER, targets.mean_of(TIME)), 0.7))
    if programs:
        bounds.append(("time, worst program", worst(TIME), 1))
        bounds.append(("memory, worst program", worst("peak_bytes"), 1.25))
    return [Target("libgc", text, BOTH, figure, bound) for text, figure, bound in bounds]


def show(table: Table, rst: bool) -> None:
    programs = [name for name in PROGRAMS if table.entrants(name)]
    grids = report.closed_loop_grids(table)[:3] if table.workloads else []
    grids += [program_grid(table, programs)] if programs else []
    rows = [["target", "of", "figure / libgc's", "bound", "measured", "verdict"]]
    ours = table.contenders[-1]
    rows += [report.target_row(table, target, ours) for target in targets_of(table, programs)]
    print(report.HEADINGS[table.name], end="\n\n")
    for grid in [*grids, report.Grid("Targets", rows, labels=3)]:
        print("\n".join(report.render(grid, rst)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--table", type=names, default="all", help="native, guest")
    add("--workloads", type=names, default="all", help=", ".join([*CLOSED_LOOP, *PROGRAMS]))
    add_shared_flags(parser, repeats=5)
    add("--scale", type=between(0.01, 1e3), default=1.0, help="multiplies live data and work")
    args = parser.parse_args()
    args.build = args.build.resolve()
    results = Results({}, [])
    try:
        if not (args.build / "lib/gcheap/libgc.so.1").exists():
            raise BenchError(f"{args.build} has no libgc.so.1: `make bench-libgc` builds it")
        # A guest can write only to the directory that it is started in.
        os.chdir(args.build / "bench")
        os.environ["O"] = str(args.build)
        for table in chosen("--table", args.table, TABLE_SCALE):
            measure(table, args, results)
            show(Table(table, results), args.rst)
        problems = results.problems()
    except (BenchError, OSError, subprocess.CalledProcessError) as error:
        problems = [str(error)]
    for problem in problems:
        print(f"bench: {problem}", file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
