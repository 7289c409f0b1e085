#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Times gcheapctl's subcommands, and measures how much watching slows a process."""

import argparse
import math
import os
import struct
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from run import add_shared_flags, between, chosen, names
from runner.contenders import BenchError, Contender
from runner.execute import execute
from runner.plan import LIVE_MIB, Case, Job
from runner.report import MIB, MS, Grid, medians, render, with_spread
from runner.results import Results, Table
from runner.targets import TIME

WHO = "gcheapctl"
TIMEOUT = 120
HEAPS_MIB = (4, 512)
LOG_EVENTS = (1000, 1_000_000)
WATCHERS = ("stat --interval 100ms", "log")
CONTROL = "sleep (control)"
BOUND = 0.02
# Student's t for 95% and the probe's 30 batches.
CONFIDENCE = 2.05
HOSTED = ["env", "GCHEAP_OPTIONS=engine=hosted"]

# What is needed of struct gcheap_record_header and struct gcheap_event.
HEADER = struct.Struct("<12xI32x")
SEQUENCE_START_LENGTH = struct.Struct("<3Q")


def job(case: Case, command: list[str], repeats: int) -> Job:
    return Job(case, Contender(WHO, WHO, WHO), command, repeats)


def guest_jobs(args: argparse.Namespace, _: Path) -> list[Job]:
    tool, probe = f"{args.build}/bin/gcheapctl", f"{args.build}/bench/probe"
    # sleep adds the process's number to its time.
    watchers = {name: [tool, *name.split()] for name in WATCHERS} | {CONTROL: ["sleep", "1h"]}
    jobs = [
        job(Case(name, once=True), [f"{probe}-watched", str(args.seconds), *command], 1)
        for name, command in watchers.items()
    ]
    for size in HEAPS_MIB:
        # The workload and its scale only size the guest.
        case = Case(f"{size} MiB", "trees", scale=size / LIVE_MIB["trees"], heap_factor=1.5)
        jobs.append(job(case, [f"{probe}-inspected", str(size), tool], args.repeats))
    return jobs


def lengthen(real: bytes, count: int, path: Path) -> None:
    """Writes a log of `count` events, in which those of a real one come again and again."""
    (size,) = HEADER.unpack_from(real)
    events = [
        (*SEQUENCE_START_LENGTH.unpack_from(real, at)[1:], real[at : at + size])
        for at in range(HEADER.size, len(real), size)
    ]
    span = max(start + ns for start, ns, _ in events) - min(start for start, _, _ in events)
    with path.open("wb") as log:
        log.write(real[: HEADER.size])
        for sequence in range(count):
            lap, index = divmod(sequence, len(events))
            start, ns, event = events[index]
            log.write(SEQUENCE_START_LENGTH.pack(sequence, start + lap * span, ns))
            log.write(event[SEQUENCE_START_LENGTH.size :])


def native_jobs(args: argparse.Namespace, scratch: Path) -> list[Job]:
    tool, first = f"{args.build}/bin/gcheapctl", f"{args.build}/examples/first"
    recording = {"GCHEAP_OPTIONS": "engine=hosted,record=real"}
    subprocess.run([first], env=recording, cwd=scratch, stdout=subprocess.DEVNULL, check=True)
    commands = {}
    for count in LOG_EVENTS:
        lengthen((scratch / "real").read_bytes(), count, scratch / str(count))
        commands[f"report, {count:,} events"] = [tool, "report", str(scratch / str(count))]
    commands["first, alone"] = [first]
    commands["first, under compare -c zgc"] = [tool, "compare", "-c", "zgc", first]
    timed = [*HOSTED, f"{args.build}/bench/probe-program"]
    return [job(Case(name), timed + words, 3 * args.repeats) for name, words in commands.items()]


def watching_row(table: Table, name: str) -> list[str]:
    values = table.runs_of(WHO, name)[0].values
    slowdown, margin = values["slowdown"], CONFIDENCE * math.sqrt(values["variance_of_mean"])
    verdict = "met" if slowdown < BOUND else "MISSED"
    if abs(slowdown - BOUND) < margin:
        verdict = "unresolved"
    return [
        name,
        f"{values['cycles'] / values[TIME] * 1e9:.0f}",
        f"{values['watcher_share']:.2%}",
        f"{slowdown:.1%} ±{margin:.1%}",
        "n/a" if name == CONTROL else verdict,
    ]


def guest_grids(table: Table) -> list[Grid]:
    heaps = [f"{size} MiB" for size in HEAPS_MIB]
    times = [
        [f"gcheapctl {name}", *(with_spread(table, name, MS, WHO, heap) for heap in heaps)]
        for name in table.runs_of(WHO, heaps[0])[0].values
    ]
    header = ["watcher", "cycles a second", "its CPU", "slowdown", f"under {BOUND:.0%}"]
    watching = [watching_row(table, name) for name in (*WATCHERS, CONTROL)]
    return [
        Grid("In a guest: elapsed ms, by live size", [["command", *heaps], *times]),
        Grid("In a guest: the cost of being watched", [header, *watching]),
    ]


def native_grids(table: Table) -> list[Grid]:
    rows = [
        [
            case,
            with_spread(table, TIME, MS, WHO, case),
            medians(table, {"cpu_ns": MS}, WHO, case),
            medians(table, {"peak_bytes": MIB}, WHO, case),
        ]
        for case in dict.fromkeys(run.case for run in table.runs)
    ]
    header = ["command", "elapsed ms", "CPU ms", "peak resident MiB"]
    return [Grid("Natively: report and compare", [header, *rows])]


Plan = Callable[[argparse.Namespace, Path], list[Job]]
TABLES: dict[str, tuple[Plan, Callable[[Table], list[Grid]]]] = {
    "native": (native_jobs, native_grids),
    "guest": (guest_jobs, guest_grids),
}


def measure(name: str, args: argparse.Namespace) -> list[Grid]:
    jobs, grids = TABLES[name]
    with TemporaryDirectory() as scratch:
        # The tool prints times, so no two outputs need agree.
        runs = execute(name, jobs(args, Path(scratch)), TIMEOUT + round(args.seconds), 0)
        results = Results({}, [replace(run, checksum="") for run in runs])
    if problems := results.problems():
        raise BenchError("; ".join(problems))
    return grids(Table(name, results))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--table", type=names, default="all", help=", ".join(TABLES))
    add_shared_flags(parser, repeats=3)
    add("--seconds", type=between(1.0, 3600.0), default=40, help="a watcher (%(default)s)")
    args = parser.parse_args()
    args.build = args.build.resolve()
    os.environ["O"] = str(args.build)
    try:
        if not (args.build / "bench/probe-watched").exists():
            raise BenchError(f"{args.build} has no probes: `make bench-ctl` builds them")
        for name in chosen("--table", args.table, TABLES):
            for grid in measure(name, args):
                print("\n".join(render(grid, args.rst)), flush=True)
    except (BenchError, OSError, subprocess.CalledProcessError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
