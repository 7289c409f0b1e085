# SPDX-License-Identifier: MIT
"""Prints results as tables, for a terminal or as reStructuredText."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from .plan import LARGE_SCALE, WORKLOADS
from .results import NoFigure, Results, Table
from .targets import Target, judged

MS, US, MIB = 1e6, 1e3, 2**20
HEADINGS = {
    "native": "Native: the collector on this machine's own processors",
    "guest": "Guest: all contenders in one boot of QEMU, at a quarter of the size",
}


@dataclass(frozen=True)
class Grid:
    """`rows` begins with the header. The first `labels` columns hold text, the rest figures."""

    title: str
    rows: list[list[str]]
    labels: int = 1


def number(value: float) -> str:
    return f"{value:.0f}" if value >= 99.95 else f"{value:.3g}"


def cell(text: Callable[..., str], *arguments: object) -> str:
    try:
        return text(*arguments)
    except NoFigure as missing:
        return str(missing)


def medians(table: Table, units: dict[str, float], who: str, case: str) -> str:
    return " / ".join(number(table.median(who, case, key) / unit) for key, unit in units.items())


def with_spread(table: Table, key: str, unit: float, who: str, case: str) -> str:
    text = medians(table, {key: unit}, who, case)
    if len(table.runs_of(who, case)) == 1:
        return text
    return f"{text} ±{table.spread(who, case, key):.0%}"


def mean_ms(table: Table, key: str, who: str) -> str:
    return number(table.mean(who, key) / MS)


def run_count(table: Table, cases: list[str], who: str) -> str:
    return str(min(len(table.runs_of(who, case)) for case in cases))


def floor_ms(table: Table, cases: list[str], who: str) -> str:
    return number(max(max(table.samples(who, case, "floor_ns")) for case in cases) / MS)


def grid(title: str, names: list[str], columns: dict[str, Callable[[str], str]]) -> Grid:
    rows = [[who, *(cell(text, who) for text in columns.values())] for who in names]
    return Grid(title, [["contender", *columns], *rows])


def closed_loop_grids(table: Table) -> list[Grid]:
    cases = table.workloads
    names = table.entrants(cases[0])

    def by_case(text: Callable[..., str], *how: object) -> dict[str, Callable[[str], str]]:
        return {case: partial(text, table, *how, case=case) for case in cases}

    time = by_case(with_spread, "elapsed_ns", MS)
    time["mean"] = partial(mean_ms, table, "elapsed_ns")
    time["runs"] = partial(run_count, table, cases)
    tail = by_case(medians, {"pause_max_ns": MS, "step_max_ns": MS})
    tail["clock floor"] = partial(floor_ms, table, cases)
    cost = by_case(medians, {"cpu_ns": MS, "peak_bytes": MIB})
    cost["mean CPU"] = partial(mean_ms, table, "cpu_ns")
    return [
        grid("Elapsed time, ms", names, time),
        grid("Longest pause / longest step, ms", names, tail),
        grid("CPU time, ms / peak memory, MiB", names, cost),
        grid("Cycles / faults", names, by_case(medians, {"cycles": 1, "faults": 1})),
    ]


def open_loop_grid(table: Table) -> Grid:
    case = "open-loop"
    columns: dict[str, Callable[[str], str]] = {
        "p99.9": partial(with_spread, table, "step_p999_ns", MS, case=case),
        "max": partial(with_spread, table, "step_max_ns", MS, case=case),
        "longest pause": partial(medians, table, {"pause_max_ns": MS}, case=case),
        "clock floor": partial(floor_ms, table, [case]),
        "cycles": partial(medians, table, {"cycles": 1}, case=case),
        "runs": partial(run_count, table, [case]),
    }
    return grid(
        "Open-loop cache: latency from the intended start, ms", table.entrants(case), columns
    )


def large_grid(table: Table) -> Grid:
    columns: dict[str, Callable[[str], str]] = {
        "at 1": partial(with_spread, table, "pause_max_ns", MS, case="large-from"),
        f"at {LARGE_SCALE}": partial(with_spread, table, "pause_max_ns", MS, case="large-to"),
    }
    return grid("Longest pause as the live data grows, ms", table.entrants("large-to"), columns)


def fault_grid(table: Table) -> Grid:
    columns: dict[str, Callable[[str], str]] = {
        "heal moved targets": partial(with_spread, table, "heal_ns", US, case="fault"),
        "recolour only": partial(with_spread, table, "recolour_ns", US, case="fault"),
        "first touch": partial(with_spread, table, "touch_ns", US, case="fault"),
        "pages a fault": partial(medians, table, {"pages_per_fault": 1}, case="fault"),
    }
    return grid("One fault, µs", table.entrants("fault"), columns)


def target_row(table: Table, target: Target, who: str) -> list[str]:
    try:
        value = target.figure(table, who)
        outcome = [number(value), "met" if target.is_met(value) else "MISSED"]
    except NoFigure as missing:
        outcome = ["n/a", str(missing)]
    bound = f"{'≥' if target.at_least else '≤'} {target.bound:g}"
    return [target.name, who, target.text, bound, *outcome]


def grids_of(table: Table) -> list[Grid]:
    grids = closed_loop_grids(table) if table.workloads else []
    if table.entrants("open-loop"):
        grids.append(open_loop_grid(table))
    if table.entrants("large-to"):
        grids.append(large_grid(table))
    if table.entrants("fault"):
        grids.append(fault_grid(table))
    if rows := [target_row(table, target, who) for target, who in judged(table)]:
        header = ["target", "of", "figure", "bound", "measured", "verdict"]
        grids.append(Grid("Targets", [header, *rows], labels=3))
    return grids


def render(shown: Grid, rst: bool) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*shown.rows, strict=True)]

    def line(row: list[str]) -> str:
        # Docutils reads an indented cell as a quotation.
        labels = len(row) if rst else shown.labels
        cells = (f"{text:{'<' if i < labels else '>'}{widths[i]}}" for i, text in enumerate(row))
        return "  ".join(cells).rstrip()

    header, *body = map(line, shown.rows)
    rule = "  ".join(("=" if rst else "-") * width for width in widths)
    if rst:
        table = (f"   {text}" for text in (rule, header, rule, *body, rule))
        return [f".. table:: {shown.title}", "", *table, ""]
    return [shown.title, header, rule, *body, ""]


def report(results: Results, rst: bool) -> str:
    lines = [
        f":{name}: ``{text}``" if rst else f"{name}: {text}" for name, text in results.about.items()
    ]
    lines.append("")
    for table in (Table(name, results) for name in WORKLOADS):
        if table.runs:
            heading = HEADINGS[table.name]
            lines += [heading, ("-" if rst else "=") * len(heading), ""]
            lines += [text for shown in grids_of(table) for text in render(shown, rst)]
    return "\n".join(lines)
