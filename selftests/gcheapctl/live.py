# SPDX-License-Identifier: GPL-2.0
"""gcheapctl against running processes. Needs the module, and root so as to be several users."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import harness
from harness import COLLECTORS, MIB, equal, query, refuses, run

CELL = 64
QUIET = "min=64m,max=64m"
OWNER, STRANGER = 1001, 1002
Process = subprocess.Popen[bytes]


@contextmanager
def started(*command: object) -> Iterator[Process]:
    pipe = subprocess.PIPE
    words = [str(word) for word in command]
    with subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0) as process:
        try:
            yield process
        finally:
            process.kill()


def read_line(process: Process) -> bytes:
    assert process.stdout and process.stderr
    line = process.stdout.readline()
    assert line, process.stderr.read()
    return line


def tell(process: Process, *orders: str | bytes) -> None:
    assert process.stdin
    for order in orders:
        line = order if isinstance(order, bytes) else order.encode()
        process.stdin.write(line.replace(b"\n", b"\\n") + b"\n")
        equal(read_line(process), b"ok\n")


@contextmanager
def subject(*orders: str, collector: str = "zgc") -> Iterator[Process]:
    with started(harness.SUBJECT) as process:
        tell(process, f"open {QUIET},collector={collector}", *orders)
        yield process


def finish(watcher: Process) -> tuple[str, str]:
    output, errors = watcher.communicate()
    assert watcher.returncode == 0, errors
    return harness.inert(output), harness.inert(errors)


def await_size(path: Path, size: int) -> None:
    while not path.exists() or path.stat().st_size < size:
        time.sleep(0.02)


def stats(heap: object) -> Any:
    return query("stat", heap, "--count", 1)


def listed(**options: Any) -> list[int]:
    return [heap["pid"] for heap in query("list", **options)]


def test_list_shows_owners_only(_: Path) -> None:
    equal(listed(), [])
    with subject("keep 30000", "collect 2", collector="g1") as process:
        tell(process, b"name \x1b[1m'\"\nx")
        with started(harness.TOOL, "stat", process.pid) as watcher:
            read_line(watcher)
            (heap,) = query("list")
        equal((heap["pid"], heap["collector"], heap["cycles"]), (process.pid, "g1", 2))
        equal((heap["command"], heap["max"], heap["threads"]), ("\x1b[1m'\"\nx", 64 * MIB, 1))
        equal(heap["used"], stats(process.pid)["used"])
        equal((heap["engine"], heap["tracking"]), ("kernel", stats(process.pid)["tracking"]))
        assert heap["tracking"] in ("dirty-bits", "write-faults"), heap
        row = rf"{process.pid}:{heap['fd']} +g1 +kernel {heap['tracking']} .* \\x1b\[1m'\"\\x0ax\n"
        assert re.search(row, run("list")[0])


def test_several_heaps_in_one_process(_: Path) -> None:
    with subject(f"open {QUIET},collector=marksweep") as process:
        names = [f"{heap['pid']}:{heap['fd']}" for heap in query("list")]
        equal([stats(name)["collector"] for name in names], ["zgc", "marksweep"])
        refuses("has 2 heaps", "map", process.pid)
        refuses("is not a heap", "collect", f"{process.pid}:0")
        refuses("is not a heap", "collect", f"{process.pid}:999")


def test_only_those_who_may_debug_may_inspect(directory: Path) -> None:
    directory.chmod(0o755)
    tool = shutil.copy(harness.TOOL, directory)
    owner: Any = {"tool": tool, "user": OWNER, "group": OWNER, "extra_groups": []}
    stranger: Any = owner | {"user": STRANGER, "group": STRANGER}
    with subject(f"user {OWNER}") as process, subject() as roots:
        (fd,) = (heap["fd"] for heap in query("list") if heap["pid"] == process.pid)
        equal((listed(**owner), listed(**stranger)), ([process.pid], []))
        for subcommand in ("stat", "log", "map", "histo", "collect"):
            refuses("you may not inspect", subcommand, process.pid, **stranger)
            refuses("you may not inspect", subcommand, f"{process.pid}:{fd}", **stranger)
        refuses("you may not inspect", "collect", roots.pid, **owner)
        equal(stats(process.pid)["cycles"], 0)
        equal(query("collect", process.pid, **owner)["cycles"], 1)


def test_stat_follows_a_heap_to_its_end(_: Path) -> None:
    with subject("keep 30000") as process:
        lines = run("stat", process.pid, "-n", 2, "-i", "10ms")[0].splitlines()
        setup, heading, first, second = lines
        equal(setup, f"collector: zgc, engine: kernel, tracking: {stats(process.pid)['tracking']}")
        assert "PAUSES" in heading and " - " in first and " - " not in second
        with started(harness.TOOL, "stat", "--json", "-i", "50ms", process.pid) as watcher:
            before = json.loads(read_line(watcher))
            assert before["cycles"] == 0 and before["bytes_allocated"] >= 30000 * CELL
            tell(process, "collect 1")
            while json.loads(read_line(watcher))["cycles"] == 0:
                pass
            tell(process, "close")
            finish(watcher)


def test_collect_and_histo_under_each_collector(_: Path) -> None:
    for collector, moves in COLLECTORS.items():
        orders = ("keep 5000", "type junk", "waste 40000", "type rare", "keep 7")
        with subject(*orders, collector=collector) as process:
            equal(query("histo", "--all", process.pid)["types"][0]["name"], "junk")
            found = query("collect", "--compact", process.pid)
            assert found["used_before"] >= 45000 * CELL and found["used_after"] < MIB, found
            equal((found["cycles"], found["bytes_moved"] > 0), (1, moves))
            types = query("histo", process.pid)["types"]
            counts = [(row["name"], row["objects"], row["bytes"]) for row in types]
            equal(counts, [("cell", 5000, 5000 * CELL), ("rare", 7, 7 * CELL)])
            equal(stats(process.pid)["cycles"], 2)


def test_collect_young(_: Path) -> None:
    with subject("waste 10000", collector="generational") as process:
        equal(query("collect", "--young", process.pid)["young_cycles"], 1)
        assert re.fullmatch(r".*B -> .*B in .*s; paused .*\n", run("collect", process.pid)[0])


def test_collect_gives_up_on_a_thread_that_never_stops(_: Path) -> None:
    with subject("spin 600") as process:
        refuses("not reaching a safepoint", "collect", "--timeout", "200ms", process.pid)


def test_histo_finds_a_leak(_: Path) -> None:
    with subject("keep 9000", "type leak", "keep 10") as process:
        with started(harness.TOOL, "histo", "-j", "-n", 1, "-i", "4s", process.pid) as watcher:
            # Between its two counts it is in clock_nanosleep().
            while not Path(f"/proc/{watcher.pid}/syscall").read_text().startswith("230 "):
                time.sleep(0.02)
            watcher.send_signal(signal.SIGSTOP)
            tell(process, "keep 300")
            watcher.send_signal(signal.SIGCONT)
            found = json.loads(finish(watcher)[0])
        (leak,) = found["types"]
        equal((leak["name"], leak["objects"], leak["objects_growth"]), ("leak", 310, 300))
        equal((found["objects"], found["bytes_growth"]), (9310, 300 * CELL))


def test_type_names_stay_text(_: Path) -> None:
    names = list(harness.AWKWARD_NAMES)
    with subject() as process:
        for index, name in enumerate(names):
            tell(process, b"type " + name, f"keep {100 - index}")
        found = [row["name"] for row in query("histo", process.pid)["types"]]
        equal(found, [name.decode(errors="replace") for name in names])
        rows = run("histo", process.pid)[0].split("\n")[1:-2]
        equal([row.split("%  ", 1)[1] for row in rows], [*map(harness.shown, names)])


def test_map_shows_roles_and_fullness(_: Path) -> None:
    orders = ("keep 70000", "collect 1", f"big {5 * MIB}", "waste 70000")
    with subject(*orders, collector="g1") as process:
        # Or a worker that commits ahead could change the heap between two readings.
        process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)
        regions = query("map", process.pid)["regions"]
        equal(len(regions) * 2 * MIB, stats(process.pid)["committed"])
        roles = [region["role"] for region in regions]
        assert {"old", "eden", "humongous"} <= set(roles), roles
        cells = re.findall(r" ([OESTH])(\d)\b", run("map", process.pid)[0])
        equal(len(cells), len(roles) - roles.count("empty"))
        assert ("H", "9") in cells and ("O", "9") in cells, cells


def test_log_streams_and_saves(directory: Path) -> None:
    log = directory / "log"
    with (
        subject("keep 9000", "collect 1") as process,
        started(harness.TOOL, "log", "--json", "--save", log, process.pid) as watcher,
    ):
        await_size(log, harness.HEADER.size)
        tell(process, "collect 1")
        events = [json.loads(read_line(watcher))]
        tracking = stats(process.pid)["tracking"]
        setup, *past = run("log", "--all", "--count", 2, process.pid)[0].splitlines()
        tell(process, "collect 2", "close")
        output, errors = finish(watcher)
    events += map(json.loads, output.splitlines())
    first = events[0]["sequence"]
    assert first > 0 and len(past) == 2 and "Pause Mark Start" in past[1], past
    equal([event["sequence"] for event in events], list(range(first, first + len(events))))
    equal([event["kind"] for event in events].count("cycle"), 3)
    assert f"{len(events)} events, 0 dropped" in errors
    report = query("report", log)
    equal(setup, f"collector: zgc, engine: kernel, tracking: {tracking}")
    equal(
        {(each["engine"], each["tracking"]) for each in (report, *events)}, {("kernel", tracking)}
    )
    equal((report["events"], report["cycles"], report["pid"]), (len(events), 3, process.pid))


def test_log_counts_what_it_drops(directory: Path) -> None:
    log = directory / "log"
    with subject(collector="marksweep") as process:
        with started(harness.TOOL, "log", "--save", log, process.pid) as watcher:
            await_size(log, harness.HEADER.size)
            tell(process, "collect 1")
            await_size(log, harness.HEADER.size + 1)
            watcher.send_signal(signal.SIGSTOP)
            while query("log", "--all", "--count", 1, process.pid)["sequence"] < 100:
                tell(process, "collect 50")
            watcher.send_signal(signal.SIGCONT)
            watcher.send_signal(signal.SIGTERM)
            errors = finish(watcher)[1]
        report = query("report", log)
        assert report["cycles"] < stats(process.pid)["cycles"]
    assert report["dropped"] > 0 and not report["truncated"]
    assert f"{report['events']} events, {report['dropped']} dropped" in errors


os.environ.pop("GCHEAP_OPTIONS", None)
harness.main(globals())
