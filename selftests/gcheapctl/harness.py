# SPDX-License-Identifier: GPL-2.0
"""What gcheapctl's tests share: running the tool, making logs, and reporting in TAP."""

import json
import os
import random
import re
import signal
import struct
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

BUILD = Path(sys.argv[1]).resolve()
TOOL = BUILD / "bin/gcheapctl"
SUBJECT = BUILD / "selftests/gcheapctl-subject"
TABLE = Path(__file__).resolve().parents[2] / "uapi/gcheap_collectors.h"
# Each collector's name, in order, and whether it moves objects.
COLLECTORS = {
    name: traits != "0"
    for name, traits in re.findall(r"^\tX\(\w+, (\w+), (.*)\)", TABLE.read_text(), re.MULTILINE)
}
TIME_LIMIT = 180
MIB = 1 << 20
MS = 1_000_000

PAUSE, PART, CYCLE, YOUNG, STALL = 1, 2, 4, 8, 16
HEADER = struct.Struct("<8s4I2Q2I")
VERSION_1_HEADER_SIZE = 40
EVENT = struct.Struct("<9QI2H48s")
EPOCH = 7_000 * MS

# Each name, and how a person is shown it.
AWKWARD_NAMES = {
    b"a \"quoted\" 'name' \\": "a \"quoted\" 'name' \\",
    b"</text></svg><script>document.write(1)</script>": None,
    b"<img src=x onerror=alert(1)>&amp;": None,
    b"\x1b[2J\x1b]0;title\x07\rred": "\\x1b[2J\\x1b]0;title\\x07\\x0dred",
    b"two\nlines %s%n": "two\\x0alines %s%n",
    "n\u00f3d \u6728 \u009b \u202e".encode(): "n\u00f3d \u6728 \\xc2\\x9b \\xe2\\x80\\xae",
    b"stray \xff\xc0 \x9b": "stray \\xff\\xc0 \\x9b",
}


def shown(name: bytes) -> str:
    return AWKWARD_NAMES[name] or name.decode()


def equal(seen: object, expected: object) -> None:
    assert seen == expected, f"{seen!r} is not {expected!r}"


def close(seen: float, expected: float) -> None:
    assert abs(seen - expected) < 1e-9, f"{seen!r} is not {expected!r}"


def seeded() -> random.Random:
    seed = int(os.environ.get("GCHEAP_TEST_SEED", "1"), 0)
    print(f"# seed {seed}")
    return random.Random(seed)


def inert(output: bytes) -> str:
    """Decodes output, which must be UTF-8 with no control character but the new line."""
    text = output.decode()
    equal(re.findall("[\0-\x09\x0b-\x1f\x7f-\x9f\u202e].*", text), [])
    return text


def run(*arguments: object, status: int = 0, **options: Any) -> tuple[str, str]:
    command = [str(word) for word in (options.pop("tool", TOOL), *arguments)]
    result = subprocess.run(command, capture_output=True, check=False, **options)
    assert result.returncode == status, result
    return inert(result.stdout), inert(result.stderr)


def query(subcommand: str, *arguments: object, **options: Any) -> Any:
    return json.loads(run(subcommand, "--json", *arguments, **options)[0])


def refuses(message: str, *arguments: object, status: int = 1, **options: Any) -> None:
    errors = run(*arguments, status=status, **options)[1]
    assert message in errors, f"{message!r} is not in {errors!r}"


def header(
    version: int = 2, event_size: int = EVENT.size, engine: int = 2, tracking: int = 4
) -> bytes:
    fields = (version, event_size, 2, 4242, 64 * MIB, EPOCH, engine, tracking)
    return HEADER.pack(b"GCHEAPLG", *fields)[: VERSION_1_HEADER_SIZE if version == 1 else None]


def event(
    sequence: int, start: int, length: int, flags: int = 0, name: bytes = b"Phase", faults: int = 0
) -> bytes:
    sizes = (8 * MIB, 3 * MIB, 10 * MIB)
    totals = (faults, faults * 1000, 0)
    return EVENT.pack(sequence, EPOCH + start, length, *sizes, *totals, 0, 0, flags, name)


def stall(sequence: int, start: int, length: int, stalled: int, faults: int = 0) -> bytes:
    fields = (stalled, 3 * MIB, 10 * MIB, faults, faults * 1000, 0)
    return EVENT.pack(sequence, EPOCH + start, length, *fields, 0, 0, STALL, b"Allocation Stalls")


def time_is_up(*_: object) -> None:
    raise TimeoutError(f"the test took more than {TIME_LIMIT} s")


def passes(test: Callable[[Path], None]) -> bool:
    signal.alarm(TIME_LIMIT)
    try:
        with tempfile.TemporaryDirectory() as directory:
            test(Path(directory))
    except Exception:
        print("# " + traceback.format_exc().strip().replace("\n", "\n# "))
        return False
    return True


def main(names: dict[str, Any]) -> None:
    """Runs each test_ function, with an empty directory of its own."""
    signal.signal(signal.SIGALRM, time_is_up)
    tests = [test for name, test in names.items() if name.startswith("test_")]
    failures = 0
    print(f"1..{len(tests)}")
    for number, test in enumerate(tests, 1):
        passed = passes(test)
        failures += not passed
        print(f"{'ok' if passed else 'not ok'} {number} {test.__name__}", flush=True)
    sys.exit(failures > 0)
