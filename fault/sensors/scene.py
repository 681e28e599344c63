"""What the other sensors saw: the chances that a sensor had to fire, and the company in which it did.

Everything here is causal. What is said of a moment rests on rows up to `NEARBY` after it, and is stamped no sooner.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fault.sensors.model import Company, Habits, Trigger
from fault.sensors.recording import (
    DAY,
    MINUTE,
    NEVER,
    OFF,
    ON,
    READING,
    SECOND,
    Recording,
    firsts,
    latest,
    overlapping,
    within,
)

PAUSE = MINUTE  # firings closer together than this are one
NEARBY = 30 * SECOND  # company is what fires this close; also the shortest window of a rule
PASSAGE = MINUTE  # the longest time between the two sensors of a `then`
SLOT = 5 * MINUTE  # the unit of active time
SOLO = 60 * MINUTE  # a sensor that has been the only one to fire for this long is no witness
LOOK = 2 * MINUTE  # a sensor's company is judged at most once in this time
RECENT_SENSORS = 3  # the last few to fire are company too, however long ago
RELIABLE = 0.2  # if a healthy sensor strays less than this, its stray firings are not believed


class Chances(NamedTuple):
    opens: np.ndarray
    closes: np.ndarray
    met: np.ndarray


class Conduct(NamedTuple):
    """What one sensor did."""

    began: np.ndarray  # each spell of being on; a sensor with no duration rule has pulses
    ended: np.ndarray
    changes: np.ndarray

    @classmethod
    def of(cls, recording: Recording, name: str, latches: bool) -> "Conduct":
        changes = recording.when(name, OFF, ON, READING)
        return cls(*(recording.spells(name) if latches else (changes, changes)), changes)

    def is_on(self, moments: np.ndarray) -> np.ndarray:
        return np.append(-NEVER, self.ended)[np.searchsorted(self.began, moments, "right")] > moments

    def judge(self, opens: np.ndarray, closes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether each window was a chance to fire, as it is unless the sensor was on already, and whether it did."""
        following = np.searchsorted(self.began, opens)
        return np.append(-NEVER, self.ended)[following] < opens, np.append(self.began, NEVER)[following] <= closes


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
        self._company: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        self._triggers: dict[Trigger, tuple[np.ndarray, np.ndarray]] = {}
        self._heard: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    # Company

    @cached_property
    def _turns(self) -> tuple[np.ndarray, np.ndarray]:
        """Each time that a different sensor went on, and which."""
        on = self._present.says == ON
        turn = firsts(self._present.sensor[on])
        return self._present.time[on][turn], self._present.sensor[on][turn]

    def beside(self, firings: np.ndarray, others: list[str] | tuple[str, ...]) -> np.ndarray:
        """For each of the others and each firing, whether that sensor was company."""
        times, sensors = self._turns
        before = np.searchsorted(times, firings)[None, :] - np.arange(RECENT_SENSORS)[:, None]
        recent = np.append(-1, sensors)[np.maximum(before, 0)]
        found = np.zeros((len(others), len(firings)), bool)
        for row, other in enumerate(others):
            if other in self.recording.names:
                changes = self._present.time[self._present.rows(other)]
                found[row] = latest(changes, firings + NEARBY) >= firings - NEARBY
                found[row] |= (recent == self.recording.names.index(other)).any(axis=0)
        return found

    def company(self, name: str, rule: Company) -> tuple[np.ndarray, np.ndarray]:
        """A sensor's firings, and whether each strayed. None is judged while a companion is muted."""
        if name not in self._company:
            firings = separate(self.recording.when(name, ON))
            stray = ~self.beside(firings, rule.companions).any(axis=0)
            for other in rule.companions:
                if other in self.muted:
                    judged = ~(stray & within(firings, self.muted[other]))
                    firings, stray = firings[judged], stray[judged]
            self._company[name] = firings, stray
        return self._company[name]

    def looks(self, name: str, firings: np.ndarray) -> np.ndarray:
        """Which firings to judge. Those with no other sensor's firing between them are one stay, judged hourly."""
        times, sensors = self._turns
        others = np.searchsorted(times[sensors != self.recording.index(name)], firings)
        return firsts(firings // LOOK) & (firsts(others) | firsts(firings // SOLO))

    def alone(self, name: str, firings: np.ndarray) -> np.ndarray:
        """Whether no other sensor fired near each firing."""
        everyone, own = self._present.time, self._present.time[self._present.rows(name)]
        near = [np.searchsorted(t, firings + NEARBY) - np.searchsorted(t, firings - NEARBY) for t in (everyone, own)]
        return near[0] == near[1]

    # Witnesses

    @cached_property
    def _believed(self) -> Recording:
        """The rows that may count against other sensors: not strays, and not those of a sensor firing on its own."""
        believed = np.ones(len(self._present.time), bool)
        for name, habits in self.habits.items():
            if habits.company and habits.company.strays < RELIABLE:
                firings, stray = self.company(name, habits.company)
                rows = self._present.rows(name)
                doubted = np.append(False, stray)[np.searchsorted(firings, self._present.time[rows], "right")]
                believed[rows[doubted]] = False
        time = self._present.time[believed]
        turns = firsts(self._present.sensor[believed])
        believed[believed] = time - time[turns][np.cumsum(turns) - 1] <= SOLO
        return self._present.where(believed)

    def _witness(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """The separate firings of a witness, and all its changes."""
        if name not in self._heard:
            self._heard[name] = separate(self._believed.when(name, ON)), self._believed.when(name, OFF, ON)
        return self._heard[name]

    def trigger(self, trigger: Trigger) -> tuple[np.ndarray, np.ndarray]:
        """When each occurrence of a trigger began and ended."""
        if trigger not in self._triggers:
            firings, changes = self._witness(trigger[-1])
            if trigger[0] == "on":
                found = firings, firings
            elif trigger[0] == "off":
                began, ended = self._believed.spells(trigger[1])
                ended = ended[(ended - began > PAUSE) & np.isin(ended, self._believed.when(trigger[1], OFF))]
                found = ended, ended
            else:
                origin = latest(self._witness(trigger[1])[1], firings - 1)
                passed = (firings - origin < PASSAGE) & (origin > latest(changes, firings - 1))
                found = origin[passed], firings[passed]
            self._triggers[trigger] = found
        return self._triggers[trigger]

    def chances(self, conduct: Conduct, opens: np.ndarray, closes: np.ndarray, blind: np.ndarray) -> Chances:
        """The windows that were a fair chance for a sensor to fire."""
        fair, met = conduct.judge(opens, closes)
        fair &= (opens >= self.recording.start) & (closes <= self.recording.end) & ~overlapping(opens, closes, blind)
        return Chances(opens[fair], closes[fair], met[fair])

    # Active time

    @cached_property
    def _slots(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each slot with a firing: its first row's time and sensor, and when another sensor first joined in."""
        time, sensor = self._believed.time, self._believed.sensor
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
        since = clock.local(self.activity(name)) - start
        days, slots = np.unique((since // DAY)[since % DAY < length], return_counts=True)
        opens = days[slots >= length // (12 * SLOT)] * DAY + start
        opens, closes = clock.from_local(opens), clock.from_local(opens + length)
        at_home = ~overlapping(opens, closes, self.empty)
        return opens[at_home], closes[at_home]


def separate(firings: np.ndarray) -> np.ndarray:
    return firings[np.diff(firings, prepend=-NEVER) > PAUSE]
