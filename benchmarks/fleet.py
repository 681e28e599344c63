"""How `ec fleet` scales from one worker to two, and what a large fleet would need.

python benchmarks/fleet.py [--homes 200] [--days 30] [--on local|dask]...

Each timing is of the whole command. It assesses every home twice for each --on, so 200 homes take many minutes.
"""

import argparse
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import EC, timed_process

from adl.fleet.records import stamps_of
from adl.simulation import simulate

LARGE_FLEET, NIGHT_HOURS = 100_000, 8


def write_homes(folder: Path, count: int, days: int) -> int:
    """One in five declines, one in seven has a dead sensor, and one in four a pet. Gives the number of events."""
    events = 0
    for seed in range(count):
        decline, dead = days // 2 if seed % 5 == 0 else None, {"fridge": days * 0.75} if seed % 7 == 1 else None
        home = simulate(days, seed, decline=decline, dead=dead, pet=seed % 4 == 3)
        home.write(folder / f"home{seed:05}")
        events += len(home.events)
    return events


@contextmanager
def workers(kind: str, count: int) -> Iterator[list[object]]:
    """The options that run the command on this many workers."""
    if kind == "local":
        yield ["--workers", count]
        return
    from distributed import LocalCluster

    with LocalCluster(n_workers=count, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as dask:
        yield ["--scheduler", dask.scheduler_address]


def megabytes(files: Iterator[Path]) -> float:
    return sum(file.stat().st_size for file in files) / 1e6


def unchanged_fleet(home: Path, report: Path, folder: Path, count: int) -> list[object]:
    """A command that finds `count` homes up to date. It never opens their files, so these are empty."""
    record = json.loads((report / "record.json").read_bytes())
    for number in range(count):
        inputs, outputs = folder / "homes" / f"{home.name}.{number}", folder / "out/reports" / f"{home.name}.{number}"
        files = [inputs / Path(file).name for file in record["stamps"]]
        inputs.mkdir(parents=True)
        outputs.mkdir(parents=True)
        for file in [*files, *(outputs / name for name in record["outputs"])]:
            file.touch()
        (outputs / "record.json").write_text(json.dumps({**record, "stamps": stamps_of(files)}))
    return [EC, "fleet", folder / "homes", "--out", folder / "out"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--homes", type=int, default=200)
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--on", action="append", choices=["local", "dask"], help="by default, dask")
    parser.add_argument("--unchanged", type=int, default=5000, help="homes in the rerun that has nothing to do")
    arguments = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        root, count = Path(scratch), arguments.homes
        homes, out = root / "homes", root / "out"
        events = write_homes(homes, count, arguments.days)
        shutil.copytree(homes / "home00000", root / "first/home00000")
        first = timed_process([EC, "fleet", root / "first", "--out", root / "warm"])  # fills the compiler's cache
        print(f"{count} homes of {arguments.days} days, {events // count:,} events each")
        print(f"a worker's peak memory on one home: {first.peak_megabytes:.0f} MB")
        for kind in arguments.on or ["dask"]:
            seconds = []
            for size in (1, 2):
                shutil.rmtree(out, ignore_errors=True)
                with workers(kind, size) as options:
                    seconds.append(timed_process([EC, "fleet", homes, "--out", out, *options]).seconds)
            print(f"{kind}: one worker {seconds[0]:.1f} s, two {seconds[1]:.1f} s, ratio {seconds[0] / seconds[1]:.2f}")

        each = 2 * seconds[1] / count
        hours = each * LARGE_FLEET / 3600
        read, written = megabytes(homes.glob("*/events.csv")) / count, megabytes(out.glob("reports/*/*")) / count
        print(f"a home: {each:.2f} worker-seconds, {read:.1f} MB read, {written:.1f} MB written")
        print(f"{LARGE_FLEET:,} homes: {hours:.0f} worker-hours, {hours / NIGHT_HOURS:.1f} workers for {NIGHT_HOURS} h")
        command = unchanged_fleet(homes / "home00000", out / "reports/home00000", root / "large", arguments.unchanged)
        rerun = timed_process(command)
        print(f"{arguments.unchanged:,} unchanged homes: {rerun.seconds:.1f} s, {rerun.peak_megabytes:.0f} MB")


if __name__ == "__main__":
    main()
