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
    """For each column, the rows that differ from the last one kept by more than rounding, or that restart."""
    kept = np.empty(values.shape[::-1], bool)
    jit.launch(_mark_changes, values.size, values, restarts, np.full(values.shape[1], -1.0), kept)
    return kept


def thinned(moments: np.ndarray, values: np.ndarray, restarts: np.ndarray) -> list[Series]:
    """A series for each column of values."""
    rows = map(np.flatnonzero, changes(values, restarts))
    return [Series(moments[kept], column[kept]) for kept, column in zip(rows, values.T, strict=True)]


def _mark_changes(values: np.ndarray, restarts: np.ndarray, last: np.ndarray, kept: np.ndarray) -> None:
    for row in range(len(values)):
        for column in range(len(last)):
            value = values[row, column]
            changed = restarts[row] or abs(value - last[column]) > 1e-13 * max(value, last[column])
            kept[column, row] = changed
            if changed:
                last[column] = value
