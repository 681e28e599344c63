"""Timing whole processes, for every benchmark."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

EC = str(Path(sys.executable).with_name("ec"))
SHARED = Path(__file__).parents[2] / "shared"
# A child starts with its parent's peak memory, so a small process stands between.
_STOPWATCH = """import os, sys, time
start = time.perf_counter()
_, status, used = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, file=open(sys.argv[1], "w"))
sys.exit(bool(status))"""


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def timed_process(
    command: Sequence[object], repeats: int = 1, out: Path | None = None, given: Path | None = None, quiet: bool = False
) -> Timing:
    """The fastest of `repeats` runs of a command, which must succeed. It reads `given`, and writes to `out`."""
    timings = []
    for _ in range(repeats):
        with (
            (given or Path(os.devnull)).open("rb") as source,
            (out or Path(os.devnull)).open("wb") as sink,
            tempfile.NamedTemporaryFile("r") as usage,
        ):
            words = [sys.executable, "-S", "-c", _STOPWATCH, usage.name, *map(str, command)]
            done = subprocess.run(words, stdin=source, stdout=sink, stderr=subprocess.PIPE if quiet else None)
            if done.returncode:
                raise RuntimeError(f"{words[5:]} failed: {done.stderr or ''}")
            timings.append(Timing(*map(float, usage.read().split())))
    return min(timings)


def bare_read(file: Path, repeats: int = 1) -> Timing:
    """The yardstick: a whole process that only reads the CSV with pandas."""
    code = "import pandas, sys; pandas.read_csv(sys.argv[1], parse_dates=[0])"
    return timed_process([sys.executable, "-c", code, file], repeats)
