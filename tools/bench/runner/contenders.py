# SPDX-License-Identifier: MIT
"""Who competes, and the command that starts each of them in its best ordinary set-up."""

import re
from dataclasses import dataclass
from pathlib import Path

ENGINES = {"module": "kernel", "hosted": "hosted", "userfault": "userfault"}
TABLE = Path(__file__).resolve().parents[3] / "uapi/gcheap_collectors.h"
COLLECTORS: list[str] = re.findall(r"^\tX\(\w+, (\w+),", TABLE.read_text(), re.MULTILINE)
DEFAULT_COLLECTOR = COLLECTORS[0]
# The peer that a collector of gcheap's is compared with, if it has one.
NAMESAKES = {
    "zgc": "zgc",
    "shenandoah": "shenandoah",
    "g1": "g1",
    "generational": "parallel",
    "marksweep": "boehm",
}
JVM_COLLECTORS = {"zgc": "Z", "shenandoah": "Shenandoah", "g1": "G1", "parallel": "Parallel"}
# 17 has the ZGC that maps its heap three times, and 25 the generational one.
JDK_VERSIONS = (17, 25)


class BenchError(Exception):
    """A problem that the user can put right."""


@dataclass(frozen=True)
class Jdk:
    home: Path
    version: int

    @staticmethod
    def at(home: Path) -> "Jdk":
        try:
            release = (home / "release").read_text()
        except OSError as error:
            raise BenchError(f"{home} is not a JDK: {error}") from error
        match = re.search(r'^JAVA_VERSION="(\d+)', release, re.MULTILINE)
        if not match:
            raise BenchError(f"{home}/release names no JAVA_VERSION")
        return Jdk(home, int(match[1]))


def installed_jdks(cache: Path) -> list[Jdk]:
    """One JDK of each wanted version, from the system's or from `make bench-jdk`."""
    releases = [*sorted(Path("/usr/lib/jvm").glob("*/release")), *cache.glob("jdk/lib/jvm/release")]
    by_version = {jdk.version: jdk for jdk in (Jdk.at(file.parent) for file in releases)}
    return [by_version[version] for version in JDK_VERSIONS if version in by_version]


@dataclass(frozen=True)
class Contender:
    """`family` is an engine of gcheap, "jvm", or the name of a C peer."""

    name: str
    family: str
    collector: str
    jdk: Jdk | None = None


def gcheap_name(engine: str, collector: str) -> str:
    return engine if collector == DEFAULT_COLLECTOR else f"{engine}-{collector}"


def is_namesake(name: str, collector: str) -> bool:
    """Whether the contender called `name` is a peer for that collector of gcheap's."""
    return re.sub(r"^jdk\d+-", "", name) == NAMESAKES.get(collector)


def all_contenders(engines: list[str], jdks: list[Jdk]) -> list[Contender]:
    """In the order of the tables: each collector, then its namesakes."""
    peers = [Contender("boehm", "boehm", "boehm")]
    peers += [
        Contender(f"jdk{jdk.version}-{collector}", "jvm", collector, jdk)
        for collector in JVM_COLLECTORS
        for jdk in jdks
    ]
    contenders = []
    for collector in COLLECTORS:
        contenders += [Contender(gcheap_name(each, collector), each, collector) for each in engines]
        contenders += [peer for peer in peers if is_namesake(peer.name, collector)]
    return contenders + [Contender(name, name, name) for name in ("malloc", "bump")]


@dataclass(frozen=True)
class Launcher:
    """Turns a contender into a command line."""

    directory: Path
    gcheap_options: str
    huge_pages: bool

    def command(self, contender: Contender, limit_bytes: int, probe: str, table: str) -> list[str]:
        if contender.jdk:
            return self._java(contender.jdk, contender.collector, limit_bytes, table)
        if contender.family in ENGINES:
            return self._gcheap(contender, f"probe-{probe}" if probe else "bench-gcheap")
        program = str(self.directory / f"bench-{contender.family}")
        if self.huge_pages:
            return ["env", "GLIBC_TUNABLES=glibc.malloc.hugetlb=1", program, "--huge-pages"]
        return [program]

    def _gcheap(self, contender: Contender, program: str) -> list[str]:
        options = f"engine={ENGINES[contender.family]},collector={contender.collector}"
        if self.gcheap_options:
            options += f",{self.gcheap_options}"
        return ["env", f"GCHEAP_OPTIONS={options}", str(self.directory / program)]

    def _java(self, jdk: Jdk, collector: str, limit_bytes: int, table: str) -> list[str]:
        return [
            str(jdk.home / "bin/java"),
            f"-XX:+Use{JVM_COLLECTORS[collector]}GC",
            f"-Xms{limit_bytes >> 10}k",
            f"-Xmx{limit_bytes >> 10}k",
            "-XX:+AlwaysPreTouch",
            f"-XX:{'+' if self.huge_pages else '-'}UseTransparentHugePages",
            # Every object that C allocates reaches the JVM's collector too.
            "-XX:-EliminateAllocations",
            "-XX:-UsePerfData",
            # An emulated thread can crash on a method's entry while a compiler thread patches it.
            *(["-Xbatch"] if table == "guest" else []),
            "-Xlog:gc,safepoint:stdout:timenanos",
            "-cp",
            str(self.directory / "classes"),
            "Bench",
        ]
