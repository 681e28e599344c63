"""A year of one-minute vital signs through `ec vitals`, against a bare read of the same file."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from measure import EC, SHARED, Timing, bare_read, timed_process

import fault.vitals

MINUTES = 365 * 24 * 60
RECORD = SHARED / "data" / "vitals" / "a41177n.csv"
WIDE = RECORD.with_name("a40802n.csv")  # 14 signals, of which 3 are nearly always missing


def a_year_of(record: pd.DataFrame) -> pd.DataFrame:
    minutes = pd.date_range("2025-01-01", periods=MINUTES, freq="min")
    return record.take(np.arange(MINUTES) % len(record)).assign(time=minutes)


def report(name: str, took: Timing, bare: Timing) -> None:
    print(
        f"{name:30}{took.seconds:6.2f} s {took.seconds / bare.seconds:5.1f} bare reads "
        f"({took.cpu_seconds / bare.cpu_seconds:4.1f} by CPU time) {took.peak_megabytes:6.0f} MB"
    )


def main() -> None:
    record = fault.vitals.read_record(RECORD)
    year = a_year_of(record)
    with tempfile.TemporaryDirectory() as folder:
        file, model, out = (Path(folder) / name for name in ("year.csv", "model.pl", "verdicts.csv"))
        year.to_csv(file, index=False)
        fault.vitals.check(record, fault.vitals.learn(record.iloc[: len(record) // 2], out=model))
        check = ["--model", model, "--format", "csv"]
        commands = {
            "check, a year": ["check", file, *check],
            "check --mode filter, a year": ["check", file, *check, "--mode", "filter"],
            "check --method paper, a year": ["check", file, *check, "--method", "paper"],
            "learn, a year": ["learn", file, "--out", out],
            f"check, {len(record):,} rows": ["check", RECORD, *check],
            f"learn, {len(record):,} rows": ["learn", RECORD, "--out", out],
        }
        bare = bare_read(file, repeats=3)
        print(f"bare read of {MINUTES:,} rows: {bare.seconds:.2f} s, {bare.cpu_seconds:.2f} s of CPU")
        for name, words in commands.items():
            report(name, timed_process([EC, "vitals", *words], repeats=2), bare)
        start = time.perf_counter()
        verdicts = fault.vitals.check(year, model)
        print(f"{'check(), a year in memory':30}{time.perf_counter() - start:6.2f} s, {len(verdicts):,} verdicts")

        wide = fault.vitals.read_record(WIDE)
        a_year_of(wide).to_csv(file, index=False)
        fault.vitals.learn(wide.iloc[: len(wide) // 2], out=model)
        bare, took = bare_read(file, repeats=3), timed_process([EC, "vitals", "check", file, *check], repeats=2)
        report("check, a year of 14 signals", took, bare)


if __name__ == "__main__":
    main()
