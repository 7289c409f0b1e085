# SPDX-License-Identifier: MIT
"""Runs a table's jobs as one shell script, here or in one boot of a guest, and reads its output."""

import json
import re
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path

from .contenders import ENGINES, BenchError
from .plan import Job
from .results import Run

GCHEAP_VM = Path(__file__).resolve().parents[2] / "gcheap-vm"
TIMED_OUT = 124
END_OF_JOB = re.compile(r"@end (\d+) (\d+)")
JVM_SAFEPOINT = re.compile(r'\[(\d+)ns\] Safepoint "(?:[XZ]|G1|Shen|Parallel).* Total: (\d+) ns')
JVM_CYCLE = re.compile(r"\[(\d+)ns\] GC\((\d+)\)")

# A job's output is held back until it ends, because printing is slow in a guest. A further round
# starts only if the last one, repeated, would end within the budget.
SCRIPT = """\
job() {{
	local id=$1 repeats=$2 output
	shift 2
	((round < repeats)) || return 0
	output=$(timeout --foreground -k 5 {timeout} "$@" 2>&1)
	printf '%s\\n@end %d %d\\n' "$output" "$id" $?
}}
round=0
{once}
for ((; round < {rounds}; round++)); do
	began=$SECONDS
	{repeated}
	(({budget} == 0 || 2 * SECONDS - began <= {budget})) || break
done
"""


def script_for(jobs: list[Job], timeout: int, budget: int) -> str:
    def lines(once: bool) -> str:
        chosen = ((index, job) for index, job in enumerate(jobs) if job.case.once == once)
        return "\n".join(f"job {i} {job.repeats} {shlex.join(job.command)}" for i, job in chosen)

    rounds = max(job.repeats for job in jobs)
    return SCRIPT.format(
        once=lines(True), repeated=lines(False), rounds=rounds, timeout=timeout, budget=budget
    )


def jvm_figures(lines: list[str], start_ns: float, end_ns: float) -> dict[str, float]:
    """The collector's pauses, with time to safepoint, and its cycles in the timed stretch."""

    def logged(pattern: re.Pattern[str]) -> list[tuple[int, int]]:
        return [(int(m[1]), int(m[2])) for m in map(pattern.match, lines) if m]

    # A safepoint is logged as it ends.
    pauses = [ns for at, ns in logged(JVM_SAFEPOINT) if start_ns + ns <= at <= end_ns]
    cycles = {cycle for at, cycle in logged(JVM_CYCLE) if start_ns <= at <= end_ns}
    return {
        "pause_max_ns": max(pauses, default=0),
        "pause_total_ns": sum(pauses),
        "pauses": len(pauses),
        "cycles": len(cycles),
    }


def read_run(table: str, job: Job, lines: list[str], status: int) -> Run:
    identity = (table, job.case.name, job.contender.name, " ".join(job.case.inputs()))
    reports = [line for line in lines if line.startswith("{")]
    if status == TIMED_OUT:
        return Run(*identity, error="timed out")
    if status or not reports:
        said = [line for line in lines if line and not line.startswith("[")]
        return Run(*identity, error=" ".join([*said[-3:], f"(exit status {status})"]))

    report = json.loads(reports[0])
    values: dict[str, float] = {k: v for k, v in report.items() if not isinstance(v, str)}
    if job.contender.jdk:
        values |= jvm_figures(lines, values.pop("start_ns"), values.pop("end_ns"))
    return Run(*identity, report.get("checksum", ""), values)


def in_guest(jobs: list[Job], timeout: int) -> list[str]:
    def need(job: Job) -> float:
        """Peers get room for the JVM's own memory, and for bump, which never frees."""
        room = 2 if job.contender.family in ENGINES else 4
        return room * job.case.limit_bytes() * max(1, job.case.work)

    seconds = min(timeout * sum(job.repeats for job in jobs), 24 * 3600)
    memory = f"{1024 + int(max(map(need, jobs))) // 2**20}M"
    return [str(GCHEAP_VM), "--module-only", "--memory", memory, "--timeout", str(seconds), "--"]


def execute(table: str, jobs: list[Job], timeout: int, budget: int) -> Iterator[Run]:
    """Yields each run as it ends. `timeout` is for a run and `budget` for all, in seconds."""
    prefix = in_guest(jobs, timeout) if table == "guest" else []
    command = [*prefix, "bash", "-c", script_for(jobs, timeout, budget)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, errors="replace") as shell:
        assert shell.stdout
        lines: list[str] = []
        for line in map(str.rstrip, shell.stdout):
            if end := END_OF_JOB.fullmatch(line):
                yield read_run(table, jobs[int(end[1])], lines, int(end[2]))
                lines = []
            else:
                lines.append(line)
    if shell.returncode:
        raise BenchError(f"the {table} runs ended with exit status {shell.returncode}")
