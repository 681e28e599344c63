"""Small operations on one signal's readings, in which NaN stands for no reading."""

import numpy as np
import pandas as pd

SHORT = 20_000  # readings; up to here pandas is done sooner than scipy is imported


def latest(values: np.ndarray, where: np.ndarray | None = None) -> np.ndarray:
    """At each row, the last value before it, among the rows `where`."""
    kept = ~np.isnan(values) if where is None else where & ~np.isnan(values)
    return np.concatenate([[np.nan], values[kept]])[np.cumsum(kept) - kept]


def recent_median(values: np.ndarray, readings: int) -> np.ndarray:
    """At each reading, the median of it and those just before it. It never looks ahead."""
    size = max(readings, 1) | 1
    present = ~np.isnan(values)
    packed = values[present]
    medians, head = np.empty(len(packed)), len(packed)
    if len(packed) > max(SHORT, size):
        from scipy.ndimage import median_filter

        medians, head = median_filter(packed, size, origin=size // 2), size
    medians[:head] = pd.Series(packed[:head]).rolling(size, min_periods=1).quantile(0.5, interpolation="lower")
    result = np.full(len(values), np.nan)
    result[present] = medians
    return result


def ratio(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """A negative number counts as next to nothing."""
    return np.maximum(values, 1e-6) / np.maximum(reference, 1e-6)


def log_ratio(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Near 0, the fraction by which `values` exceed `reference`; a halving is as large as a doubling."""
    return np.log(ratio(values, reference))


def without_wander(gaps: np.ndarray, wander: float, readings: int) -> np.ndarray:
    """Gaps from a regression, less the slow part that healthy signals show too."""
    slow = latest(recent_median(gaps, readings))
    return gaps - np.nan_to_num(slow).clip(-wander, wander)
