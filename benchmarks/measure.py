"""Timing whole processes, for every benchmark."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

EC = str(Path(sys.executable).with_name("ec"))
SHARED = Path(__file__).parents[2] / "shared"


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def timed_process(command: Sequence[object], repeats: int = 1, out: Path | None = None) -> Timing:
    """The fastest of `repeats` runs of a command, which must succeed. Its output goes to `out`, or nowhere."""
    timings = []
    for _ in range(repeats):
        with (out or Path(os.devnull)).open("wb") as sink:
            start = time.perf_counter()
            process = subprocess.Popen(list(map(str, command)), stdout=sink)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        timings.append(Timing(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return min(timings)


def bare_read(file: Path, repeats: int = 1) -> Timing:
    """The yardstick: a whole process that only reads the CSV with pandas."""
    code = "import pandas, sys; pandas.read_csv(sys.argv[1], parse_dates=[0])"
    return timed_process([sys.executable, "-c", code, file], repeats)
