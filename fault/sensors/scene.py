"""What the other sensors saw: the chances that a sensor had to fire, and the company in which it did.

Everything here is causal. What is said of a moment rests on rows up to `NEARBY` after it, and is stamped no sooner.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fault.sensors.model import Company, Habits, Trigger
from fault.sensors.recording import (
    DAY,
    HOUR,
    MINUTE,
    NEVER,
    OFF,
    ON,
    READING,
    SECOND,
    Recording,
    as_spans,
    firsts,
    latest,
    overlapping,
    within,
)

PAUSE = MINUTE  # firings closer together than this are one
NEARBY = 30 * SECOND  # the furthest that company is looked for ahead
AT_ONCE = 5 * SECOND
STILL_ON = 2 * MINUTE  # a companion that went on this recently, and is still on, is right there
PASSAGE = MINUTE  # the longest time between the two sensors of a `then`
SLOT = 5 * MINUTE  # the unit of active time
BREAK = 90 * MINUTE  # ends a run of firings
SOLO = HOUR  # a sensor that has been the only one to fire for this long is no witness
LOOK = 2 * MINUTE  # a sensor's company is judged at most once in this time
RELIABLE = 0.2  # if a healthy sensor strays less than this, its stray firings are not believed


class Chances(NamedTuple):
    opens: np.ndarray
    closes: np.ndarray
    met: np.ndarray


class Witness(NamedTuple):
    firings: np.ndarray
    stops: np.ndarray  # each OFF after more than a PAUSE of being on
    changes: np.ndarray


class Conduct:
    """What one sensor did: its spells of being on, and all its changes. One that does not latch has pulses."""

    def __init__(self, recording: Recording, name: str, latches: bool) -> None:
        self.changes = recording.when(name, OFF, ON, READING)
        self.began, self.ended = recording.spells(name) if latches else (self.changes, self.changes)
        self._next_start, self._last_end = np.append(self.began, NEVER), np.append(-NEVER, self.ended)

    def is_on(self, moments: np.ndarray) -> np.ndarray:
        return self._last_end[np.searchsorted(self.began, moments, "right")] > moments

    def judge(self, opens: np.ndarray, closes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether each window was a chance to fire, as it is unless the sensor was on already, and whether it did."""
        following = np.searchsorted(self.began, opens)
        return self._last_end[following] < opens, self._next_start[following] <= closes


class Scene:
    """A recording, with the spans in which a sensor is `muted` as a witness.

    While the home is `empty`, no sensor is a witness. While it is `blind`, none is judged either.
    """

    def __init__(
        self,
        recording: Recording,
        habits: Mapping[str, Habits],
        muted: Mapping[str, np.ndarray],
        blind: np.ndarray,
        empty: np.ndarray,
    ) -> None:
        self.recording, self.habits, self.muted, self.blind = recording, habits, muted, blind
        self.empty = empty
        self._trusted = (recording.says <= ON) & ~within(recording.time, np.concatenate([blind, empty]))
        for name, spans in muted.items():
            rows = recording.rows(name)
            self._trusted[rows[within(recording.time[rows], spans)]] = False
        self._present = recording.where(self._trusted)
        self._company: dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]] = {}
        self._triggers: dict[tuple[Trigger, tuple[bool, ...]], tuple[np.ndarray, np.ndarray]] = {}
        self._changes: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        self._local: dict[str, np.ndarray] = {}
        self._heard: dict[tuple[str, bool], Witness] = {}

    # Company

    @cached_property
    def _firings(self) -> tuple[np.ndarray, np.ndarray]:
        """Each time that a witness went on, and how often the sensor had changed by then. The last is never."""
        on = self._present.says == ON
        turns = np.cumsum(firsts(self._present.sensor[on]))
        return np.append(self._present.time[on], NEVER), np.append(turns, NEVER)

    def _seen(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """A witness's changes, between two that never were, and whether it was on after each."""
        if name not in self._changes:
            rows = self._present.rows(name)
            times = np.concatenate(([-NEVER], self._present.time[rows], [NEVER]))
            self._changes[name] = times, np.concatenate(([False], self._present.says[rows] == ON, [False]))
        return self._changes[name]

    def distances(self, firings: np.ndarray, others: Sequence[str]) -> np.ndarray:
        """For each of the others and each firing, how long before it that sensor changed, or how soon after."""
        found = np.empty((len(others), len(firings)), np.int64)
        for row, other in enumerate(others):
            changes, on = self._seen(other)
            following = np.searchsorted(changes, firings)
            ahead = changes[following] - firings
            found[row] = np.minimum(firings - changes[following - 1], np.where(ahead <= NEARBY, ahead, NEVER))
            found[row, on[following - 1] & (found[row] <= STILL_ON)] = 0
        return found

    def stays(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """A sensor's firings, and which of them begin a stay: since it last changed, two others have fired."""
        firings, (times, turns) = separate(self.recording.when(name, ON)), self._firings
        own = latest(self.recording.when(name, OFF, ON), firings - 1)
        first, last = np.searchsorted(times, own, "right"), np.searchsorted(times, firings) - 1
        begins = (last > first) & (turns[last] > turns[first]) & (times[last] > own + NEARBY)
        begins[:1] = True
        return firings, begins

    def company(self, name: str, rule: Company) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A sensor's firings, which begin a stay, and which belong to a stay that began in strange company."""
        if name not in self._company:
            firings, begins = self.stays(name)
            stray = self.distances(firings[begins], rule.companions).min(axis=0) > rule.window
            stray = stray[np.cumsum(begins) - 1]
            muted = np.concatenate([as_spans([]), *(self.muted[one] for one in rule.companions if one in self.muted)])
            excused = stray & within(firings, muted)
            self._company[name] = firings, begins & ~excused, stray & ~excused
        return self._company[name]

    def alone(self, name: str, firings: np.ndarray) -> np.ndarray:
        """Whether no other sensor went on at about the same moment as each firing."""
        changes, on = self._seen(name)
        everyone, own = (
            np.searchsorted(times, firings + AT_ONCE, "right") - np.searchsorted(times, firings - AT_ONCE)
            for times in (self._firings[0], changes[on])
        )
        return everyone == own

    def changes(self, name: str) -> np.ndarray:
        """When a sensor went on or off, while it was a witness."""
        return self._seen(name)[0][1:-1]

    # Witnesses

    @cached_property
    def _doubts(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows of stray firings, and those of a sensor that goes on and on: alone, or for longer than ever."""
        strays = np.zeros(len(self._present.time), bool)
        for name, habits in self.habits.items():
            if habits.company and habits.company.strays < RELIABLE:
                firings, _, stray = self.company(name, habits.company)
                if stray.any():
                    doubted = np.append(False, stray)[np.searchsorted(firings, self.changes(name), "right")]
                    strays[self._present.rows(name)[doubted]] = True
        turns = firsts(self._present.sensor)
        endless = self._present.time - self._present.time[turns][np.cumsum(turns) - 1] > SOLO
        for name, habits in self.habits.items():
            if habits.busy:
                firings = self.recording.when(name, ON)
                if (over := firings - run_starts(firings) > habits.busy.longest + SOLO).any():
                    doubted = np.append(False, over)[np.searchsorted(firings, self.changes(name), "right")]
                    endless[self._present.rows(name)[doubted]] = True
        return strays, endless

    def _witness(self, name: str, strays_too: bool) -> Witness:
        if (name, strays_too) not in self._heard:
            rows, (strays, endless) = self._present.rows(name), self._doubts
            rows = rows[~endless[rows] & (strays_too | ~strays[rows])]
            changes, on = self._present.time[rows], self._present.says[rows] == ON
            stops = changes[1:][on[:-1] & ~on[1:] & (np.diff(changes) > PAUSE)]
            self._heard[name, strays_too] = Witness(separate(changes[on]), stops, changes)
        return self._heard[name, strays_too]

    def trigger(self, trigger: Trigger, about: str | None = None) -> tuple[np.ndarray, np.ndarray]:
        """When each occurrence of a trigger began and ended.

        A stray firing is not believed, except `about` its mainstay, whose silence may be why it looks stray.
        """
        rules = [self.habits[name].company if name in self.habits else None for name in trigger[1:]]
        strays_too = tuple(bool(rule and about and rule.mainstay == about) for rule in rules)
        if (trigger, strays_too) not in self._triggers:
            firings, stops, changes = self._witness(trigger[-1], strays_too[-1])
            if trigger[0] == "then":
                origin = latest(self._witness(trigger[1], strays_too[0]).changes, firings - 1)
                passed = (firings - origin < PASSAGE) & (origin > latest(changes, firings - 1))
                self._triggers[trigger, strays_too] = origin[passed], firings[passed]
            else:
                self._triggers[trigger, strays_too] = (firings, firings) if trigger[0] == "on" else (stops, stops)
        return self._triggers[trigger, strays_too]

    def chances(self, conduct: Conduct, opens: np.ndarray, closes: np.ndarray, blind: np.ndarray) -> Chances:
        """The windows that were a fair chance for a sensor to fire."""
        fair, met = conduct.judge(opens, closes)
        fair &= (opens >= self.recording.start) & (closes <= self.recording.end) & ~overlapping(opens, closes, blind)
        return Chances(opens[fair], closes[fair], met[fair])

    # Active time

    @cached_property
    def _slots(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each slot with a firing: its first row's time and sensor, and when another sensor first joined in."""
        believed = ~np.logical_or(*self._doubts)
        time, sensor = self._present.time[believed], self._present.sensor[believed]
        first = firsts(time // SLOT)
        slot = np.cumsum(first) - 1
        others = np.flatnonzero(sensor != sensor[first][slot])
        others = others[firsts(slot[others])]
        second = np.full(first.sum(), NEVER)
        second[slot[others]] = time[others]
        return time[first], sensor[first], second

    def activity(self, name: str) -> np.ndarray:
        """A time in each slot in which some other sensor fired."""
        time, sensor, second = self._slots
        time = np.where(sensor == self.recording.index(name), second, time)
        return time[time + NEARBY <= self.recording.end] + NEARBY

    def days(self, name: str, start: int, length: int) -> tuple[np.ndarray, np.ndarray]:
        """That stretch of each day on which others were active in it, for one slot an hour or more."""
        clock = self.recording.clock
        if name not in self._local:
            self._local[name] = np.sort(clock.local(self.activity(name)), kind="stable")
        active = self._local[name]
        opens = np.arange(active[0] // DAY - 1, active[-1] // DAY + 1) * DAY + start if len(active) else active
        opens = opens[
            np.searchsorted(active, opens + length) - np.searchsorted(active, opens) >= max(length // HOUR, 1)
        ]
        opens, closes = clock.from_local(opens), clock.from_local(opens + length)
        at_home = ~overlapping(opens, closes, self.empty)
        return opens[at_home], closes[at_home]


def run_starts(firings: np.ndarray) -> np.ndarray:
    """For each firing, the first since a break."""
    return np.maximum.accumulate(np.where(np.diff(firings, prepend=-NEVER) > BREAK, firings, -NEVER))


def separate(firings: np.ndarray) -> np.ndarray:
    return firings[np.diff(firings, prepend=-NEVER) > PAUSE]
