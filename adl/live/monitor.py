"""The push API for a home."""

import logging
import os
import time as machine
from collections import deque
from collections.abc import Sequence
from datetime import timedelta
from operator import itemgetter
from pathlib import Path
from typing import Any

from adl.live.bursts import BurstWindow
from adl.live.scores import Score, Scorer, as_change, day_of, midnight
from adl.live.stages import HOME_LABELS, Stages
from ec.errors import InputError, Place
from ec.live.intake import LATENESS, Intake
from ec.live.monitor import identity_of
from ec.live.rows import UNSTARTED, Answer, Change, Entity, Entry
from ec.live.sensors import SensorLog
from ec.readers import Source, read_sensors
from ec.readers.sensors import Wiring, read_wiring
from ec.readers.zones import GIVE_TZ
from fault.sensors import Rules
from fault.sensors.recording import DAY, NEVER
from fault.sensors.setup import Setup

logger = logging.getLogger(__name__)

SCORING_PAUSE = 60.0  # seconds before days are scored again, while readings for them keep coming
MOST_DAYS_AT_ONCE = 60  # that are left unscored while readings come faster than they are run


class HomeMonitor(Intake):
    """A home's alarms as `ec faults check` raises and clears them, and its Barthel scores after each midnight.

    With `health`, there is also an answer for each change in a sensor's probability of a fault. `scores` holds the
    rows of the last day that was scored. The other arguments are those of `ec.Monitor`.
    """

    def __init__(
        self,
        rules: Rules | str | os.PathLike[str],
        home: Source | None = None,
        *,
        knowledge: Sequence[str | Path] = (),
        scores: bool = True,
        health: bool = False,
        tz: str | None = None,
        lateness: float | str | timedelta = LATENESS,
        state: str | os.PathLike[str] | None = None,
    ) -> None:
        rules = Rules.of(rules)
        table = rules.sensors if home is None else read_sensors(home)
        self.setup, self.sensors, self._gives_health = Setup(table, rules.own, knowledge), list(table["sensor"]), health
        learned, place = rules.learned(self.setup.current), Place(str(rules.path)) if rules.path else None
        if learned.baseline:
            raise InputError(
                "rules of the paper's method cannot be run live", place, "learn them with the default method"
            )
        known, present = (
            {sensor[0] for sensor in learned.sensors} | set(learned.habits),
            set(self.setup.sensors["sensor"]),
        )
        if not present or (known and not known & present):
            raise InputError("these rules name none of the table's sensors", place, "are they from another home?")
        self.setup.warn_of_strangers(known | set(self.sensors))
        self.habits = {name: habits for name, habits in learned.habits.items() if name in present and habits.rules}
        if unchecked := sorted(present - self.habits.keys()):
            logger.info("With no rules, these are checked only for being unavailable: %s.", ", ".join(unchecked))
        self.scorer = Scorer(table, rules, knowledge) if scores else None
        self.scores: list[Score] = []
        self._recent: deque[Entry] = deque()  # the readings that scores may need, if there is no journal
        self._day: int | None = None  # the first that has not been scored
        self._day_starts = self._day_ends = NEVER
        self._given: list[Change] = []  # the scores of the days that a reading may yet be added to
        self._scored_at = -SCORING_PAUSE
        identity = rules.text, identity_of(self.setup.program), health, scores
        log = SensorLog(self.sensors, Wiring() if home is None else read_wiring(home))
        log.names |= present
        super().__init__(identity, log, tz, lateness, state)

    def _new_window(self, allowance: int, checkpoint: object) -> BurstWindow:
        if not self.clock.calendar.zone_known:
            raise InputError("the times are in UTC, and days and nights depend on the home's zone", hint=GIVE_TZ)
        if not self.readings:
            raise InputError("this is the state of a stream of events, not of a sensor log", hint="use a new folder")
        if self.scorer and not self.clock.calendar.wall_clock:
            logger.info("The times are whole numbers, so there are no days to score.")
            self.scorer = None
        return BurstWindow(self._model(), allowance)

    def _model(self) -> Stages:
        return Stages(self.setup, self.habits, self.log.wiring, self.clock, self._gives_health)

    def _taken(self, entries: list[Entry]) -> None:
        super()._taken(entries)
        if self.scorer and self.clock.calendar.wall_clock:
            if not self.journal:
                self._recent += entries
            if (earliest := min(map(itemgetter(0), entries))) < self._day_starts:
                self._next_day(day_of(earliest, self.clock))  # if it was scored in a silence, it is scored again

    def _next_day(self, day: int) -> None:
        self._day, self._day_starts, self._day_ends = day, midnight(day, self.clock), midnight(day + 1, self.clock)

    def flush(self, alone: bool = True) -> list[Answer]:
        answers = super().flush(alone)
        if self.window and self.window.horizon >= self._day_ends + (0 if alone else MOST_DAYS_AT_ONCE * DAY):
            again = any(time >= self._day_starts for time, *_ in self._given)
            if not again or machine.monotonic() - self._scored_at > SCORING_PAUSE:
                answers += self._score(self.window.horizon - self.window.allowance)
        return answers

    def pass_to(self, time: int) -> list[Answer]:
        return super().pass_to(time) + self.flush()

    def finish(self) -> list[Answer]:
        return super().finish() + (self._score(self.window.horizon) if self.window else [])

    def _score(self, until: int) -> list[Answer]:
        """Score the days that ended by then."""
        if until < self._day_ends or self._day is None or not self.scorer or not self.window:
            return []
        days = range(self._day, day_of(until, self.clock))
        start = midnight(days.start - self.scorer.days_needed, self.clock)
        oldest = midnight(day_of(self.window.latest - self.window.allowance, self.clock), self.clock)
        while self._recent and self._recent[0][0] < min(start, oldest - self.scorer.days_needed * DAY):
            self._recent.popleft()
        entries = self.journal.since(start) if self.journal else self._recent
        scores = self.scorer.scores((entry[:2] for entry in entries), days, self.clock)
        self.scores = scores[-len(self.scorer.items) :]
        self._next_day(days.stop)
        changes = [as_change(score, self.clock) for score in scores]
        kept = [each for each in self._given if each[0] < changes[0][0]]
        new = {change[:2] for change in changes}
        withdrawn = [(time, label, 0.0) for time, label, _ in self._given[len(kept) :] if (time, label) not in new]
        self._given = [each for each in kept + changes if each[0] >= oldest]
        self._scored_at, changes = machine.monotonic(), sorted(withdrawn + changes, key=itemgetter(0))
        self._last_changes = self._last_changes + changes
        return self._answers(changes)

    def entities(self) -> list[Entity]:
        """A sensor with no rules is not said to be healthy."""
        stages: Any = self.window.model if self.window and self.window.latest != UNSTARTED else None
        found = []
        for fluent, label in HOME_LABELS.items():
            state = stages and ("ON" if stages.shown.get(label) else "OFF")
            if fluent == "away":
                found.append(Entity("away", state and state.lower(), {}))
            else:
                found.append(Entity(f"{fluent} alarm", state, {}, "safety" if fluent == "welfare" else "problem"))
        for name in self.setup.sensors["sensor"]:
            health = stages and stages.healths[name]
            known = health and (health.alarm or (name in self.habits and name not in stages.lost))
            attributes = {"fault": health.alarm or None, "probability": round(health.faulty, 2)} if known else {}
            found.append(
                Entity(f"{name} fault", ("ON" if health.alarm else "OFF") if known else None, attributes, "problem")
            )
        return found + (self.scorer.entities(self.scores) if self.scorer else [])

    def _remembered(self) -> dict[str, Any]:
        return super()._remembered() | {"day": self._day, "scores": self.scores, "given": self._given}

    def _recall(self, checkpoint: dict[str, Any]) -> None:
        super()._recall(checkpoint)
        self.scores, self._given = list(checkpoint["scores"]), list(checkpoint["given"])
        if checkpoint["day"] is not None:
            self._next_day(checkpoint["day"])
