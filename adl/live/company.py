"""In whose company each sensor fires, a stamp at a time. `fault.sensors.scene` finds the same in a recording.

A stamp is `note`d when it comes, and `weigh`ed once `NEARBY` has passed and the company of its firings is known.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from adl.live.household import Rows
from adl.live.memory import Remembering
from adl.live.suspect import COMPANY, Suspect
from fault.sensors.evidence import ALONE, STRAY, USUAL
from fault.sensors.recording import HOUR, NEVER, ON
from fault.sensors.scene import AT_ONCE, LOOK, NEARBY, PAUSE, RELIABLE, SOLO, STILL_ON

Present = list[tuple[str, int, bool]]  # the trusted rows: a sensor, what it says, and whether it goes on and on
_LONG_AGO = (-NEVER, False)
_MOST_DEFERRED = 1000


class Firing(NamedTuple):
    """What is known of a firing when it comes."""

    name: str
    begins: bool  # a stay
    behind: tuple[tuple[int, bool], ...]  # the last change of each companion, and whether it went on
    elsewhere: int  # when another sensor last went on
    excused: bool
    blind: bool
    empty: bool


class Company(Remembering):
    VALUES = ("run", "recent")
    LISTS = ("noted", "deferred")
    DICTS = ("fired", "changed", "seen", "went_on", "stays", "doubted")

    def __init__(self, suspects: Mapping[str, Suspect]) -> None:
        self.suspects = suspects
        self.rules = {name: each.habits.company for name, each in suspects.items() if each.habits.company}
        self.noted: list[tuple[int, list[Any], Present]] = []  # the stamps still to be weighed, and when
        self.deferred: list[tuple[str, str, int, int]] = []  # strays: the mainstay, sensor, time and check
        self.fired, self.changed = dict[str, int](), dict[str, int]()
        self.stays: dict[str, tuple[int, bool]] = {}  # the last firing weighed, and whether its stay began astray
        self.doubted: dict[str, bool] = {}
        # Of the trusted rows:
        self.seen: dict[str, tuple[int, bool]] = {}  # each sensor's last, and whether it went on
        self.went_on: dict[str, int] = {}
        self.recent: tuple[str, ...] = ()  # the last three sensors to go on, latest first
        self.run = ("", 0)  # the sensor that alone has fired lately, and since when

    def note(self, time: int, rows: Rows, muted: Mapping[str, int], blind: bool, empty: bool) -> None:
        """`muted` says until when each sensor is, or was, no witness."""
        firings, present = [], []
        for name, says in rows:
            if says == ON and name in self.rules:
                if time - self.fired.get(name, -NEVER) > PAUSE:
                    firings.append(self._firing(time, name, muted, blind, empty))
                self.fired[name] = time
        for name, says in rows:
            if says > ON:
                continue
            self.changed[name] = time
            if blind or empty or muted.get(name, time) > time:
                continue
            if name != self.run[0]:
                self.run = name, time
            endless = time - self.run[1] > SOLO or (name in self.suspects and self.suspects[name].endless)
            present.append((name, says, endless))
            self.seen[name] = time, says == ON
            if says == ON:
                self.went_on[name] = time
                if name not in self.recent[:1]:
                    self.recent = (name, *(other for other in self.recent if other != name))[:3]
        if self.deferred:
            self._release(time, muted)
        if firings or present:
            self.noted.append((time + NEARBY, firings, present))

    def _firing(self, time: int, name: str, muted: Mapping[str, int], blind: bool, empty: bool) -> Firing:
        """It begins a stay if two others have fired since the sensor last changed."""
        companions, own = self.rules[name].companions, self.changed.get(name, -NEVER)
        last, before_last, *_ = *(self.went_on[other] for other in self.recent if other != name), -NEVER, -NEVER
        begins = name not in self.fired or (before_last > own and last > own + NEARBY)
        behind = tuple([self.seen.get(other, _LONG_AGO) for other in companions])
        return Firing(
            name, begins, behind, last, any(muted.get(other, time) > time for other in companions), blind, empty
        )

    def weigh(self, muted: Mapping[str, int]) -> Present:
        """Weigh the first of the noted stamps, and give its rows."""
        now, firings, present = self.noted[0]
        for firing in firings:
            self._judge(now - NEARBY, Firing(*firing), muted)
        del self.noted[0]
        return present

    def _judge(self, time: int, firing: Firing, muted: Mapping[str, int]) -> None:
        name, rule = firing.name, self.rules[firing.name]
        before, astray = self.stays.get(name, _LONG_AGO)
        if firing.begins:
            companions = zip(rule.companions, firing.behind, strict=True)
            astray = not any(self._is_near(time, other, behind, rule.window) for other, behind in companions)
        self.stays[name] = time, astray
        excused = astray and firing.excused
        begins, stray = firing.begins and not excused, astray and not excused
        self.doubted[name] = stray and rule.strays < RELIABLE
        judged = (begins and time // LOOK != before // LOOK) or (stray and time // HOUR != before // HOUR)
        if not judged or not (begins or firing.empty) or firing.blind:
            return
        what = USUAL if not stray else ALONE if self._is_alone(time, firing) else STRAY
        if stray and rule.mainstay:
            self.deferred = [*self.deferred[-_MOST_DEFERRED:], (rule.mainstay, name, time, what)]
            self._release(time + NEARBY, muted)
        else:
            self.suspects[name].check(COMPANY, what, self.suspects[name].strays)

    def _is_near(self, time: int, other: str, behind: tuple[int, bool], window: int) -> bool:
        last, is_on = behind
        allowed = max(window, STILL_ON) if is_on else window
        ahead = (due - NEARBY for due, _, rows in self.noted for row in rows if row[0] == other)
        return time - last <= allowed or next(ahead, NEVER) - time <= allowed

    def _is_alone(self, time: int, firing: Firing) -> bool:
        soon = (row for due, _, rows in self.noted if due - NEARBY <= time + AT_ONCE for row in rows)
        return firing.elsewhere < time - AT_ONCE and not any(
            says == ON and name != firing.name for name, says, _ in soon
        )

    def _release(self, now: int, muted: Mapping[str, int]) -> None:
        """A stray firing counts once its mainstay has been heard from, and not if that was under suspicion."""
        waiting = []
        for mainstay, name, time, what in self.deferred:
            if muted.get(mainstay, time) > time:
                continue
            if self.seen.get(mainstay, _LONG_AGO)[0] == now:
                self.suspects[name].check(COMPANY, what, self.suspects[name].strays)
            else:
                waiting.append((mainstay, name, time, what))
        self.deferred = waiting
