# SPDX-License-Identifier: GPL-2.0
"""gcheapctl compare, on whichever engine GCHEAP_OPTIONS picks."""

import json
import os
from pathlib import Path

import harness
from harness import COLLECTORS, MIB, SUBJECT, equal, query, refuses, run

WORK = [SUBJECT, "open min=64m,max=64m", "keep 20000", "waste 20000", "collect 3"]


def test_every_collector_runs_and_is_recorded(directory: Path) -> None:
    kept = directory / "kept logs"
    runs = query("compare", "--save", kept, "--", *WORK)
    equal([found["collector"] for found in runs], list(COLLECTORS))
    for found in runs:
        equal((found["status"], found["heaps"]), (0, 1))
        equal(found["cycles"] - found["young_cycles"], 3)
        assert found["pauses"] >= 3 and found["peak_used"] >= 2 * MIB, found
        assert 0 < found["pause_max_ns"] < found["pause_total_ns"] < found["elapsed_ns"], found
        (log,) = kept.glob(found["collector"] + ".*.gclog")
        report = query("report", log)
        equal((report["collector"], report["pauses"]), (found["collector"], found["pauses"]))
    refuses("needs an empty directory", "compare", "--save", kept, "--", *WORK)


def test_the_engine_and_its_tracking_are_named(_: Path) -> None:
    environment = os.environ | {"GCHEAP_OPTIONS": "engine=hosted,tracking=basic"}
    (found,) = query("compare", "-c", "zgc", *WORK, env=environment)
    equal((found["engine"], found["tracking"]), ("hosted", "none"))
    table = run("compare", "-c", "zgc", *WORK, env=environment)[0]
    equal(table.split()[:5], ["zgc", "engine", "hosted", "tracking", "none"])


def test_it_needs_no_options(_: Path) -> None:
    environment = {name: text for name, text in os.environ.items() if name != "GCHEAP_OPTIONS"}
    (found,) = query("compare", "-c", "zgc", *WORK, env=environment)
    equal(found["engine"], "kernel" if os.access("/dev/gcheap", os.R_OK | os.W_OK) else "hosted")


def test_the_table(directory: Path) -> None:
    environment = os.environ | {"TMPDIR": str(directory)}
    table, errors = run("compare", "-c", " MarkSweep, zgc,zgc ", *WORK, env=environment)
    rows = [line.split() for line in table.splitlines()]
    equal(rows[0], ["marksweep", "zgc"])
    assert ["cycles", "3", "3"] in rows and ["ok"] not in rows and "ok\n" in errors
    equal(list(directory.iterdir()), [])


def test_the_heaps_of_several_processes_add_up(_: Path) -> None:
    (found,) = query("compare", "-c", "zgc", "sh", "-c", 'cd / && "$@" && "$@"', "sh", *WORK)
    equal((found["heaps"], found["cycles"]), (2, 6))


def test_failures_are_reported(directory: Path) -> None:
    output, errors = run("compare", "-j", "-c", "zgc,g1", *WORK, "exit 3", status=1)
    equal([found["status"] for found in json.loads(output)], [3, 3])
    assert "under g1 the command ended with status 3" in errors
    refuses("status 137", "compare", "-c", "zgc", "sh", "-c", "kill -9 $$")
    refuses("opened no heap", "compare", "-c", "zgc", "true")
    refuses("cannot run no-such-program", "compare", "no-such-program")
    refuses("'cms' is not one of", "compare", "-c", "cms", "true", status=2)
    refuses("logs cannot go in", "compare", "--save", directory / "a,b", "true")


def test_an_interrupt_ends_the_command_and_leaves_nothing(directory: Path) -> None:
    environment = os.environ | {"TMPDIR": str(directory)}
    script = "while kill $PPID; do sleep 1 2>&- >&-; done"
    refuses("interrupted under zgc", "compare", "sh", "-c", script, env=environment)
    equal(list(directory.iterdir()), [])


harness.main(globals())
