"""The push API on the fault monitor of casas_flat, one reading at a time: rate, latency and memory.

    python benchmarks/live.py [READINGS]

READINGS is how many to push for the memory figure. The recording is repeated, later each time, to get that many.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import timedelta
from itertools import count, islice
from pathlib import Path

import numpy as np
import pandas as pd
from measure import EC, SHARED, bare_read, timed_process

import ec
from adl.live import HomeMonitor
from ec.readers import read_log
from fault.sensors import learn

HOME = SHARED / "data/homes/casas_flat"
SENSORS = HOME / "sensors.csv"
ROOMS = """0.9::initiatedAt(room=R, T) :- happensAt(on(S), T), sensor(S, motion, R).
    initiatedAt(recent, T) :- happensAt(on(_), T).  expires(recent, 10 min, renewed)."""


def measure(name: str, monitor: ec.Monitor | HomeMonitor, rows: list[tuple]) -> None:
    """Each call is timed until it returns its answers."""
    start = time.perf_counter()
    monitor.get_ready(rows[0][0])
    ready, answers, waits = time.perf_counter() - start, 0, []
    for row in rows:
        start, cpu_start = time.perf_counter(), time.thread_time()
        answers += len(monitor.push_reading(*row))
        waits.append((time.perf_counter() - start, time.thread_time() - cpu_start))
    print(f"{name}: {len(rows):,} readings, {answers:,} answers, ready in {ready:.1f} s")
    for clock, seconds in zip(("elapsed", "CPU"), np.transpose(waits), strict=True):
        median, rare, longest = np.percentile(seconds, [50, 99, 100]) * 1000
        rate = len(rows) / seconds.sum()
        print(f"  {clock:8} {rate:7,.0f} a second, median {median:.3f} ms, 99% {rare:.3f} ms, longest {longest:.0f} ms")
    monitor.close()


def repeated(rows: list[tuple]) -> Iterator[tuple]:
    """It starts long ago, since a stamp far in the future is refused."""
    length = timedelta((rows[-1][0] - rows[0][0]).days + 1)
    return ((when + turn * length, *rest) for turn in count(-300) for when, *rest in rows)


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 2**20


def memory(name: str, monitor: ec.Monitor | HomeMonitor, rows: list[tuple], total: int) -> None:
    stream, sizes = repeated(rows), []
    for _ in range(5):
        for row in islice(stream, total // 5):
            monitor.push_reading(*row)
        sizes.append(f"{resident_megabytes():.1f}")
    print(f"{name}: megabytes after each fifth of {monitor.counts['taken']:,} readings: {', '.join(sizes)}")


def standard_input(folder: Path, rows: list[tuple]) -> None:
    knowledge, log = folder / "rooms.pl", folder / "long.csv"
    knowledge.write_text(ROOMS)
    for total in (600_000, 2_000_000):
        pd.DataFrame(islice(repeated(rows), total), columns=["time", "sensor", "value"]).to_csv(log, index=False)
        whole = timed_process(["sh", "-c", f'"{EC}" watch "{knowledge}" --home "{SENSORS}" --format csv < "{log}"'])
        print(f"ec watch, a knowledge file, {total:,} readings: {whole.seconds:.1f} s ({whole.cpu_seconds:.1f} of CPU)")


def main(total: int) -> None:
    log = read_log(HOME / "events.csv")
    rows = list(zip(log.time.dt.to_pydatetime(), log.sensor, log.value, strict=True))
    with tempfile.TemporaryDirectory() as folder:
        rules = learn(log[: len(log) // 2], SENSORS, out=Path(folder, "rules.pl"))
        measure("fault monitor", HomeMonitor(rules, SENSORS, scores=False, health=True), rows)
        measure("the same with daily scores", HomeMonitor(rules, SENSORS, health=True), rows)
        measure(
            "the fault monitor with --state",
            HomeMonitor(rules, SENSORS, scores=False, state=Path(folder, "a")),
            rows[:3000],
        )
        measure("a knowledge file", ec.Monitor(ec.parse(ROOMS), home=SENSORS), rows)
        words = f'"{EC}" watch --home "{SENSORS}" --rules "{rules.path}" --state "{folder}/b" < "{HOME}/events.csv"'
        whole, bare = timed_process(["sh", "-c", words]), bare_read(HOME / "events.csv")
        took = f"{whole.seconds:.1f} s ({whole.cpu_seconds:.1f} of CPU), {whole.seconds / bare.seconds:.0f} bare reads"
        print(f"ec watch with scores and --state: {took}")
        memory("fault monitor", HomeMonitor(rules, SENSORS, scores=False, health=True), rows, total)
        standard_input(Path(folder), rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500_000)
