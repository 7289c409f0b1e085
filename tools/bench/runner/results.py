# SPDX-License-Identifier: MIT
"""Holds the runs, saves and loads them as JSON, and sums them up."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import geometric_mean, median

from .contenders import BenchError
from .plan import CLOSED_LOOP


@dataclass(frozen=True)
class Run:
    """One execution. Runs with equal `inputs` owe equal checksums. A failed one has `error`."""

    table: str
    case: str
    contender: str
    inputs: str = ""
    checksum: str = ""
    values: dict[str, float] = field(default_factory=dict)
    error: str = ""


@dataclass
class Results:
    about: dict[str, str]
    runs: list[Run]

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")

    @staticmethod
    def load(path: Path) -> "Results":
        try:
            saved = json.loads(path.read_text())
            return Results(saved["about"], [Run(**run) for run in saved["runs"]])
        except (ValueError, KeyError, TypeError) as error:
            raise BenchError(f"{path} does not hold results: {error}") from error

    def problems(self) -> list[str]:
        """Failed runs and differing checksums. Running out of a tight heap only misses T4."""
        found = [
            f"{run.table} {run.case} on {run.contender} failed: {run.error}"
            for run in self.runs
            if run.error and not run.case.startswith("tight-")
        ]
        checksums: dict[str, set[tuple[str, str]]] = defaultdict(set)
        for run in self.runs:
            if run.checksum:
                checksums[run.inputs].add((run.checksum, run.contender))
        for inputs, answers in checksums.items():
            if len({checksum for checksum, _ in answers}) > 1:
                listed = ", ".join(f"{name} {checksum}" for checksum, name in sorted(answers))
                found.append(f"checksums differ for {inputs}: {listed}")
        return list(dict.fromkeys(found))


class NoFigure(Exception):
    """A figure cannot be given. The message says why, in a word or two."""


class Table:
    """The runs of one table. Figures of different tables never meet."""

    def __init__(self, name: str, results: Results) -> None:
        self.name = name
        self.runs = [run for run in results.runs if run.table == name]
        self.contenders = list(dict.fromkeys(run.contender for run in self.runs))
        self.workloads = [case for case in CLOSED_LOOP if self.entrants(case)]

    def entrants(self, case: str) -> list[str]:
        return list(dict.fromkeys(run.contender for run in self.runs if run.case == case))

    def runs_of(self, contender: str, case: str) -> list[Run]:
        runs = [run for run in self.runs if (run.contender, run.case) == (contender, case)]
        if not runs:
            raise NoFigure("not measured")
        return runs

    def samples(self, contender: str, case: str, key: str) -> list[float]:
        """One failure voids the figure, so that a median never hides it."""
        runs = self.runs_of(contender, case)
        if any(run.error for run in runs):
            raise NoFigure("failed")
        return [run.values[key] for run in runs]

    def median(self, contender: str, case: str, key: str) -> float:
        return median(self.samples(contender, case, key))

    def spread(self, contender: str, case: str, key: str) -> float:
        """Half the range, as a fraction of the median."""
        samples = self.samples(contender, case, key)
        return (max(samples) - min(samples)) / 2 / (median(samples) or 1)

    def medians(self, contender: str, key: str) -> list[float]:
        """One for each closed-loop workload."""
        if not self.workloads:
            raise NoFigure("not measured")
        return [self.median(contender, case, key) for case in self.workloads]

    def mean(self, contender: str, key: str) -> float:
        medians = self.medians(contender, key)
        return geometric_mean(medians) if all(medians) else 0
