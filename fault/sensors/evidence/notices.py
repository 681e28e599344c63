"""What the kernels are told besides rows: spans that start and end, and what the calendar brings."""

from collections.abc import Mapping, Sequence

import numpy as np

from fault.sensors.evidence import records, tables
from fault.sensors.evidence.records import CUE
from fault.sensors.model import Habits
from fault.sensors.setup import Setup
from fault.sensors.times import DAY, Clock

NONE = CUE.blank(0)


def notices_of(spans: np.ndarray, starts: int, subject: int = 0) -> np.ndarray:
    """For each span, the notice `starts` and the one that ends it. The spans are in order and do not overlap."""
    return CUE.columns(time=spans.ravel(), what=starts + np.arange(spans.size) % 2, subject=subject)


def in_order(notices: Sequence[np.ndarray]) -> np.ndarray:
    whole = np.concatenate([NONE, *notices], dtype=CUE.dtype)
    return whole.take(np.argsort(whole["time"], kind="stable"))


class Timetable:
    """The notices that are known beforehand: the stretches of the daily rules, and an expert's replacements."""

    def __init__(self, names: Sequence[str], habits: Mapping[str, Habits], setup: Setup, clock: Clock) -> None:
        self.clock, self.stretches = clock, tables.stretches(tables.expectations(names, habits))
        self.replacements = [
            CUE.columns(time=times, what=records.RENEWED, subject=names.index(name))
            for name, times in setup.replacements(clock).items()
            if name in names
        ]

    def between(self, first: int, after: int, quiet: tuple[int, int]) -> np.ndarray:
        """`quiet` is a span with no rows, however long. A stretch of day well inside it is no chance to fire."""
        days = self.clock.local(np.array([first, *quiet, after])) // DAY
        midnights = np.union1d(*(np.arange(start - 2, end + 2) for start, end in days.reshape(2, 2))) * DAY
        edges = np.array([(start, start + length) for start, length in self.stretches], np.int64).reshape(-1, 1, 2)
        local = edges + midnights[:, None]
        spans = self.clock.from_local(local.ravel()).reshape(local.shape)
        daily = [
            notices_of(own, records.OPENS, rules[0]) for own, rules in zip(spans, self.stretches.values(), strict=True)
        ]
        notices = in_order([*daily, *self.replacements])
        return notices[slice(*np.searchsorted(notices["time"], [first, after]))]
