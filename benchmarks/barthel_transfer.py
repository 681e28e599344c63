"""Macro-F1 over the six soft scores of the slides' twelve transfer cases, at each noise level.

python benchmarks/barthel_transfer.py [SEED] [EPISODES_PER_CASE]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from measure import EC, SHARED, timed_process
from sklearn.metrics import f1_score


def main(seed: int = 7001, per_case: int = 100) -> None:
    for noise in ("crisp", "smooth", "strong", "incomplete"):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            make = [sys.executable, SHARED / "workloads/transfer_episodes.py", noise, per_case, seed, folder]
            subprocess.run(list(map(str, make)), check=True)
            timing = timed_process([EC, "barthel", folder / "events.csv", "--out", folder / "scores.csv"])
            scores = pd.read_csv(folder / "scores.csv", dtype={"soft": str}).query("item == 'transfer'")
            truth = pd.read_csv(folder / "truth.csv", dtype={"soft": str})
        found = truth.episode.map(scores.set_index("episode").soft).fillna("not assessed")
        f1 = f1_score(truth.soft, found, labels=truth.soft.unique(), average="macro")
        print(f"{noise:11} macro-F1 {f1:.3f} over {len(truth)} episodes, in {timing.cpu_seconds:.1f} s of CPU")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
