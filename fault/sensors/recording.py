"""A sensor log as flat arrays, with the rows that say nothing new set apart."""

from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cached_property

import numpy as np
import pandas as pd

from ec.errors import InputError, Place

SECOND = 1_000_000  # times are microseconds
MINUTE, HOUR, DAY = 60 * SECOND, 3600 * SECOND, 86400 * SECOND
NEVER = np.iinfo(np.int64).max // 4

# What a row says. NOTHING_NEW is a repeated OFF, a state restored after `unavailable`, or part of an all-on burst.
OFF, ON, READING, UNAVAILABLE, NOTHING_NEW = range(5)
BURST_SHARE, BURST_SENSORS, BURST_TIME = 0.75, 6, 2 * SECOND


@dataclass(frozen=True)
class Clock:
    """Turns a log's own times into microseconds and back. An integer time is a number of seconds."""

    zone: tzinfo | None = None
    integer: bool = False

    @classmethod
    def of(cls, times: pd.Series) -> "Clock":
        return cls(integer=True) if times.dtype.kind in "iu" else cls(times.dt.tz)

    def micros(self, times: pd.Series) -> np.ndarray:
        if self.integer:
            return times.to_numpy(np.int64) * SECOND
        return (times.dt.tz_convert(None) if self.zone else times).dt.as_unit("us").to_numpy().view(np.int64)

    def moment(self, when: object, place: Place | None = None) -> int:
        """One time as a user gives it. With no zone, it is local."""
        try:
            if self.integer:
                return round(float(str(when)) * SECOND)
            if isinstance(when, int | float | tuple):
                raise ValueError
            stamp = pd.Timestamp.now(self.zone) if when == "now" else pd.to_datetime(when, format="ISO8601")
            if pd.isna(stamp):
                raise ValueError
            if stamp.tz is None:
                stamp = stamp.tz_localize(self.zone, ambiguous=True, nonexistent="shift_forward")
            elif self.zone is None:
                stamp = stamp.tz_localize(None)
            return int(stamp.as_unit("us").asm8.view(np.int64))
        except (ValueError, OverflowError):
            hint = "this log counts seconds" if self.integer else "write it like '2024-03-01 14:30', in quotes"
            raise InputError(f"cannot read the time {str(when)!r}", place, hint) from None

    def stamps(self, micros: np.ndarray) -> pd.Series:
        """Timestamps in the home's zone, whatever the log's kind of time. NEVER becomes missing."""
        micros = np.asarray(micros, np.int64)
        times = pd.Series(micros.view("datetime64[us]")).where(micros < NEVER)
        return times.dt.tz_localize("UTC").dt.tz_convert(self.zone) if self.zone else times

    def times(self, micros: np.ndarray) -> pd.Series:
        """Times of the log's own kind."""
        micros = np.asarray(micros, np.int64)
        return pd.Series(micros // SECOND, dtype="Int64").where(micros < NEVER) if self.integer else self.stamps(micros)

    def local(self, micros: np.ndarray) -> np.ndarray:
        """What the clock on the wall showed."""
        return self.stamps(micros).dt.tz_localize(None).to_numpy().view(np.int64) if self.zone else micros

    def from_local(self, local: np.ndarray) -> np.ndarray:
        if not self.zone:
            return local
        summer = np.ones(len(local), bool)
        return self.micros(pd.Series(local.view("M8[us]")).dt.tz_localize(self.zone, summer, "shift_forward"))

    def words(self, micros: int) -> str:
        return f"time {micros // SECOND}" if self.integer else f"{self.stamps(np.array([micros]))[0]:%a %d %b %H:%M}"


@dataclass(frozen=True)
class Recording:
    """One episode. `sensor` indexes `names`."""

    names: list[str]
    time: np.ndarray
    sensor: np.ndarray
    says: np.ndarray
    clock: Clock
    end: int
    _known: dict[tuple, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, log: pd.DataFrame, until: object = None) -> "Recording":
        """From a table as `read_log` gives it. Time runs on to `until`, and later rows are left out."""
        clock = Clock.of(log["time"])
        time = clock.micros(log["time"])
        end = clock.moment(until) if until is not None else int(time[-1]) if len(time) else 0
        log, time = log[time <= end], time[time <= end]
        codes, names = pd.factorize(log["sensor"])
        sensor = codes.astype(np.int16 if len(names) < 2**15 else np.int32)
        says = np.full(len(log), READING, np.int8)
        for code, word in ((OFF, "OFF"), (ON, "ON"), (UNAVAILABLE, "unavailable")):
            says[(log["value"] == word).to_numpy()] = code
        says[in_bursts(time, sensor, says, len(names))] = NOTHING_NEW
        says[_repeats(sensor, says)] = NOTHING_NEW
        return cls(list(map(str, names)), time, sensor, says, clock, end)

    @property
    def start(self) -> int:
        return int(self.time[0]) if len(self.time) else self.end

    @cached_property
    def _rows(self) -> dict[str, np.ndarray]:
        order = np.argsort(self.sensor, kind="stable")
        ends = np.cumsum(np.bincount(self.sensor, minlength=len(self.names)))
        return dict(zip(self.names, np.split(order, ends)[:-1], strict=True))

    def index(self, name: str) -> int:
        return self.names.index(name) if name in self.names else -1

    def rows(self, name: str) -> np.ndarray:
        return self._rows.get(name, np.empty(0, np.intp))

    def when(self, name: str, *says: int) -> np.ndarray:
        """The times at which a sensor said one of these."""
        if (name, says) not in self._known:
            rows = self.rows(name)
            self._known[name, says] = self.time[rows[(sum(1 << code for code in says) >> self.says[rows]) & 1 == 1]]
        return self._known[name, says]

    def spells(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """When a sensor went on, and when it next reported a change: NEVER if it did not."""
        rows = self.rows(name)
        rows = rows[self.says[rows] <= READING]
        began = self.says[rows] == ON
        return self.time[rows][began], np.append(self.time[rows], NEVER)[1:][began]

    def lost(self, name: str) -> np.ndarray:
        """The spans in which a sensor was `unavailable`."""
        rows = self.rows(name)
        edges = np.flatnonzero(np.diff(self.says[rows] == UNAVAILABLE, prepend=False, append=False))
        return as_spans(np.append(self.time[rows], NEVER)[edges] if len(edges) else [])

    def where(self, keep: np.ndarray | slice, end: int | None = None) -> "Recording":
        end = self.end if end is None else end
        return Recording(self.names, self.time[keep], self.sensor[keep], self.says[keep], self.clock, end)

    def among(self, names: set[str]) -> np.ndarray:
        """For each row, whether its sensor is one of these."""
        return np.array([name in names for name in self.names], bool)[self.sensor]


def episodes(log: pd.DataFrame) -> list[tuple[object, pd.DataFrame]]:
    """The independent recordings of a log, each with its name: None if there is no `episode` column."""
    return list(log.groupby("episode", sort=False, observed=True)) if "episode" in log and len(log) else [(None, log)]


def within(times: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Whether each time lies in one of the spans, which are rows of start and end and may overlap."""
    return overlapping(times, times, spans)


def overlapping(starts: np.ndarray, ends: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Whether each stretch touches one of the spans. A span includes its start and not its end."""
    if not len(spans):
        return np.zeros(len(starts), bool)
    begun = np.searchsorted(np.sort(spans[:, 0]), ends, "right")
    return begun > np.searchsorted(np.sort(spans[:, 1]), starts, "right")


def latest(times: np.ndarray, moments: np.ndarray, default: int = -NEVER) -> np.ndarray:
    """For each moment, the last of the sorted `times` up to it."""
    return np.concatenate(([default], times))[np.searchsorted(times, moments, "right")]


def firsts(keys: np.ndarray) -> np.ndarray:
    """Whether each key differs from the one before."""
    first = np.ones(len(keys), bool)
    first[1:] = keys[1:] != keys[:-1]
    return first


def as_spans(pairs: object) -> np.ndarray:
    return np.array(pairs, np.int64).reshape(-1, 2)


def in_bursts(time: np.ndarray, sensor: np.ndarray, says: np.ndarray, sensors: int) -> np.ndarray:
    """The rows in which nearly all sensors go on at once, which no resident can cause."""
    rows = np.flatnonzero(says == ON)
    many = max(BURST_SENSORS, int(np.ceil(BURST_SHARE * sensors)))
    times, found = time[rows], np.zeros(len(time), bool)
    for first in np.flatnonzero(times[many - 1 :] - times[: max(len(rows) - many + 1, 0)] <= BURST_TIME):
        burst = rows[first : first + many]
        found[burst] |= len(set(sensor[burst].tolist())) == many
    return found


def _repeats(sensor: np.ndarray, says: np.ndarray) -> np.ndarray:
    """The rows that only restate a sensor's state. ON after ON is a new firing: some logs have no OFF."""
    order = np.argsort(sensor, kind="stable")
    restored = np.append(False, says[order][:-1] == UNAVAILABLE)[: len(order)]
    stated = says[order] <= ON
    rows, restored = order[stated], restored[stated]
    before = np.where(firsts(sensor[rows]), READING, np.roll(says[rows], 1))  # a first row is always news
    return rows[(says[rows] == before) & ((before == OFF) | restored)]
