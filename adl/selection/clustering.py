"""Hierarchical clustering of neighbouring sensors, which keeps the most mutual information at each merge."""

import numpy as np
import pandas as pd

from adl.activities.counting import successions
from adl.selection.information import information, joint_shares, sensor_codes

REACH = 1.5  # a neighbour is at most this many times as far away as the nearest sensor
SUCCESSION = 0.5  # or fires next to it at least this share as often as the sensor that does so most

Merge = tuple[list[str], list[str]]


def neighbours(log: pd.DataFrame, sensors: pd.DataFrame) -> np.ndarray:
    """Which sensors are near each other: by x and y where both have them, or else by firing in succession."""
    position = sensors[["x", "y"]].to_numpy(float)
    distance = np.linalg.norm(position[:, None] - position, axis=2)
    placed = ~np.isnan(distance)
    nearest = np.where(distance > 0, distance, np.inf).min(1, keepdims=True)

    firings = log[log["value"] != "OFF"]
    followed = successions(firings, sensor_codes(firings, sensors), len(sensors))
    followed = (followed + followed.T) * (1 - np.eye(len(sensors)))
    in_succession = (followed > 0) & (followed >= SUCCESSION * followed.max(1, keepdims=True))
    # A sensor with a position does not reach out by succession: it has its neighbours.
    near = np.where(placed, distance <= REACH * nearest, in_succession & ~placed.diagonal()[:, None])
    return (near | near.T) & ~np.eye(len(sensors), dtype=bool)


def replaceable(sensors: pd.DataFrame) -> np.ndarray:
    """The pairs that one wider sensor could really replace: motion sensors that watch the same room and object."""
    target = sensors.groupby(["room", "object"], dropna=False).ngroup().to_numpy()
    motion = (sensors["kind"] == "motion").to_numpy()
    return (target[:, None] == target) & motion[:, None] & motion


def merge_order(examples: pd.DataFrame, sensors: pd.DataFrame, allowed: np.ndarray) -> list[Merge]:
    """Every merge in turn, as the two clusters that it joins. Clusters may join if any of their sensors may."""
    joint, allowed = joint_shares(examples, sensors), allowed.copy()
    activity_shares = joint.sum((0, 1))
    members, merges = [[name] for name in sensors["sensor"]], []
    while allowed.any():
        left, right = np.nonzero(np.triu(allowed))
        apart = information(joint, activity_shares)
        loss = apart[left] + apart[right] - information(joint[left] + joint[right], activity_shares)
        cheapest = loss.round(12).argmin()
        kept, joined = left[cheapest], right[cheapest]
        merges.append((members[kept], members[joined]))
        members[kept] = members[kept] + members[joined]
        joint[kept] += joint[joined]
        allowed[kept] = allowed[:, kept] = allowed[kept] | allowed[joined]
        allowed[joined] = allowed[:, joined] = allowed[kept, kept] = False
    return merges


def groups_after(merges: list[Merge], taken: set[str]) -> dict[str, str]:
    """For each merged sensor, the name of the sensor that replaces it, which is none of `taken`."""
    groups: dict[str, str] = {}
    for left, right in merges:
        name = f"{min(left + right)}_group"
        while name in taken:
            name += "_"
        groups |= dict.fromkeys(left + right, name)
    return groups
