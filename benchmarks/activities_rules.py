"""The bundled rules, which see no labels, against the labels of the last third of each recording.

An occurrence is found if a recognised interval of its activity overlaps it, and a recognised interval is right if it
overlaps a labelled one. `--part first` scores the first two thirds, on which the rules were developed.
"""

import argparse

import numpy as np
import pandas as pd
from measure import SHARED

from adl.activities import label, recognise
from adl.activities.examples import activities_at
from adl.activities.rules import label_meanings
from adl.activities.timeline import time_blocks
from ec.readers import read_labels, read_log

HOMES = ("casas_flat", "kasteren_a", "ordonez_a", "aras_a")


def in_our_words(labels: pd.DataFrame) -> pd.DataFrame:
    doors = labels[labels["activity"].isin(["leave_home", "enter_home"])]  # casas_flat labels only the two ends
    outings = doors.assign(end=doors["end"].shift(-1), activity="outing")
    outings = outings[(doors["activity"] == "leave_home") & (doors["activity"].shift(-1) == "enter_home")]
    labels = labels.drop(doors.index)
    return pd.concat([outings, labels.assign(activity=labels["activity"].map(label_meanings())).dropna()])


def overlaps(ours: pd.DataFrame, theirs: pd.DataFrame) -> np.ndarray:
    starts, ends = (ours[edge].to_numpy()[:, None] for edge in ("start", "end"))
    return ((starts <= theirs["end"].to_numpy()) & (ends >= theirs["start"].to_numpy())).any(1)


def f1(truth: np.ndarray, found: np.ndarray) -> float:
    return 2 * (truth & found).sum() / (truth.sum() + found.sum())


def score(home: str, part: str) -> pd.DataFrame:
    folder = SHARED / "data" / "homes" / home
    log = read_log(folder / "events.csv")
    log = log[(time_blocks(log, 3) == 2) == (part == "last")]
    first, last = log["time"].iloc[[0, -1]]
    labels = in_our_words(read_labels(folder / "labels.csv"))
    names = {} if "night_toilet" in set(labels["activity"]) else {"night_toilet": "toileting"}
    labels = labels[(labels["end"] >= first) & (labels["start"] <= last)]
    found = recognise(log, home=folder / "sensors.csv").replace({"activity": names})
    per_event = label(log, home=folder / "sensors.csv")["activity"].astype("str").replace(names).to_numpy()
    minutes = pd.DataFrame({"time": pd.date_range(first.ceil("min"), last, freq="min", unit="us")})
    rows = []
    for name, truth in labels.groupby("activity"):
        ours = found[found["activity"] == name]
        rows.append(
            {
                "home": home,
                "activity": name,
                "occurrences": len(truth),
                "precision": pd.Series(overlaps(ours, truth)).mean(),
                "recall": overlaps(truth, ours).mean(),
                "event_f1": f1(activities_at(log, labels) == name, per_event == name),
                "minute_f1": f1(activities_at(minutes, labels) == name, activities_at(minutes, found) == name),
            }
        )
    return pd.DataFrame(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=["first", "last"], default="last")
    part = parser.parse_args().part
    print(pd.concat(score(home, part) for home in HOMES).round(2).to_string(index=False))
