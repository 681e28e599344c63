"""The engine against stock ProbLog: whole commands, CSV in and out, in steps a second.

python benchmarks/engine.py
"""

import sys
import tempfile
from itertools import product
from pathlib import Path

import pandas as pd
from measure import EC, SHARED, timed_process

WORKLOADS = SHARED / "workloads"
PROBLOG = Path(sys.executable).with_name("problog")
# workload: the fluent values asked for, our steps, ProbLog's steps, and the target ratio
CASES = {
    "small": (["up=true", "about=true", "cooking=true"], 1_000_000, 200, 5_000),
    "entangled": (["transfer=1", "transfer=2", "transfer=3"], 400_000, 30, 8_000),
}


SEEDS = (1, 7)  # ProbLog's time depends much on the events drawn


def stream(workload: str, steps: int, seed: int, file: Path) -> Path:
    timed_process([sys.executable, WORKLOADS / "stream.py", workload, steps, seed], out=file)
    return file


def for_problog(workload: str, values: list[str], steps: int, seed: int, folder: Path) -> Path:
    """The reference axioms, the workload and its events, with the queries in time order, which is its fastest."""
    events = pd.read_csv(stream(workload, steps, seed, folder / "short.csv"))
    lines = [(SHARED / "reference/axioms.pl").read_text(), (WORKLOADS / f"{workload}.pl").read_text()]
    lines += [f"{chance}::happensAt({event}, {time})." for time, event, chance in events.itertuples(index=False)]
    lines += [f"query(holdsAt({value}, {time}))." for time in range(1, steps + 1) for value in values]
    (program := folder / "program.pl").write_text("\n".join(lines))
    return program


def main(folder: Path) -> None:
    for (workload, (values, steps, their_steps, target)), seed in product(CASES.items(), SEEDS):
        theirs = timed_process([PROBLOG, for_problog(workload, values, their_steps, seed, folder), "-k", "sdd"])
        queries = [word for value in values for word in ("--query", f"holdsAt({value}, T)")]
        events = stream(workload, steps, seed, folder / "long.csv")
        command = [EC, "run", WORKLOADS / f"{workload}.pl", events, *queries, "--out", folder / "out.csv"]
        ours = timed_process(command, repeats=2)
        ratio = steps / ours.seconds / (their_steps / theirs.seconds)
        print(
            f"{workload}, seed {seed}: ProbLog {their_steps} steps in {theirs.seconds:.2f} s;",
            f"ours {steps:,} in {ours.seconds:.2f} s, {ours.peak_megabytes:.0f} MB;",
            f"{ratio:,.0f} times (target {target:,})",
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
