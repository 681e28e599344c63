"""Reading long logs and event streams, against a bare read of the same rows as CSV.

python benchmarks/reading.py [--rows 10000000] [--repeats 1]
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from measure import EC, Timing, bare_read, timed_process
from pyarrow import csv

SENSORS = 40
ROWS_AT_ONCE = 500_000
UNQUOTED = csv.WriteOptions(include_header=False, quoting_style="none")


def write_logs(rows: int, as_csv: Path, as_casas: Path) -> None:
    """One log in both forms: a few seconds between rows, and in the CASAS text a label on every 200th."""
    rng, now = np.random.default_rng(0), np.datetime64("2020-01-01", "us")
    names = pa.array([f"M{number:03}" for number in range(SENSORS)])
    with as_csv.open("wb") as table, as_casas.open("wb") as text:
        table.write(b"time,sensor,value\n")
        for first in range(0, rows, ROWS_AT_ONCE):
            row = np.arange(first, min(rows, first + ROWS_AT_ONCE))
            times = now + rng.integers(1, 6_000_000, len(row)).cumsum().astype("m8[us]")
            sensors = names.take(rng.integers(SENSORS, size=len(row))[(row - first) // 2])
            cells, now = [pa.array(times).cast(pa.string()), sensors, pa.array(["ON", "OFF"]).take(row % 2)], times[-1]
            csv.write_csv(pa.table(cells, ["time", "sensor", "value"]), table, UNQUOTED)
            marks = pa.array(["Sleep begin", "Sleep end"]).take(pa.array(row // 200 % 2, mask=row % 200 > 0))
            lines = pc.binary_join_element_wise(*cells, marks, "\t", null_handling="skip")
            csv.write_csv(pa.table([lines], ["line"]), text, UNQUOTED)


def write_stream(rows: int, path: Path) -> None:
    """Five uncertain events a tick."""
    row = np.arange(rows)
    events = pa.array(["rise", "lie", "step", "stove", "quiet"]).take(row % 5)
    chances = np.random.default_rng(0).uniform(0.05, 0.95, rows).round(3)
    with path.open("wb") as sink:
        sink.write(b"time,event,probability\n")
        csv.write_csv(pa.table([row // 5, events, chances], ["time", "event", "probability"]), sink, UNQUOTED)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--write-only", type=Path, metavar="FOLDER", help="just write the inputs there")
    options = parser.parse_args()
    if folder := options.write_only:
        write_logs(options.rows, folder / "log.csv", folder / "log.txt")
        write_stream(options.rows // 2, folder / "events.csv")
        return

    def python(code: str, file: Path) -> Timing:
        return timed_process([sys.executable, "-c", f"import sys; {code}", file], options.repeats)

    with tempfile.TemporaryDirectory() as name:
        log, casas, events = (Path(name, file) for file in ("log.csv", "log.txt", "events.csv"))
        # In a process of its own, since a child's peak memory starts from its parent's.
        timed_process([sys.executable, __file__, "--rows", options.rows, "--write-only", name])
        read_log = "from ec import readers; readers.read_log(sys.argv[1])"
        convert = [EC, "convert", "--out", Path(name, "log.parquet")]
        bare = bare_read(log, options.repeats)
        logs = {
            "bare read": bare,
            "read_log, CSV": python(read_log, log),
            "read_log, CASAS text": python(read_log, casas),
            "ec convert, CSV to Parquet": timed_process([*convert, log], options.repeats),
            "ec convert, CASAS text to Parquet": timed_process([*convert, casas], options.repeats),
        }
        streams = {
            "pandas.read_csv": python("import pandas; pandas.read_csv(sys.argv[1])", events),
            "read_events": python("from ec import readers; readers.read_events(sys.argv[1])", events),
            "import alone": python("from ec import readers", events),
        }
    for title, timings in ((f"{options.rows:,} log rows", logs), (f"{options.rows // 2:,} events", streams)):
        table = pd.DataFrame(timings.values(), list(timings))
        ratios = table.assign(ratio=table.seconds / table.seconds.iloc[0])
        ratios["cpu_ratio"] = table.cpu_seconds / table.cpu_seconds.iloc[0]
        print(f"\n{title}\n{ratios.round(2).to_string()}")


if __name__ == "__main__":
    main()
