# SPDX-License-Identifier: MIT
"""Tests the runner's scheduling, parsing and arithmetic on made-up runs. Nothing is timed."""

import unittest
from dataclasses import replace
from pathlib import Path

from runner.contenders import Contender, Jdk, Launcher
from runner.execute import execute, read_run
from runner.plan import WORKLOADS, Case, Job, Settings, plan
from runner.report import target_row
from runner.results import Results, Run, Table
from runner.targets import judged


def shell_job(name: str, script: str, repeats: int = 1) -> Job:
    return Job(Case("trees", "trees"), Contender(name, name, name), ["sh", "-c", script], repeats)


def timed(contender: str, case: str, *times: float) -> list[Run]:
    return [Run("native", case, contender, values={"elapsed_ns": time}) for time in times]


def verdicts(table: str, runs: list[Run], target: str, who: str) -> list[list[str]]:
    shown = Table(table, Results({}, runs))
    pairs = [pair for pair in judged(shown) if (pair[0].name, pair[1]) == (target, who)]
    return [target_row(shown, *pair)[-2:] for pair in pairs]


def first_targets(runs: list[Run]) -> list[list[str]]:
    return verdicts("native", runs, "T1", "hosted")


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

    def test_the_hosted_tail(self) -> None:
        runs = [
            Run("native", case, who, values={"step_p999_ns": p999, "step_max_ns": longest})
            for case, who, p999, longest in (
                ("open-loop", "hosted", 1, 6),
                ("open-loop", "jdk17-zgc", 4, 20),
                ("open-loop", "jdk25-zgc", 8, 10),
                ("open-loop", "boehm", 200, 300),
                ("trees", "hosted", 0, 3),
                ("trees", "boehm", 0, 60),
            )
        ]
        figures = [["0.25", "met"], ["0.6", "MISSED"], ["0.005", "met"], ["0.02", "MISSED"]]
        self.assertEqual(verdicts("native", runs, "T3", "hosted"), [*figures, ["0.05", "met"]])
        self.assertEqual(verdicts("native", runs, "T2", "hosted"), [])

    def test_the_modules_pause_and_tail(self) -> None:
        runs = [
            Run("guest", case, who, values={key: value})
            for case, who, key, value in (
                ("trees", "module", "pause_max_ns", 2),
                ("trees", "boehm", "pause_max_ns", 50),
                ("large-from", "module", "pause_max_ns", 2),
                ("large-to", "module", "pause_max_ns", 5),
                ("open-loop", "module", "step_p999_ns", 12),
                ("open-loop", "malloc", "step_p999_ns", 3),
            )
        ]
        pauses = [["0.04", "met"], ["2.5", "MISSED"]]
        self.assertEqual(verdicts("guest", runs, "T2", "module"), pauses)
        self.assertEqual(verdicts("guest", runs, "T3", "module"), [["4", "met"]])


class Plans(unittest.TestCase):
    usual = Settings(
        only=[],
        workloads=[name for names in WORKLOADS.values() for name in names],
        contenders=[],
        collectors=["zgc"],
        jdks=[Jdk(Path(), 17), Jdk(Path(), 25)],
        repeats=3,
        context_repeats=1,
        threads=1,
        scale=0.01,
        work=1,
        heap_factor=3,
        seed=1,
    )
    launcher = Launcher(Path(), "", huge_pages=False)

    def test_only_runs_what_gives_each_figure_of_a_target(self) -> None:
        values = dict.fromkeys(("pause_max_ns", "step_max_ns", "step_p999_ns"), 1.0)
        for target, table, who, count, rows in (
            ("T2", "guest", "module", 10, 2),
            ("T3", "guest", "module", 2, 1),
            ("T3", "native", "hosted", 12, 5),
        ):
            jobs = plan(table, replace(self.usual, only=[target.lower()]), self.launcher)
            self.assertEqual([job.repeats for job in jobs], [3] * count)
            runs = [Run(table, job.case.name, job.contender.name, values=values) for job in jobs]
            self.assertEqual([row[0] for row in verdicts(table, runs, target, who)], ["1"] * rows)

    def test_faults_are_timed_on_the_engines_with_views(self) -> None:
        jobs = plan("guest", replace(self.usual, workloads=["fault"]), self.launcher)
        self.assertEqual([job.contender.name for job in jobs], ["module", "userfault"])


if __name__ == "__main__":
    unittest.main()
