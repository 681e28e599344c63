"""A probability over time, kept as the moments at which it changes."""

from typing import NamedTuple

import numpy as np

from ec.runtime import jit


class Series(NamedTuple):
    """Each value is the one after the step at its moment. Of equal moments the last counts."""

    moments: np.ndarray
    values: np.ndarray

    def at(self, moments: np.ndarray) -> np.ndarray:
        return np.r_[0.0, self.values][np.searchsorted(self.moments, moments, "right")]

    @staticmethod
    def of_toggles(toggles: np.ndarray) -> "Series":
        return Series(toggles, (np.arange(1, len(toggles) + 1) & 1).astype(float))

    @staticmethod
    def joined(pieces: list["Series"]) -> "Series":
        return pieces[0] if len(pieces) == 1 else Series(*map(np.concatenate, zip(*pieces, strict=True)))


def changes(values: np.ndarray, restarts: np.ndarray) -> np.ndarray:
    """Which values differ from the last one kept, by more than rounding. The first, and each restart, is kept."""
    kept = np.empty(len(values), bool)
    jit.launch(_mark_changes, len(values), np.ascontiguousarray(values), restarts, kept)
    return kept


def _mark_changes(values: np.ndarray, restarts: np.ndarray, kept: np.ndarray) -> None:
    last = -1.0
    for position in range(len(values)):
        value = values[position]
        kept[position] = restarts[position] or abs(value - last) > 1e-13 * max(value, last)
        if kept[position]:
            last = value
