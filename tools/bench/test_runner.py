# SPDX-License-Identifier: MIT
"""Tests the runner's scheduling, parsing and arithmetic on made-up runs. Nothing is timed."""

import unittest
from pathlib import Path

from runner.contenders import Contender, Jdk
from runner.execute import execute, read_run
from runner.plan import Case, Job
from runner.report import target_row
from runner.results import Results, Run, Table
from runner.targets import judged


def shell_job(name: str, script: str, repeats: int = 1) -> Job:
    return Job(Case("trees", "trees"), Contender(name, name, name), ["sh", "-c", script], repeats)


def timed(contender: str, case: str, *times: float) -> list[Run]:
    return [Run("native", case, contender, values={"elapsed_ns": time}) for time in times]


def first_targets(runs: list[Run]) -> list[list[str]]:
    """The figures and verdicts of T1."""
    table = Table("native", Results({}, runs))
    return [target_row(table, *pair)[-2:] for pair in judged(table) if pair[0].name == "T1"]


class Execution(unittest.TestCase):
    def test_contenders_take_turns(self) -> None:
        jobs = [shell_job(name, "echo {}", n) for name, n in (("a", 3), ("b", 1), ("c", 2))]
        self.assertEqual("".join(run.contender for run in execute("native", jobs, 60, 0)), "abcaca")

    def test_failure_is_reported_with_its_message(self) -> None:
        runs = list(execute("native", [shell_job("a", "echo {}; echo full >&2; exit 3")], 60, 0))
        self.assertIn("full (exit status 3)", Results({}, runs).problems()[0])

    def test_checksums_must_agree(self) -> None:
        for other, problems in (("1", 0), ("2", 1)):
            jobs = [
                shell_job(sum_, f"""echo '{{"checksum": "{sum_}"}}'""") for sum_ in ("1", other)
            ]
            runs = list(execute("native", jobs, 60, 0))
            self.assertEqual(len(Results({}, runs).problems()), problems)

    def test_only_the_collectors_timed_safepoints_count(self) -> None:
        job = Job(Case("trees", "trees"), Contender("j", "jvm", "zgc", Jdk(Path(), 17)), [], 1)
        lines = [
            '[90ns] Safepoint "ZMarkStart", Reaching safepoint: 1 ns, Total: 900 ns',
            '[110ns] Safepoint "ZMarkEnd", Reaching safepoint: 2 ns, Total: 50 ns',
            '[140ns] Safepoint "ZMarkEnd", Reaching safepoint: 2 ns, Total: 30 ns',
            '[120ns] Safepoint "Cleanup", Reaching safepoint: 3 ns, Total: 800 ns',
            "[130ns] GC(4) Garbage Collection (Warmup) 2M(1%)->1M(1%)",
            '{"start_ns": 100, "end_ns": 200}',
        ]
        values = read_run("native", job, lines, 0).values
        self.assertEqual((values["pause_max_ns"], values["pauses"], values["cycles"]), (30, 1, 1))


class Targets(unittest.TestCase):
    runs = [
        *timed("hosted", "trees", 1, 2, 90),
        *timed("hosted", "cache", 8),
        *timed("boehm", "trees", 25),
        *timed("boehm", "cache", 4),
    ]

    def test_ratios_use_medians_and_the_better_zgc(self) -> None:
        runs = list(self.runs)
        for name, time in (("jdk17-zgc", 40), ("jdk25-zgc", 5), ("jdk25-g1", 1)):
            runs += timed(name, "trees", time) + timed(name, "cache", time)
        self.assertEqual(first_targets(runs), [["0.4", "met"], ["0.8", "MISSED"], ["2", "MISSED"]])

    def test_an_absent_peer_meets_no_target(self) -> None:
        self.assertEqual(first_targets(self.runs)[1], ["n/a", "not measured"])

    def test_one_failed_run_voids_the_figure(self) -> None:
        runs = [*self.runs, Run("native", "trees", "hosted", error="crashed")]
        self.assertEqual(first_targets(runs)[0], ["n/a", "failed"])


if __name__ == "__main__":
    unittest.main()
