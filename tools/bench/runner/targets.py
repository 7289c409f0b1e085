# SPDX-License-Identifier: MIT
"""The project's targets, each a figure computed from one table and a bound for it."""

from collections.abc import Callable
from dataclasses import dataclass

from .contenders import DEFAULT_COLLECTOR, NAMESAKES, gcheap_name, is_namesake
from .plan import CLOSED_LOOP, GROWTH_SCALE, LARGE_SCALE, TIGHT_HEAP_FACTOR
from .results import NoFigure, Table

NATIVE, GUEST, BOTH = ("native",), ("guest",), ("native", "guest")
# What a contender scored in a table. Less is better.
Figure = Callable[[Table, str], float]


@dataclass(frozen=True)
class Target:
    name: str
    text: str
    tables: tuple[str, ...]
    figure: Figure
    bound: float
    at_least: bool = False
    engines: tuple[str, ...] = ("module", "hosted")

    def is_met(self, value: float) -> bool:
        return value >= self.bound if self.at_least else value <= self.bound


def ratio(top: float, bottom: float) -> float:
    if not bottom:
        raise NoFigure("nothing to compare")
    return top / bottom


def mean_of(key: str) -> Figure:
    return lambda table, who: table.mean(who, key)


def longest(key: str) -> Figure:
    return lambda table, who: max(table.medians(who, key))


def of_case(case: str, key: str, unit: float = 1) -> Figure:
    return lambda table, who: table.median(who, case, key) / unit


def quotient(top: Figure, bottom: Figure) -> Figure:
    return lambda table, who: ratio(top(table, who), bottom(table, who))


def versus(peer: str, figure: Figure) -> Figure:
    return quotient(figure, lambda table, _: figure(table, peer))


def versus_namesake(collector: str, figure: Figure) -> Figure:
    """Against whichever JDK's version of the namesake does best at this figure."""

    def best(table: Table, _: str) -> float:
        scores, reason = [], NoFigure("not measured")
        for peer in (name for name in table.contenders if is_namesake(name, collector)):
            try:
                scores.append(figure(table, peer))
            except NoFigure as missing:
                reason = missing
        if not scores:
            raise reason
        return min(scores)

    return quotient(figure, best)


def versus_zgc(figure: Figure) -> Figure:
    return versus_namesake("zgc", figure)


def worst(top_key: str, bottom_key: str = "", peer: str = "") -> Figure:
    """The largest ratio on any workload, to a peer's figure or to another of one's own."""

    def figure(table: Table, who: str) -> float:
        bottoms = table.medians(peer or who, bottom_key or top_key)
        return max(map(ratio, table.medians(who, top_key), bottoms))

    return figure


def between(top_case: str, bottom_case: str, key: str) -> Figure:
    return quotient(of_case(top_case, key), of_case(bottom_case, key))


def tight_failures(table: Table, who: str) -> float:
    runs = [run for case in CLOSED_LOOP for run in table.runs_of(who, f"tight-{case}")]
    return sum(1 for run in runs if run.error)


TIME, CPU, PAUSE, STEP = "elapsed_ns", "cpu_ns", "pause_max_ns", "step_max_ns"
P999 = of_case("open-loop", "step_p999_ns")
MODULE, HOSTED = ("module",), ("hosted",)
HEAL = of_case("fault", "heal_ns")
# fmt: off
TARGETS = [
    Target("T1", "mean time / Boehm's", BOTH, versus("boehm", mean_of(TIME)), 0.5),
    Target("T1", "mean time / the better ZGC's", BOTH, versus_zgc(mean_of(TIME)), 0.5),
    Target("T1", "time / Boehm's, worst workload", BOTH, worst(TIME, peer="boehm"), 1),
    Target("T2", "longest pause / Boehm's", BOTH,
           versus("boehm", longest(PAUSE)), 0.05, engines=MODULE),
    Target("T2", f"longest pause at {LARGE_SCALE} times the live data / at 1", BOTH,
           between("large-to", "large-from", PAUSE), 2, engines=MODULE),
    Target("T3", "open-loop p99.9 / the better ZGC's", NATIVE,
           versus_zgc(P999), 0.5, engines=HOSTED),
    Target("T3", "open-loop max / the better ZGC's", NATIVE,
           versus_zgc(of_case("open-loop", STEP)), 0.5, engines=HOSTED),
    Target("T3", "open-loop p99.9 / Boehm's", NATIVE, versus("boehm", P999), 0.01, engines=HOSTED),
    Target("T3", "open-loop max / Boehm's", NATIVE,
           versus("boehm", of_case("open-loop", STEP)), 0.01, engines=HOSTED),
    Target("T3", "longest step / Boehm's, worst workload", NATIVE,
           worst(STEP, peer="boehm"), 0.1, engines=HOSTED),
    Target("T3", "open-loop p99.9 / malloc's", BOTH, versus("malloc", P999), 5, engines=MODULE),
    Target("T4", "peak memory / limit, worst workload", BOTH,
           worst("peak_bytes", "limit_bytes"), 1.05),
    Target("T4", f"workloads that fail at {TIGHT_HEAP_FACTOR} times live", BOTH, tight_failures, 0),
    Target("T5", "mean CPU time / Boehm's", BOTH, versus("boehm", mean_of(CPU)), 1),
    Target("T5", "CPU time / Boehm's, worst workload", BOTH, worst(CPU, peer="boehm"), 1),
    Target("T6", "healing fault / first touch", GUEST,
           quotient(HEAL, of_case("fault", "touch_ns")), 2),
    Target("T6", "healing fault / userfault's", GUEST, versus("userfault", HEAL), 0.25),
    Target("T7", f"time at {GROWTH_SCALE} times the live data / at 1", NATIVE,
           between("growth-to", "growth-from", TIME), 12),
    Target("T7", "allocation rate of two threads / of one", NATIVE,
           between("scaling-1", "scaling-2", TIME), 1.6, at_least=True),
    Target("T8", "open, allocate and close, ms", NATIVE, of_case("start", TIME, 1e6), 1),
    Target("T8", "memory for that, MiB", NATIVE, of_case("start", "peak_bytes", 2**20), 4),
]
# fmt: on


def judged(table: Table) -> list[tuple[Target, str]]:
    """The targets that apply to a table, each with the contender that it is about."""
    pairs: list[tuple[Target, str]] = []
    for engine in ("module", "hosted") if table.name == "native" else ("module",):
        if engine in table.contenders:
            own = (target for target in TARGETS if engine in target.engines)
            pairs += [(target, engine) for target in own if table.name in target.tables]
        for collector in NAMESAKES:
            who = gcheap_name(engine, collector)
            if collector != DEFAULT_COLLECTOR and who in table.contenders:
                figure = versus_namesake(collector, mean_of(TIME))
                text = f"mean time / {NAMESAKES[collector]}'s"
                pairs.append((Target("namesake", text, BOTH, figure, 1), who))
    return pairs
