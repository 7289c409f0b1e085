# SPDX-License-Identifier: GPL-2.0
"""gcheapctl's command line, and what report makes of good, cut and damaged logs."""

import os
import subprocess
from pathlib import Path
from typing import Any

import harness
from harness import (
    CYCLE,
    MS,
    PART,
    PAUSE,
    YOUNG,
    close,
    equal,
    event,
    header,
    query,
    refuses,
    run,
    seeded,
    stall,
)

SUBCOMMANDS = ["list", "stat", "log", "map", "histo", "collect", "report", "compare"]


def summary(log: bytes) -> Any:
    return query("report", "-", input=log)


def test_help_and_manual_name_every_option(_: Path) -> None:
    manuals = Path(__file__).parents[2] / "Documentation"
    page = (manuals / "man/gcheapctl.1").read_text().replace("\\-", "-")
    chapter = (manuals / "tools.rst").read_text()
    for subcommand in SUBCOMMANDS:
        assert f"  {subcommand} " in run("--help")[0]
        words = run(subcommand, "--help")[0].split()
        options = [word for word in words if word.startswith("--") and word != "--"]
        assert "--json" in options
        for option in options:
            assert option in page and option in chapter, option


def test_mistakes_are_named(_: Path) -> None:
    refuses("usage:", status=2)
    refuses("no subcommand 'sta\\x1b'", "sta\x1b", status=2)
    refuses("stat needs PID", "stat", status=2)
    refuses("too many: '2'", "map", "1", "2", status=2)
    refuses("no option '--bogus'", "list", "--bogus", status=2)
    refuses("no option '-i'", "map", "1", "-i", status=2)
    refuses("--interval takes a value", "stat", "1", "--interval", status=2)
    refuses("--json takes no value", "list", "--json=1", status=2)
    for time in ["0", "-1", "fast", "1 parsec", "nan", "1e30", "", "1s 2s"]:
        refuses("--interval takes a time", "stat", "1", "--interval", time, status=2)
    for count in ["0", "1.5", "3x"]:
        refuses("--count takes a whole number", "stat", "1", "--count", count, status=2)
    for name in ["0", "java", "1:", "1:x", "99999999999", ""]:
        refuses("named PID or PID:FD", "stat", name, status=2)
    refuses("no process 2147483647", "stat", "2147483647")


def test_input_as_people_type_it(_: Path) -> None:
    for time in ["2", "0.5", " 500 MS ", "1 Min", "2 seconds\r\n"]:
        refuses(f"process {os.getpid()} has no heap", "STAT", f" {os.getpid()}\r\n", "-i", time)


def test_version_1_sample(_: Path) -> None:
    lines = Path(__file__).with_name("version1.hex").read_text().splitlines()
    found = summary(bytes.fromhex("".join(line for line in lines if not line.startswith("#"))))
    expected = {"collector": "zgc", "pid": 4242, "max": 1 << 30, "events": 16, "truncated": False}
    expected |= {"cycles": 2, "pauses": 6, "pause_max_ns": 91905, "faults": 2510}
    expected |= {"fault_ns": 4267000, "bytes_moved": 9437184, "peak_committed": 566231040}
    expected |= {"engine": "unknown", "tracking": "unknown", "stall_total_ns": 0}
    equal({key: found[key] for key in expected}, expected)


def test_engine_and_tracking(_: Path) -> None:
    for engine, tracking, *names in (
        (1, 3, "kernel", "dirty-bits"),
        (2, 1, "hosted", "none"),
        (2, 4, "hosted", "async-wp"),
        (3, 2, "userfault", "write-faults"),
        (4, 2**32 - 1, "unknown", "unknown"),
    ):
        log = header(engine=engine, tracking=tracking) + event(0, 0, MS, PAUSE)
        found = summary(log)
        equal([found["engine"], found["tracking"], found["pauses"]], [*names, 1])
        assert "Engine: {}. Tracking: {}.".format(*names) in run("report", "-", input=log)[0]


def test_a_stall_is_no_phase(_: Path) -> None:
    log = header() + stall(0, 0, 50 * MS, 90 * MS) + event(1, 0, 60 * MS) + stall(2, MS, MS, MS)
    found = summary(log)
    equal((found["stall_total_ns"], found["peak_used"]), (91 * MS, 8 * harness.MIB))
    equal([phase["name"] for phase in found["phases"]], ["Phase"])


def test_totals(_: Path) -> None:
    found = summary(
        header()
        + event(0, 10 * MS, 1 * MS, PART, b"Copy")
        + event(1, 10 * MS, 2 * MS, PAUSE | YOUNG, b"Pause")
        + event(2, 10 * MS, 2 * MS, CYCLE | YOUNG, b"Cycle")
        + event(3, 15 * MS, 4 * MS, PAUSE, b"Pause")
        + event(4, 19 * MS, 80 * MS, 0, b"Mark", faults=5)
        + event(5, 99 * MS, 1 * MS, PAUSE, b"Pause", faults=7)
        + event(6, 15 * MS, 85 * MS, CYCLE, b"Cycle", faults=7)
    )
    equal((found["collector"], found["pid"], found["duration_ns"]), ("g1", 4242, 100 * MS))
    equal((found["cycles"], found["young_cycles"], found["pauses"]), (2, 1, 3))
    equal([found[f"pause_{key}_ns"] / MS for key in ("total", "p50", "p99", "max")], [7, 2, 4, 4])
    # Faults take 5 us of the first 99 ms, of which 93 are unpaused, 4 in the worst window.
    close(found["mmu_10ms"], 0.4 - 0.005 * 4 / 99 / 10)
    close(found["mmu_100ms"], 0.93 - 0.005 * 93 / 99 / 100)
    equal((found["faults"], found["fault_ns"], found["dropped"]), (7, 7000, 0))
    pause = {"name": "Pause", "kind": "pause", "young": False}
    assert pause | {"count": 2, "total_ns": 5 * MS, "max_ns": 4 * MS} in found["phases"]


def test_a_log_that_began_late_and_has_gaps(_: Path) -> None:
    log = header() + event(50, -MS, MS, faults=900) + event(54, MS, MS, faults=930)
    found = summary(log)
    equal((found["dropped"], found["faults"], found["duration_ns"]), (3, 30, 3 * MS))
    assert "Events were dropped" in run("report", "-", input=log)[0]


def test_a_cut_log_is_read_as_far_as_it_goes(_: Path) -> None:
    log = header() + b"".join(event(i, i * MS, 1000, PAUSE) for i in range(3))
    for size in range(len(header()), len(log) + 1, 16):
        whole, rest = divmod(size - len(header()), harness.EVENT.size)
        found = summary(log[:size])
        equal((found["pauses"], found["truncated"]), (whole, rest > 0))
    page, errors = run("report", "-", input=log + bytes(4096))
    assert "cut short" in page and "first 3 events" in errors
    assert "Nothing was collected" in run("report", "-", input=header())[0]


def test_longer_events_are_read(_: Path) -> None:
    log = header(event_size=136) + b"".join(event(i, i, 1, PAUSE) + b"trailing" for i in range(3))
    equal(summary(log)["pauses"], 3)


def test_files_that_are_not_logs(directory: Path) -> None:
    refuses("is empty", "report", "-", input=b"")
    refuses("not a saved log", "report", "-", input=b"GC(3) Concurrent marking 480M->512M\n" * 9)
    refuses("within its header", "report", "-", input=header()[:20])
    refuses("within its header", "report", "-", input=header()[:44])
    for version in (0, 3):
        refuses(f"a log of version {version}", "report", "-", input=header(version=version))
    refuses("cannot be 0 bytes", "report", "-", input=header(event_size=0))
    refuses("No such file", "report", directory / "missing")
    refuses("Is a directory", "report", directory)


def test_output_files(directory: Path) -> None:
    log, page = directory / "log", directory / "page.html"
    log.write_bytes(header() + event(0, 0, MS))
    run("report", log, "-o", page)
    equal(page.read_text(), run("report", log)[0])
    refuses("would overwrite its log", "report", log, "-o", directory / "." / "log", status=2)
    refuses("No space left", "report", log, "-o", "/dev/full")


def test_damage_never_crashes(_: Path) -> None:
    generator = seeded()
    log = header() + b"".join(event(i, i * MS, 1000, i % 32, b"%d" % i, i) for i in range(100))
    for _round in range(60):
        damaged = bytearray(log)
        for _byte in range(generator.choice([1, 8, 64])):
            damaged[generator.randrange(16, len(log))] = generator.choice([0, 0x80, 0xFF, 0x3C])
        assert summary(damaged)["events"] <= 100
        assert run("report", "-", input=damaged)[0].endswith("</html>\n")


def test_the_page_does_not_grow_with_the_log(_: Path) -> None:
    generator = seeded()
    events = (event(i, i * MS, generator.randrange(MS), i % 2, faults=i) for i in range(100_000))
    page = subprocess.check_output([harness.TOOL, "report", "-"], input=header() + b"".join(events))
    assert b"100000 events" in page and len(page) < 300_000


def test_names_survive_json(_: Path) -> None:
    names = [*harness.AWKWARD_NAMES, b"x" * 48]
    log = header() + b"".join(event(i, i, 1, 0, name) for i, name in enumerate(names))
    found = [phase["name"] for phase in summary(log)["phases"]]
    equal(found, [name.decode(errors="replace") for name in names])


harness.main(globals())
