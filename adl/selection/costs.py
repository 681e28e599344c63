"""What fewer sensors cost beyond recognition: Barthel items, and the redundancy that fault detection lives on."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from adl import barthel
from fault import sensors as fault_sensors

COLUMNS = ["about", "name", "before", "after", "lost"]


def _names(cell: object) -> list[str]:
    return [name.strip() for name in cell.split(",") if name.strip()] if isinstance(cell, str) else []


class Coverage:
    """What a set of sensors shows of the Barthel index, and which of them the fault check can watch."""

    def __init__(self, log: pd.DataFrame, sensors: pd.DataFrame, knowledge: Sequence[str | Path]) -> None:
        self.sensors = sensors
        self.items = barthel.coverage(sensors, knowledge).set_index("item")
        self.faults = pd.DataFrame(columns=["covered", "witnesses"])
        if log["time"].dtype.kind == "M":  # the fault check needs a clock
            self.faults = fault_sensors.coverage(log.drop(columns="activity"), sensors, knowledge=knowledge)
            self.faults = self.faults.set_index("sensor")

    def items_shown_by(self) -> pd.Series:
        """For each sensor that shows any, its Barthel items."""
        return _inverse(self.items["sensors"])

    def watched_by(self) -> pd.Series:
        """For each sensor that vouches for others in the fault check, those others."""
        return _inverse(self.faults["witnesses"])

    def needed(self, best_first: list[str]) -> dict[str, str]:
        """The best sensor for each Barthel item and for the front door, each with the reason to keep it."""
        shown = {f"Barthel {item}": _names(cell) for item, cell in self.items["sensors"].items()}
        shown["who comes and goes"] = list(self.sensors["sensor"][self.sensors["object"] == "front_door"])
        reasons: dict[str, list[str]] = {}
        for what, names in shown.items():
            if best := next((name for name in best_first if name in names), None):
                reasons.setdefault(best, []).append(what)
        return {name: f"the best sensor for {', '.join(whats)}" for name, whats in reasons.items()}

    def costs(self, after: "Coverage") -> pd.DataFrame:
        """How many sensors show each Barthel item, and how many vouch for each remaining sensor in the fault check.

        `lost` marks an item that can no longer be assessed, or a sensor that the fault check cannot watch.
        """
        rows: list[tuple[str, str, float, float, bool]] = []
        for item, cell in self.items["sensors"][self.items["shown"]].items():
            left = len(_names(after.items["sensors"][item]))
            rows.append(("barthel_sensors", item, len(_names(cell)), left, not after.items["shown"][item]))
        for name, now in after.faults.iterrows():
            old = self.faults.loc[name] if name in self.faults.index else None  # a merged sensor is new
            if now["covered"] or old is None or old["covered"]:
                witnesses = np.nan if old is None else len(_names(old["witnesses"]))
                rows.append(("fault_witnesses", name, witnesses, len(_names(now["witnesses"])), not now["covered"]))
        return pd.DataFrame(rows, columns=COLUMNS)


def _inverse(lists: pd.Series) -> pd.Series:
    pairs = lists.map(_names).explode().dropna()
    return pairs.index.to_series().groupby(pairs.to_numpy()).agg(", ".join)
