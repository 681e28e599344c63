"""Lasting declines flagged within a week, and stable residents flagged at all, in 90 simulated days.

python benchmarks/barthel_trend.py [FIRST_SEED] [RESIDENTS]

Odd seeds decline and even seeds do not. Half have a holiday, half a dead sensor and a third a pet, all drawn apart.
A quarter of the stable residents have a carer for some items from the start.
"""

import logging
import sys
from concurrent.futures import ProcessPoolExecutor
from random import Random

import pandas as pd

from adl.barthel import changes, score
from adl.simulation import simulate
from adl.simulation.house import LAYOUTS

DAYS = 90
WEEK = pd.Timedelta(days=7)


def story(seed: int) -> dict:
    random = Random(seed)
    options = {"stages": random.randint(1, 5), "pet": random.random() < 1 / 3}
    if seed % 2:
        options |= {"decline": random.randint(20, 50), "stage_days": random.choice([0, 3, 5, 8])}
    elif random.random() < 0.25:
        options |= {"decline": 0, "stage_days": 0}
    if random.random() < 0.5:
        options["holiday"] = (random.randint(15, 75), random.randint(3, 14))
    if random.random() < 0.5:
        options["dead"] = {random.choice(LAYOUTS["small"]).name: random.uniform(15, 85)}
    return options


def resident(seed: int) -> tuple[list[dict], list[str]]:
    """Each true decline with its fate, and the flags that had no decline behind them."""
    logging.disable(logging.WARNING)
    home = simulate(DAYS, seed, **story(seed))
    scoring = score(home.events, home.sensors)
    flags = changes(scoring.scores).astype({"flagged": "datetime64[us]"})
    when = home.truth.groupby("what").time.first()
    dead = home.truth.subject[home.truth.what == "dead"]
    blind = set(scoring.ambient.affects.item[scoring.ambient.affects.sensor.isin(dead)])
    declines, true_flags = [], []
    for time, item in home.truth.query("what == 'needs_help'")[["time", "subject"]].to_numpy() if seed % 2 else ():
        found = flags[(flags.item == item) & (flags.change == "decline") & (flags.flagged >= time)].head(1)
        true_flags += list(found.index)
        away = "leaves" in when and when["leaves"] < time + WEEK and when.get("returns", time + WEEK) >= time
        declines.append(
            {
                "seed": seed,
                "item": item,
                "days": (found.flagged.min() - time).days + 1 if len(found) else None,  # flagged at the end of the day
                "hidden": "holiday" if away else "dead sensor" if item in blind and when["dead"] < time + WEEK else "",
            }
        )
    return declines, [f"{row.item} {row.change} {row.since}" for row in flags.drop(true_flags).itertuples()]


def main(first_seed: int = 5000, residents: int = 100, workers: int = 2) -> None:
    seeds = range(first_seed, first_seed + residents)
    with ProcessPoolExecutor(workers) as pool:
        results = dict(zip(seeds, pool.map(resident, seeds), strict=True))
    declines = pd.DataFrame([decline for found, _ in results.values() for decline in found])
    for hidden, rows in [*declines.groupby("hidden"), ("all", declines)]:
        name = {"": "that the home could show", "all": "in all"}.get(hidden, f"with a {hidden} in the way that week")
        timely = (rows.days <= 7).sum()
        print(
            f"Declines {name}: {timely} of {len(rows)} flagged within a week ({timely / len(rows):.1%}),",
            f"{(rows.days > 7).sum()} later; median {rows.days.median():.0f} days",
        )
    for name, odd in [("Stable", 0), ("Declining", 1)]:
        group = {seed: false for seed, (_, false) in results.items() if seed % 2 == odd}
        print(f"{name} residents with a false flag: {sum(map(bool, group.values()))} of {len(group)}")
        for seed, false in group.items():
            if false:
                print(f"  seed {seed}: {', '.join(false)}  {story(seed)}")
    for seed, missed in declines[(declines.hidden == "") & ~(declines.days <= 7)].groupby("seed"):
        print(f"  late or missed, seed {seed}: {dict(zip(missed.item, missed.days, strict=True))}  {story(seed)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
