"""The stages of `ec faults check`, run together a stamp at a time: the home's state, the evidence, and each health."""

import hashlib
import logging
from collections.abc import Mapping
from heapq import heappop, heappush
from typing import Any

import numpy as np

from adl.live.company import Company
from adl.live.health import Health, Judge, compiled, run
from adl.live.household import Household, Rows
from adl.live.memory import Remembering
from adl.live.suspect import LOST, NEW, Suspect
from adl.live.witnesses import Witnesses
from ec.compiler.timeline import Calendar
from ec.live.answers import differs
from ec.live.clock import Clock
from ec.live.rows import UNSTARTED, Change, Label, certain
from ec.live.sensors import Switchboard
from ec.readers.sensors import Wiring
from ec.syntax.terms import quote
from fault.sensors import evidence, recording
from fault.sensors.home import EVENTS, HomeState, merged
from fault.sensors.model import Habits
from fault.sensors.recording import NEVER, NOTHING_NEW, OFF, ON, READING, SECOND, UNAVAILABLE
from fault.sensors.scene import BREAK, NEARBY
from fault.sensors.setup import Setup

logger = logging.getLogger(__name__)

SAYS: dict[object, int] = {"OFF": OFF, "ON": ON, "unavailable": UNAVAILABLE}
HOME_LABELS = {"welfare": ("alarm", "welfare"), "outage": ("alarm", "outage"), "away": ("away", "true")}
MISLEADING = ("spurious", "moved")  # such a sensor must not pass for a sign of life
# What may be on the agenda, each with its time, sensor, number of a rule, and time of opening.
_REPLACED, _JUDGE, _STILL_LOST, _RESTS = range(4)


class Stages(Remembering):
    """A model for `ec.live.window`. Inside it times are microseconds, also where the log counts seconds."""

    VALUES = ("time", "start", "due", "dark_until", "empty_until", "unreliable")
    LISTS = ("agenda", "absences")
    DICTS = ("shown", "stated", "lost", "home_state", "muted")

    def __init__(self, setup: Setup, habits: Mapping[str, Habits], wiring: Wiring, clock: Clock, health: bool) -> None:
        self.setup, self.board, self.gives_health = setup, Switchboard(wiring), health
        self.clock, self.local_clock = recording.Clock(clock.zone, not clock.calendar.wall_clock), clock
        self.scale = SECOND if self.clock.integer else 1
        calendar = Calendar(True, clock.zone)
        events = [event.replace("Share", "1") for event in EVENTS]
        self.home = compiled(setup, calendar, [f"holdsAt({fluent}, T)" for fluent in HomeState._fields], events)
        self.judge, self.household = Judge(setup, calendar), Household(setup)
        self.checked: list[Suspect] = []  # those with checks at the present time
        self.suspects = {
            name: Suspect(name, habits.get(name, Habits()), setup, self.checked) for name in setup.sensors["sensor"]
        }
        self.healths = {name: Health(self.judge) for name in self.suspects}
        self.company, self.witnesses = Company(self.suspects), Witnesses(self.suspects, self._expect)
        self.limits = [setup.setting(name) for name in ("alarm_above", "suspect_above", "clear_below")]
        self.bursts: set[tuple[int, str]] = set()  # the rows that are part of one
        self.problems: dict[int, str] = {}
        self.occurring: set[Label] = set()
        self.out: dict[tuple[int, Label], float] = {}
        self._members: list[Any] = [
            self.household,
            self.company,
            self.witnesses,
            *self.suspects.values(),
            *self.healths.values(),
        ]
        self._labels = {name: (f"faulty({quote(name)})", f"alarm({quote(name)})") for name in self.suspects}
        self._names: dict[str, str | None] = {}
        self._told_away = merged(setup.told_away(self.clock)).tolist()

        self.time, self.start, self.due = UNSTARTED, -NEVER, NEVER  # `due` is when the home's state may next change
        self.agenda: list[tuple[int, int, str, int, int]] = []
        self.absences: list[tuple[int, str]] = []  # the events of those that an expert gave, latest first
        self.shown: dict[Label, float] = {}
        self.stated: dict[str, int] = {}  # whether each sensor last said on or off
        self.lost: dict[str, int] = {}  # since when each has been unavailable
        self.home_state: dict[str, bool] = {}
        self.dark_until = self.empty_until = -NEVER
        self.muted: dict[str, int] = {}  # until when each is, or last was, under suspicion
        self.unreliable: tuple[str, ...] = ()

    def name(self, sensor: str) -> str | None:
        """A sensor's name in the rules; None if they ignore it."""
        if sensor not in self._names:
            name = self.setup.current(sensor)
            self._names[sensor] = None if name in self.setup.ignored else name
            if self._names[sensor] and name not in self.suspects:
                logger.warning("warning: %r is not in the sensors table, so it is not checked.", name)
        return self._names[sensor]

    def advance(self, time: int, stamp: Any) -> None:
        now, agenda, noted = time * self.scale, self.agenda, self.company.noted
        while (soonest := min(self.due, agenda[0][0] if agenda else NEVER, noted[0][0] if noted else NEVER)) < now:
            if soonest == self.due:
                self._run_home(soonest, [])
            self._settle(soonest)
        events = self._begin(now) if self.time == UNSTARTED else []
        rows = self._read(now, time, stamp, events)
        if events or self.due == now:
            self._run_home(now, events)
        if rows:
            self.company.note(now, rows, self.muted, self.dark_until > now, self.empty_until > now)
        if soonest == now or self.checked or (agenda and agenda[0][0] == now):
            self._settle(now)
        self.time = time

    def _read(self, now: int, time: int, stamp: Any, events: list[str]) -> Rows:
        """What the rows of a stamp say. `events` gains what they are to home_state.pl."""
        rows, reachability = [], False
        for sensor, value, _ in self.board.wired(stamp):
            if (name := self._names.get(sensor) or self.name(sensor)) is None:
                continue
            says, was_lost = SAYS.get(value, READING), name in self.lost
            if self.bursts and says == ON and (time, name) in self.bursts:
                says = NOTHING_NEW
            elif says <= ON:
                before, self.stated[name] = self.stated.get(name), says
                says = NOTHING_NEW if says == before and (says == OFF or was_lost) else says
            rows.append((name, says))
            if was_lost != (says == UNAVAILABLE):
                reachability = True
                self._reach(now, name, was_lost)
            if says <= READING and (suspect := self.suspects.get(name)):
                suspect.changes(now, says == ON)
                if says == ON and suspect.keeps_firing(now):
                    heappush(self.agenda, (now + BREAK, _RESTS, name, 0, now))
                self._sign(now, name)
        events += self.household.events(now, rows, self.unreliable)
        if reachability:
            events.append(f"unreachable({len(self.lost) / max(len(self.suspects), 2)!r})")
        return rows

    def _begin(self, now: int) -> list[str]:
        self.start = now
        from_now = recording.Recording([], np.array([now]), np.zeros(1), np.zeros(1), self.clock, NEVER)
        for name, suspect in self.suspects.items():
            suspect.active = now
            self.healths[name].course = now, self.judge.blank
            for time in self.setup.replacements(name, from_now).tolist():
                heappush(self.agenda, (time, _REPLACED, name, 0, 0))
        spans = [(max(first, now), last) for first, last in self._told_away if last > now]
        self.absences = [pair for span in spans for pair in zip(span, ("leave", "return"), strict=True)][::-1]
        return ["begin"]

    def _reach(self, now: int, name: str, back: bool) -> None:
        if back:
            del self.lost[name]
        else:
            self.lost[name] = now
        if name in self.suspects:
            self.suspects[name].blind_until = now if back else NEVER
            if back:
                self._sign(now, name)
            else:
                heappush(self.agenda, (now + self.setup.time("unavailable_after"), _STILL_LOST, name, 0, now))

    def _sign(self, now: int, name: str) -> None:
        self.suspects[name].starts_afresh(now)
        if self.healths[name].fires(now):
            self._conclude(now, name)

    def _run_home(self, now: int, events: list[str]) -> None:
        while self.absences and self.absences[-1][0] == now:
            events.append(self.absences.pop()[1])
        run(self.home, now, tuple(map(certain, events)))
        self.due = min(self.home.next_stir(), self.absences[-1][0] if self.absences else NEVER)
        if changes := self.home.take():
            state = self.home_state
            state.update((label[0], chance >= 0.5) for _, label, chance in changes)
            self.dark_until = NEVER if state.get("dark") else min(self.dark_until, now)
            away = bool(state.get("away") or state.get("told_away"))
            self.empty_until = NEVER if away else min(self.empty_until, now)
            for fluent, label in HOME_LABELS.items():
                self._show(now, label, float(away if fluent == "away" else state.get(fluent, False)))

    def _expect(self, name: str, number: int, opens: int, closes: int) -> None:
        if opens >= self.start:
            heappush(self.agenda, (closes, _JUDGE, name, number, opens))

    def _settle(self, now: int) -> None:
        """Make and run the checks that fall due now."""
        agenda, company, blind, waiting = self.agenda, self.company, self.dark_until > now, None
        if company.noted and company.noted[0][0] == now:
            waiting = self.witnesses.hear(now - NEARBY, company.weigh(self.muted), company.doubted)
        while agenda and agenda[0][0] == now:
            _, kind, name, number, opens = heappop(agenda)
            suspect = self.suspects[name]
            if kind == _JUDGE:
                if number < len(suspect.habits.follows) or self.empty_until <= opens:
                    suspect.judge(number, opens, now, self.dark_until)
            elif kind == _RESTS:
                suspect.rests(opens)
            elif kind == _REPLACED:
                suspect.replaced = now
                suspect.starts_afresh(now)
                suspect.check(NEW, evidence.REPLACED)
            elif self.lost.get(name) == opens and not blind:
                suspect.check(LOST, evidence.UNAVAILABLE)
        if waiting:
            self._wait(now, waiting, blind)
        while self.checked:
            suspect = self.checked.pop()
            if checks := suspect.take_checks(now):
                self.healths[suspect.name].takes(now, checks)
                self._conclude(now, suspect.name)

    def _wait(self, now: int, waiting: list[Suspect], blind: bool) -> None:
        local = now + self.local_clock.offset(now)
        for suspect in waiting:
            suspect.waits(now, blind)
            for position, start in suspect.busy_stretches(local):
                edges = self.clock.from_local(np.array([start, start + suspect.habits.daily[position].length])).tolist()
                self._expect(suspect.name, len(suspect.habits.follows) + position, edges[0], max(edges[1], now + 1))

    def _conclude(self, now: int, name: str) -> None:
        health, (alarm_above, suspect_above, clear_below) = self.healths[name], self.limits
        faulty, alarm = self._labels[name]
        if self.gives_health:
            self._show(now, (faulty, "true"), health.faulty)
        was_muted = self.muted.get(name) == NEVER
        if was_muted or health.faulty >= suspect_above:
            self.muted[name] = NEVER if health.faulty >= min(suspect_above, clear_below) else now
            suspected = [other for other, until in self.muted.items() if until == NEVER]
            self.unreliable = tuple(other for other in suspected if self.healths[other].fault in MISLEADING)
        raised = (
            health.fault if health.faulty >= (min(alarm_above, clear_below) if health.alarm else alarm_above) else ""
        )
        if raised != health.alarm:
            for fault in filter(None, (health.alarm, raised)):
                self._show(now, (alarm, fault), float(fault == raised))
            health.alarm = raised

    def _show(self, now: int, label: Label, value: float) -> None:
        if differs(value, self.shown.get(label, 0.0)):
            self.shown[label] = self.out[-(-now // self.scale), label] = value

    def take(self) -> list[Change]:
        if not self.out:
            return []
        rows, self.out = self.out, {}
        return [(time, label, value) for (time, label), value in rows.items()]

    def snapshot(self) -> tuple[Any, ...]:
        members = [member.snapshot() for member in self._members]
        return self.time, super().snapshot(), members, self.home.snapshot(), tuple(self.board.members.items())

    def restore(self, snapshot: tuple[Any, ...]) -> None:
        _, own, members, home, board = snapshot
        super().restore(own)
        for member, saved in zip(self._members, members, strict=True):
            member.restore(saved)
        while self.checked:
            self.checked.pop().checks = []
        self.home.restore(home)
        self.board.members, self.out = dict(board), {}

    def tables(self) -> tuple[Any, ...]:
        return self.home.tables(), self.judge.stepper.tables(), sorted(self.bursts)

    def adopt(self, tables: tuple[Any, ...]) -> None:
        self.home.adopt(tables[0])
        self.judge.stepper.adopt(tables[1])
        self.bursts = set(tables[2])

    def fingerprint(self) -> str:
        layout = [(each.VALUES, each.LISTS, each.DICTS) for each in (self, *self._members)]
        return hashlib.sha256(
            f"{self.home.fingerprint()}{self.judge.stepper.fingerprint()}{layout}".encode()
        ).hexdigest()
