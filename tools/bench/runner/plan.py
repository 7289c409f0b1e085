# SPDX-License-Identifier: MIT
"""Decides which runs make up a table: the cases, who runs each, and how often."""

from dataclasses import dataclass, replace
from pathlib import Path

from .contenders import (
    DEFAULT_COLLECTOR,
    ENGINES,
    BenchError,
    Contender,
    Jdk,
    Launcher,
    all_contenders,
    is_namesake,
)

LIVE_MIB = {"trees": 64, "cache": 256, "graph": 64, "queue": 64, "alloc": 64}
CLOSED_LOOP = ("trees", "cache", "graph", "queue")
WORKLOADS = {
    "native": (*CLOSED_LOOP, "open-loop", "tight", "large", "growth", "scaling", "start"),
    "guest": (*CLOSED_LOOP, "open-loop", "tight", "large", "fault"),
}
TABLE_SCALE = {"native": 1.0, "guest": 0.25}
# In proportion to the heaps, so that both tables see as many cycles.
OPEN_LOOP_RATE = {"native": 400_000, "guest": 100_000}
# For --only: the tables and workloads that a target is judged from, each with its contenders.
NEEDS: dict[str, dict[tuple[str, str], tuple[str, ...]]] = {
    "t2": {
        **{("guest", workload): ("module", "boehm") for workload in CLOSED_LOOP},
        ("guest", "large"): ("module",),
    },
    "t3": {
        **{("native", workload): ("hosted", "boehm") for workload in CLOSED_LOOP},
        ("native", "open-loop"): ("hosted", "boehm", "zgc"),
        ("guest", "open-loop"): ("module", "malloc"),
    },
}
TIGHT_HEAP_FACTOR = 1.3
# graph's 72 bytes a vertex take 88 when objects are aligned to 16 bytes.
GRAPH_ROUNDING = 88 / 72
# The largest of the trees that a thread builds and drops, at any scale.
PASSING_TREE_MIB = 4
LARGE_SCALE = 16
GROWTH_SCALE = 10


@dataclass(frozen=True)
class Settings:
    """What the user asked for. An empty `contenders` means the usual ones."""

    only: list[str]
    workloads: list[str]
    contenders: list[str]
    collectors: list[str]
    jdks: list[Jdk]
    repeats: int
    context_repeats: int
    threads: int
    scale: float
    work: float
    heap_factor: float
    seed: int


@dataclass(frozen=True)
class Case:
    """One set of arguments. `workload` is empty for a probe, which is a program of its own."""

    name: str
    workload: str = ""
    scale: float = 1
    work: float = 1
    threads: int = 1
    seed: int = 1
    heap_factor: float = 3
    rate: int = 0
    once: bool = False

    def limit_bytes(self) -> int:
        return int(LIVE_MIB.get(self.workload, 0) * self.scale * self.heap_factor * 2**20)

    def inputs(self) -> list[str]:
        """The arguments that decide the checksum."""
        values = {"scale": self.scale, "work": self.work, "threads": self.threads}
        values |= {"seed": self.seed} | ({"rate": self.rate} if self.rate else {})
        words = [word for name, value in values.items() for word in (f"--{name}", str(value))]
        return [*words, self.workload] if self.workload else []

    def arguments(self) -> list[str]:
        return ["--heap-factor", str(self.heap_factor), *self.inputs()] if self.workload else []


@dataclass(frozen=True)
class Job:
    case: Case
    contender: Contender
    command: list[str]
    repeats: int


def tight_case(workload: str, base: Case) -> Case:
    factor = TIGHT_HEAP_FACTOR * (GRAPH_ROUNDING if workload == "graph" else 1)
    if workload == "trees":
        factor *= 1 + base.threads * PASSING_TREE_MIB / (LIVE_MIB["trees"] * base.scale)
    return replace(base, name=f"tight-{workload}", workload=workload, heap_factor=factor, once=True)


def cases_of(name: str, base: Case, table: str) -> list[Case]:
    """The cases behind one name of WORKLOADS, given the arguments of the plain ones."""
    if name in CLOSED_LOOP:
        return [replace(base, name=name, workload=name)]
    if name == "open-loop":
        return [replace(base, name=name, workload="cache", rate=OPEN_LOOP_RATE[table])]
    if name == "tight":
        return [tight_case(workload, base) for workload in CLOSED_LOOP]
    if name == "scaling":
        return [replace(base, name=f"{name}-{n}", workload="alloc", threads=n) for n in (1, 2)]
    if name in ("large", "growth"):
        small = replace(base, name=f"{name}-from", workload="trees", work=base.work / 2)
        scale = base.scale * (LARGE_SCALE if name == "large" else GROWTH_SCALE)
        return [small, replace(small, name=f"{name}-to", scale=scale)]
    return [Case(name)]


def takes_part(contender: Contender, workload: str, table: str) -> bool:
    """Peers run the comparisons. The rest measures gcheap, with its default collector, alone."""
    if workload in CLOSED_LOOP or workload == "open-loop":
        return True
    if contender.family not in ENGINES or contender.collector != DEFAULT_COLLECTOR:
        return False
    if workload == "fault":
        return contender.family != "hosted"
    return is_judged(contender, table)


def is_judged(contender: Contender, table: str) -> bool:
    return contender.family == "module" or (contender.family, table) == ("hosted", "native")


def is_compared(contender: Contender, case: Case, table: str, collectors: list[str]) -> bool:
    """Whether a target is judged from it. The others give context, and run less often."""
    if contender.family in ENGINES:
        return is_judged(contender, table)
    if case.rate and table == "guest":
        return contender.name == "malloc"
    return contender.name == "boehm" or has_namesake(contender, collectors)


def has_namesake(contender: Contender, collectors: list[str]) -> bool:
    return any(is_namesake(contender.name, collector) for collector in collectors)


def is_needed(contender: Contender, workload: str, table: str, targets: list[str]) -> bool:
    name = contender.collector if contender.jdk else contender.name
    return any(name in NEEDS[target].get((table, workload), ()) for target in targets)


def is_spare(contender: Contender, table: str, settings: Settings) -> bool:
    """A JVM takes so long under emulation that only the oldest ZGC runs in every round there."""
    if table != "guest" or not contender.jdk or contender.collector != "zgc":
        return False
    return contender.jdk.version > min(jdk.version for jdk in settings.jdks)


def is_usual(contender: Contender, table: str, settings: Settings) -> bool:
    if contender.family in ENGINES:
        return contender.collector in settings.collectors and (
            contender.collector == DEFAULT_COLLECTOR or is_judged(contender, table)
        )
    if not contender.jdk or contender.collector == "zgc":
        return True
    newest = contender.jdk.version == max(jdk.version for jdk in settings.jdks)
    return newest and (table == "native" or has_namesake(contender, settings.collectors))


def contenders_of(table: str, settings: Settings) -> list[Contender]:
    has_module = table == "guest" or Path("/dev/gcheap").exists()
    engines = [name for name in ENGINES if has_module or name != "module"]
    contenders = all_contenders(engines, settings.jdks)
    if settings.contenders:
        return [each for each in contenders if each.name in settings.contenders]
    return [each for each in contenders if is_usual(each, table, settings)]


def repeats_of(contender: Contender, case: Case, table: str, settings: Settings) -> int:
    if case.once:
        return 1
    if settings.contenders or not case.workload:
        return settings.repeats
    if is_compared(contender, case, table, settings.collectors) and not is_spare(
        contender, table, settings
    ):
        return settings.repeats
    return min(settings.repeats, settings.context_repeats)


def available_bytes() -> int:
    fields = Path("/proc/meminfo").read_text().split()
    return int(fields[fields.index("MemAvailable:") + 1]) * 1024


def plan(table: str, settings: Settings, launcher: Launcher) -> list[Job]:
    """One round of a table, in which the contenders take turns at each case."""
    base = Case(
        name="",
        scale=settings.scale * TABLE_SCALE[table],
        work=settings.work,
        threads=settings.threads,
        seed=settings.seed,
        heap_factor=settings.heap_factor,
    )
    jobs = []
    for workload in (name for name in WORKLOADS[table] if name in settings.workloads):
        entrants = [c for c in contenders_of(table, settings) if takes_part(c, workload, table)]
        if settings.only:
            entrants = [c for c in entrants if is_needed(c, workload, table, settings.only)]
        for case in cases_of(workload, base, table) if entrants else []:
            if case.limit_bytes() > available_bytes():
                raise BenchError(
                    f"{workload} needs a heap of {case.limit_bytes() >> 20} MiB, which is more "
                    f"than is available: lower --scale, or give --skip {workload}"
                )
            for contender in entrants:
                probe = "" if case.workload else case.name
                command = launcher.command(contender, case.limit_bytes(), probe, table)
                repeats = repeats_of(contender, case, table, settings)
                jobs.append(Job(case, contender, command + case.arguments(), repeats))
    return jobs
