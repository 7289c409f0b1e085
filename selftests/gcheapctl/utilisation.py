# SPDX-License-Identifier: GPL-2.0
"""Minimum mutator utilisation, on made-up logs. The comments work each answer out, in ms."""

from itertools import accumulate
from pathlib import Path

import harness
from harness import MS, PAUSE, close, equal, event, header, query, seeded, stall

# Each fault of a made-up event takes a microsecond.
FAULTS_PER_MS = 1000


def phase(sequence: int, start: int, end: int, fault_ms: int = 0, flags: int = 0) -> bytes:
    return event(sequence, start * MS, (end - start) * MS, flags, faults=fault_ms * FAULTS_PER_MS)


def check(events: bytes, at_10_ms: float, at_100_ms: float) -> None:
    found = query("report", "-", input=header(version=1) + events)
    close(found["mmu_10ms"], at_10_ms)
    close(found["mmu_100ms"], at_100_ms)


def test_faults_are_spread_since_the_total_last_changed(_: Path) -> None:
    # 2 over 0..20, and then 24 over 20..100, although the event that brings them starts at 90.
    check(phase(0, 10, 20, 2) + phase(1, 40, 50, 2) + phase(2, 90, 100, 26), 0.7, 0.74)


def test_faults_from_before_the_log_do_not_count(_: Path) -> None:
    # 8 over 20..100.
    check(phase(70, 0, 20, 500) + phase(71, 90, 100, 508), 0.9, 0.92)


def test_a_stall_is_spread_over_its_span(_: Path) -> None:
    check(stall(0, 30 * MS, 20 * MS, 5 * MS) + phase(1, 0, 100), 0.75, 0.95)


def test_a_stall_does_not_date_faults(_: Path) -> None:
    # Faults take a tenth of 0..100, and the stall another tenth of 10..20.
    early = stall(0, 10 * MS, 10 * MS, 1 * MS, faults=10 * FAULTS_PER_MS)
    check(early + phase(1, 0, 100, 10), 0.8, 0.89)


def test_no_instant_counts_twice(_: Path) -> None:
    # The thread stalls through 40..46, and the pause at 42..44 is part of that.
    check(
        phase(0, 42, 44, 0, PAUSE) + stall(1, 40 * MS, 6 * MS, 6 * MS) + phase(2, 0, 100), 0.4, 0.94
    )
    # The pause takes 4, and faults a fifth of the window's other 6 or 96.
    check(phase(0, 50, 54, 0, PAUSE) + phase(1, 0, 100, 20), 0.48, 0.768)


def test_many_threads_lose_no_more_than_all_the_time(_: Path) -> None:
    check(stall(0, 10 * MS, 20 * MS, 160 * MS) + phase(1, 0, 100), 0, 0.8)
    check(phase(0, 0, 100, 700), 0, 0)


def test_the_worst_window_may_start_within_a_span(_: Path) -> None:
    # 42..52 has the pause's 2, and a quarter of the 8 before it.
    events = stall(0, 10 * MS, 40 * MS, 10 * MS) + phase(1, 50, 52, 0, PAUSE) + phase(2, 0, 100)
    check(events, 0.6, 0.88)


def test_against_every_window(_: Path) -> None:
    generator, tick = seeded(), 10_000
    for _round in range(20):
        log, sequence, faults, counted = header(version=1), 0, 0, 0
        shares: list[float] = []
        for _pause in range(generator.randint(1, 40)):
            gap, length = generator.randint(1, 300), generator.randint(1, 120)
            start = len(shares) + gap
            shares += [0] * gap + [1] * length
            if generator.random() < 0.3:
                first = generator.randrange(max(0, start - 500), len(shares))
                span = len(shares) - first
                stalled = generator.randint(1, span * tick * 5 // 4)
                log += stall(sequence, first * tick, span * tick, stalled)
                sequence += 1
                shares[first:] = [share + stalled / (span * tick) for share in shares[first:]]
            if generator.random() < 0.3:
                more, span = generator.randint(1, 2000), len(shares) - counted
                shares[counted:] = [each + more * 1000 / (span * tick) for each in shares[counted:]]
                faults, counted = faults + more, len(shares)
            log += event(sequence, start * tick, length * tick, PAUSE, faults=faults)
            sequence += 1
        lost = [0, *accumulate(min(1, share) for share in shares)]
        points = query("report", "-", input=log)["mmu"]
        curve = {point["window_ns"]: point["utilisation"] for point in points}
        for width in (1, 10, 100, 1000, 10_000):
            equal(width * tick in curve, width < len(lost))
            if width < len(lost):
                worst = max(lost[at + width] - lost[at] for at in range(len(lost) - width))
                close(curve[width * tick], 1 - worst / width)


def test_compare_counts_them_too(directory: Path) -> None:
    # Faults take a tenth of 0..100, and the stall half of 20..40.
    log = directory / "made-up"
    log.write_bytes(header(version=1) + stall(0, 20 * MS, 20 * MS, 10 * MS) + phase(1, 0, 100, 10))
    script = 'cp "$0" "${GCHEAP_OPTIONS##*record=}"'
    (found,) = query("compare", "-c", "g1", "sh", "-c", script, log)
    close(found["mmu_10ms"], 0.4)
    close(found["mmu_100ms"], 0.8)


harness.main(globals())
