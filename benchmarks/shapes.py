"""The engine on knowledge of other shapes, through the Python API, each at one size and at ten times that.

python benchmarks/shapes.py [NAME...]
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
import pandas as pd
from measure import SHARED

import ec

Job = tuple[str, dict[str, Any]]  # a program's text, and the other arguments of ec.run
RANDOM = np.random.default_rng(11)


def stream(names: list[str], rows: int, uncertain: bool = True) -> pd.DataFrame:
    event = pd.Categorical.from_codes(RANDOM.integers(len(names), size=rows), names)
    chance = RANDOM.uniform(0.1, 0.9, rows) if uncertain else 1.0
    return pd.DataFrame({"time": np.arange(rows), "event": event, "probability": chance})


def independent_fluents(rows: int) -> Job:
    rules = [
        f"initiatedAt(f{n}, T) :- happensAt(a{n}, T). terminatedAt(f{n}, T) :- happensAt(b{n}, T)." for n in range(300)
    ]
    return "\n".join(rules), {"events": stream([f"{kind}{n}" for n in range(300) for kind in "ab"], rows)}


def chain(length: int, uncertain: bool) -> Callable[[int], Job]:
    rules = ["initiatedAt(f0, T) :- happensAt(e, T)."]
    rules += [f"initiatedAt(f{n + 1}, T) :- happensAt(e, T), holdsAt(f{n}, T)." for n in range(length)]
    rules += [f"terminatedAt(F, T) :- happensAt(reset, T). query(holdsAt(f{length}, T))."]
    names = ["reset", *(f"other{n}" for n in range(length)), "e"]

    def job(rows: int) -> Job:
        events = stream(names, rows, uncertain)
        events.loc[events["event"].str.startswith("other"), "event"] = "e"
        return "\n".join(rules), {"events": events}

    return job


def entities(uncertain: bool) -> Callable[[int], Job]:
    rules = """initiatedAt(inside(P), T) :- happensAt(enter(P), T).
        terminatedAt(inside(P), T) :- happensAt(leave(P), T).
        initiatedAt(busy(P), T) :- happensAt(work(P), T), holdsAt(inside(P), T).
        terminatedAt(busy(P), T) :- happensAt(leave(P), T)."""
    names = [f"{kind}(p{n})" for n in range(1000) for kind in ("enter", "leave", "work")]
    return lambda rows: (rules, {"events": stream(names, rows, uncertain)})


def short_episodes(rows: int) -> Job:
    events = stream(["rise", "lie", "step", "stove", "quiet"], rows)
    events = events.assign(episode=events["time"] // 10, time=events["time"] % 10)
    return (SHARED / "workloads/small.pl").read_text(), {"events": events}


def markov_chain(values: int, steps: int) -> tuple[str, pd.DataFrame, np.ndarray]:
    moves = RANDOM.dirichlet(np.ones(values), values)
    lines = ["initially(s=v0)."]
    for old, row in enumerate(moves):
        heads = "; ".join(f"{chance}::initiatedAt(s=v{new}, T)" for new, chance in enumerate(row))
        lines.append(f"{heads} :- holdsAt(s=v{old}, T).")
    table = pd.DataFrame(RANDOM.random((steps, values)), columns=[f"s=v{n}" for n in range(values)])
    return "\n".join(lines), table.assign(time=np.arange(steps)), moves


def hidden_markov(values: int) -> Callable[[int], Job]:
    def job(rows: int) -> Job:
        text, likelihoods, _ = markov_chain(values, rows)
        return text, {"likelihoods": likelihoods, "queries": "holdsAt(s=v0, T)"}

    return job


def observations(rows: int) -> Job:
    text = """initially(pir=healthy). 0.01::initiatedAt(pir=dead, T) :- holdsAt(pir=healthy, T).
        0.05::initiatedAt(pir=healthy, T) :- holdsAt(pir=dead, T).
        0.9::happensAt(answer, T) :- holdsAt(pir=healthy, T). query(holdsAt(pir=dead, 5))."""
    return text, {"events": stream(["answer"], rows, False).assign(evidence=RANDOM.random(rows) < 0.8)}


SHAPES: dict[str, tuple[Callable[[int], Job], int]] = {
    "300 independent fluents": (independent_fluents, 100_000),
    "certain chain of 500": (chain(500, False), 100_000),
    "uncertain chain of 50": (chain(50, True), 10_000),
    "1,000 certain entities": (entities(False), 100_000),
    "1,000 uncertain entities": (entities(True), 100_000),
    "episodes of 10 events": (short_episodes, 100_000),
    "fluent of 200 values, smoothed": (hidden_markov(200), 5_000),
    "observations, smoothed": (observations, 1_000_000),
}


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def run_seconds(job: Job) -> float:
    return seconds(lambda: ec.run(ec.parse(job[0]), **job[1]))


@numba.njit
def direct_forward(moves: np.ndarray, likelihoods: np.ndarray) -> float:
    """The forward pass of a hidden Markov model, as one would write it for that model alone."""
    belief, after, total = np.zeros(len(moves)), np.zeros(len(moves)), 0.0
    belief[0] = 1
    for step in range(len(likelihoods)):
        after[:] = 0
        for old in range(len(moves)):
            mass = belief[old] * likelihoods[step, old]
            for new in range(len(moves)):
                after[new] += mass * moves[old, new]
        scale = after.sum()
        total += np.log(scale)
        for new in range(len(moves)):
            belief[new] = after[new] / scale
    return total


def against_direct_forward(values: int, steps: int) -> None:
    text, table, moves = markov_chain(values, steps)
    likelihoods = table.drop(columns="time").to_numpy().copy()
    compiled = ec.prepare(ec.parse(text), likelihoods=table, queries=f"holdsAt(s=v0, {steps})", mode="filter")
    np.testing.assert_allclose(compiled.rows().attrs["log_likelihood"], direct_forward(moves, likelihoods))
    ours = min(seconds(compiled.rows) for _ in range(3))
    direct = min(seconds(lambda: direct_forward(moves, likelihoods)) for _ in range(3))
    print(f"HMM of {values} values, {steps:,} steps: {ours:.3f} s; direct {direct:.3f} s; {ours / direct:.1f} times")


def main(wanted: list[str]) -> None:
    run_seconds(observations(100_000))  # load the kernels
    for name, (job, rows) in SHAPES.items():
        if not wanted or any(word in name for word in wanted):
            small, large = run_seconds(job(rows)), run_seconds(job(10 * rows))
            print(f"{name}: {rows:,} rows in {small:.2f} s; {10 * rows:,} in {large:.2f} s", flush=True)
    if not wanted or "HMM" in wanted:
        for values, steps in (4, 1_000_000), (16, 1_000_000), (50, 200_000), (200, 50_000):
            against_direct_forward(values, steps)


if __name__ == "__main__":
    main(sys.argv[1:])
