"""`ec barthel` and `ec assess` on a year of the dense simulated home, and on a real month, in bare reads."""

import tempfile
from pathlib import Path

from measure import EC, SHARED, bare_read, timed_process

from adl.simulation import simulate


def measure(home: Path, out: Path) -> None:
    log = home / "events.csv"
    yardstick = bare_read(log, 3)
    print(f"{len(log.read_bytes().splitlines()) - 1:,} events; a bare read takes {yardstick.seconds:.2f} s")
    for command, target in [("barthel", out / "scores.csv"), ("assess", out)]:
        timing = timed_process([EC, command, log, "--home", home / "sensors.csv", "--out", target])
        print(
            f"  ec {command}: {timing.seconds:.1f} s, {timing.seconds / yardstick.seconds:.1f} bare reads",
            f"({timing.cpu_seconds / yardstick.cpu_seconds:.1f} by CPU time), {timing.peak_megabytes:.0f} MB",
        )
    print(f"  the page is {(out / 'report.html').stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        measure(SHARED / "data/homes/casas_flat", folder / "month")
        simulate(365, layout="dense", decline=250, stage_days=20, holiday=(100, 14), dead={"bed": 340}).write(folder)
        measure(folder, folder / "year")
