"""What every monitor does with a row: refuse it, set it aside as late, or journal it and answer."""

import hashlib
import logging
import os
import time as machine
from collections import Counter
from collections.abc import Iterator
from copy import copy
from datetime import timedelta
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Self

from ec.compiler.timeline import DAY
from ec.errors import InputError
from ec.live.answers import TIMELESS
from ec.live.clock import Clock, Time, seconds_in
from ec.live.journal import Entry, Journal, Spool
from ec.live.rows import Change, Label, Reading, Stamp
from ec.live.sensors import Deliveries, reading
from ec.live.state import State
from ec.live.stepper import UNSTARTED
from ec.live.window import History, Model, Window
from ec.readers import zone_named
from ec.readers.sensors import Wiring
from ec.readers.values import UNAVAILABLE

logger = logging.getLogger(__name__)

LATENESS = "5 min"
STRAY_DAYS = 30  # a stamp this far ahead of both the stream and the machine is a mistake, and would make all else late
CHECKPOINT_SECONDS, CHECKPOINT_EVENTS = 60, 10_000


class Answer(NamedTuple):
    """It replaces any earlier answer for the same time, fluent and value."""

    time: Time | None
    fluent: str
    value: str
    probability: float


class Entity(NamedTuple):
    """Something to show on a dashboard. With a `device_class` it is a binary sensor, whose state is ON or OFF."""

    name: str
    state: str | None  # None if it is not known
    attributes: dict[str, Any]
    device_class: str = ""


class Unrunnable(InputError):
    """The knowledge cannot be run, whatever the event."""


class Intake:
    """`add` and `add_reading` take rows in, and `flush` answers for them; the `push` methods do both."""

    sensors: list[str]
    window_kind: type[Window] = Window

    def __init__(
        self, identity: object, wiring: Wiring, tz: str | None, lateness: float | str | timedelta, state: Any
    ) -> None:
        self.wiring, self.tz, self.lateness = wiring, tz and str(zone_named(tz)), seconds_in(lateness)
        self.counts: Counter[str] = Counter()  # of the rows that were taken, repeated, late and refused
        self.values: dict[str, str | float] = {}  # the last from each sensor
        self.states: dict[str, str | float] = {}  # the same, but for `unavailable`
        self.window: Window | None = None
        self.journal: Journal | None = None
        self.state = None if state is None else State(Path(os.fspath(state)))
        wires = [sorted(part.items() if isinstance(part, dict) else part) for part in vars(wiring).values()]
        self._identity = repr((identity, wires, self.lateness, version("eventcalc")))
        self._pending: list[Entry] = []
        self._measuring = set(wiring.analog)
        self._deliveries, self._spool = Deliveries(), Spool()
        self._reported = UNSTARTED
        self._next_checkpoint, self._unsaved, self._last_changes = 0.0, 0, list[Change]()
        try:
            # The answers that may not have got out before the last stop, or that changed knowledge has revised.
            self.recovered = list(self._resume(self.state)) if self.state else []
        except BaseException:
            self.close()
            raise

    # What a kind of monitor supplies

    def _first_model(self) -> tuple[list[Stamp], Model]:
        raise NotImplementedError

    def _model(self, examples: list[Stamp]) -> Model:
        raise NotImplementedError

    def _history(self) -> History:
        return self.journal or self._spool

    def _last_answers(self, window: Window) -> list[Change]:
        """The answers that the end of the stream brings."""
        return []

    # Taking rows in

    def push_reading(self, time: Any, sensor: str, value: object) -> list[Answer]:
        """Take a row of a sensor log, and give the answers that are new or revised. A float is always an amount."""
        self.add_reading(time, sensor, value)
        return self.flush()

    def add_reading(
        self, time: Any, sensor: str, value: object, receipt: str = "", decimal_comma: bool = False
    ) -> None:
        self._add(time, self.read(sensor, value, decimal_comma), receipt, True)

    def read(self, sensor: str, value: object, decimal_comma: bool = False) -> Reading:
        measures = sensor in self._measuring or isinstance(value, float)
        row = reading(sensor, str(value), measures, decimal_comma)
        if type(row[1]) is float:
            self._measuring.add(sensor)
        return row

    def get_ready(self, time: Any, readings: bool = True) -> None:
        """Compile now, for times like this one, rather than when the first row comes."""
        if self.window is None:
            self._begin(Clock.like(time, self.tz), readings)

    def logged_names(self) -> set[str]:
        """The names under which the sensors of the table may report."""
        groups = set(self.wiring.groups.values())
        return {*(name for name in self.sensors if name not in groups), *self.wiring.groups, *self.wiring.successors}

    def _add(self, time: Any, row: Any, receipt: str, is_reading: bool) -> None:
        window = self.window or self._begin(Clock.like(time, self.tz), is_reading)
        if is_reading is not self.readings:
            raise InputError("a monitor takes either events or the rows of a sensor log, and this one has the other")
        if self.state and not self._pending and self._checkpoint_is_due():
            self.checkpoint()
        if self.clock.knows_only_offset and window.times and (clock := self.clock.with_zone_for(time)):
            self._change_zone(window, clock)
        number = self.clock.number(time)
        if number < window.latest - window.allowance:
            self._set_aside(number, row, receipt, window.latest)
            return
        if number - window.latest > STRAY_DAYS * DAY and self._is_stray(number, window.latest):
            raise InputError(f"{time} is more than {STRAY_DAYS} days in the future")
        stamp = window.at(number)
        if self._deliveries.is_replay(number, row, stamp) if is_reading else row in stamp:
            self.counts["repeated"] += 1
        else:
            window.add(number, row)
            self._pending.append((number, row, receipt))

    def _change_zone(self, window: Window, clock: Clock) -> None:
        logger.info("The clocks have changed, as they do in %s. --tz names the home's zone.", clock.zone)
        clock.step_back, self.clock = window.allowance, clock
        if self.state and self.journal:
            self.state.settle(clock, self.readings, window.allowance)
            self.journal.clock = copy(clock)
        window.change_model(self._model(window.examples))

    def _is_stray(self, number: int, latest: int) -> bool:
        soon = machine.time() * 1_000_000 + STRAY_DAYS * DAY
        return self.clock.calendar.wall_clock and UNSTARTED < latest < soon < number

    def _set_aside(self, time: int, row: Any, receipt: str, latest: int) -> None:
        if self.state and (self.state.journal.has(time, row) or not self.state.record_late(time, row, receipt)):
            self.counts["repeated"] += 1
            return
        self.counts["late"] += 1
        logger.warning(
            "warning: too late to be used: %s. The stream is at %s, and --lateness allows %g seconds.",
            self._described(time, row),
            self.clock.written(latest),
            self.lateness,
        )

    def _described(self, time: int, row: Any) -> str:
        cells = row if self.readings or row[1:] != (1.0, 0, None, None) else row[:1]
        return ",".join([self.clock.text(time), *("" if cell is None else str(cell) for cell in cells)]).rstrip(",")

    def refuse(self, text: str, problem: InputError) -> None:
        """Report and count a row or message that cannot be used."""
        self.counts["refused"] += 1
        logger.warning("%s", str(problem).replace("error: ", "warning: skipped: ", 1))
        if self.state:
            self.state.record_refused(text, "skipped: " + " ".join(problem.message.split()))

    def _begin(self, clock: Clock, readings: bool, examples: list[Stamp] | None = None) -> Window:
        self.clock, self.readings = clock, readings
        try:
            examples, model = self._first_model() if examples is None else (examples, self._model(examples))
        except InputError as error:
            raise Unrunnable(error.message, error.place, error.hint) from None
        allowance = clock.step_back = clock.length(self.lateness)
        if self.state and not self.journal:
            self.journal = self.state.open_journal(clock, readings, allowance)
        self.window = self.window_kind(self._model, examples, model, self._history(), allowance)
        if self.journal and self.journal.size == self.journal.start:
            self.checkpoint()
        return self.window

    # Answering

    def flush(self, alone: bool = True) -> list[Answer]:
        """Run the rows that were added, and journal them. They are acknowledged when this returns.

        If the rules cannot be run on them, none is taken; unless not `alone`, when just the culprits are refused.
        """
        window, pending = self.window, self._pending
        if not pending or window is None:
            return []
        self._pending = []
        try:
            window.run()
            if self.journal:
                self.journal.write(pending)
        except BaseException as error:
            self._deliveries = Deliveries()
            window.undo()
            if alone or not isinstance(error, InputError):
                raise
            return self._one_by_one(window, pending, error)
        self.counts["taken"] += len(pending)
        self._unsaved += len(pending)
        self._taken(pending)
        changes = window.publish()
        if window.model.problems:
            self._report_problems(window, window.horizon - window.allowance)
        self._last_changes = changes
        return self._answers(changes) if changes else []

    def _taken(self, entries: list[Entry]) -> None:
        if self.readings:
            for entry in entries:
                sensor, value = entry[1]
                self.values[sensor] = value
                if value != UNAVAILABLE:
                    self.states[sensor] = value

    def _one_by_one(self, window: Window, entries: list[Entry], error: InputError) -> list[Answer]:
        if len(entries) == 1:
            text = self._described(*entries[0][:2])
            self.refuse(text, InputError(f"{text}: {error.message}", error.place, error.hint))
            return []
        answers = []
        for half in (entries[: len(entries) // 2], entries[len(entries) // 2 :]):
            for time, row, _ in half:
                window.add(time, row)
            self._pending = half
            answers += self.flush(alone=False)
        return answers

    def advance(self, time: Any) -> list[Answer]:
        """Let time pass with no event. What that brings is revised, if events for that stretch come after all."""
        return self.pass_to(self.clock.number(time)) if self.window else []

    def pass_to(self, time: int) -> list[Answer]:
        answers, window = self.flush(), self.window
        if window is None or time <= window.horizon:
            return answers
        return answers + self._answers(self._pass(window, time))

    def _pass(self, window: Window, time: int) -> list[Change]:
        window.horizon = max(time, window.horizon)
        try:
            window.run()
        except BaseException:
            window.undo()
            raise
        changes = window.publish()
        self._report_problems(window, window.horizon - window.allowance)
        if changes:  # the journal does not show how far time had passed
            self.checkpoint(self._last_changes + changes)
            self._last_changes = []
        return changes

    def _report_problems(self, window: Window, before: int) -> None:
        """Recent ones are held back, since a late row may yet set them right."""
        problems = window.model.problems
        for time in sorted(time for time in problems if time < before):
            text = problems.pop(time)
            if time > self._reported:
                self._reported = time
                self.counts["impossible"] += 1
                when = self.clock.written(time)
                logger.warning("warning: impossible evidence at time %s, so that step is left out: %s", when, text)

    def _answers(self, changes: list[Change]) -> list[Answer]:
        answers, last, written = [], TIMELESS, None
        for time, (fluent, value), probability in changes:
            if time != last:
                last, written = time, None if time == TIMELESS else self.clock.written(time)
            answers.append(Answer(written, fluent, value, 0.0 if probability < 0 else min(probability, 1.0)))
        return answers

    def current(self) -> dict[Label, float]:
        """The probability of each fluent value as of the latest answers."""
        if self.window is None:
            return {}
        recent = {label: value for _, label, value in self.window.published if label not in self.window.model.occurring}
        return self.window.model.shown | recent

    def entities(self) -> list[Entity]:
        return [Entity("=".join(label), f"{value:.6f}", {}) for label, value in sorted(self.current().items())]

    def finish(self) -> list[Answer]:
        """End the stream. The answers so far are then those of `ec.run` in `filter` mode."""
        answers = self.flush()
        if window := self.window:
            answers += self._answers(self._last_answers(window))
            self._report_problems(window, TIMELESS)
        return answers

    def close(self) -> None:
        """Let go of the files. It is as safe to leave this out as to be killed."""
        if self.state:
            self.state.close()
        self._spool.close()
        self.state = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Stopping and starting again

    def _checkpoint_is_due(self) -> bool:
        return self._unsaved >= CHECKPOINT_EVENTS or (self._unsaved > 0 and machine.monotonic() > self._next_checkpoint)

    def checkpoint(self, unsent: list[Change] | None = None) -> None:
        """`unsent` answers may not get out before a kill, so they are given again at the next start."""
        if self.state and self.window and self.journal:
            ours = {"identity": self._digest(), "offset": self.journal.size, "unsent": unsent or ()}
            self.state.save(self.window.checkpoint() | ours | self._remembered())
            self._next_checkpoint, self._unsaved = machine.monotonic() + CHECKPOINT_SECONDS, 0

    def _digest(self) -> str:
        return hashlib.sha256(f"{self._identity}{self.clock.calendar}".encode(errors="replace")).hexdigest()

    def _remembered(self) -> dict[str, Any]:
        return {
            "values": [*self.values.items()],
            "states": [*self.states.items()],
            "measuring": sorted(self._measuring),
        }

    def _recall(self, checkpoint: dict[str, Any]) -> None:
        self.values, self.states = dict(checkpoint["values"]), dict(checkpoint["states"])
        self._measuring.update(checkpoint["measuring"])

    def _resume(self, state: State) -> Iterator[Answer]:
        if (clock := state.clock(self.tz)) is None:
            return
        checkpoint, readings = state.load(), state.settings["readings"]
        self.clock = clock
        self.journal = journal = state.open_journal(clock, readings, clock.length(self.lateness))
        reason = "There is no checkpoint"
        if checkpoint and journal.start < checkpoint["offset"] <= journal.size:
            reason = "The knowledge or the settings have changed"
            if checkpoint["identity"] == self._digest():
                window = self._begin(clock, readings, list(checkpoint["examples"]))
                if window.model.fingerprint() == checkpoint["step"]:
                    yield from self._catch_up(window, journal, checkpoint)
                    return
        window = self._begin(clock, readings)
        if checkpoint and checkpoint["offset"] == journal.start:
            yield from self._replay(window, journal.entries(), 1)
        elif journal.size > journal.start:
            logger.info("%s, so the state is rebuilt from the journal.", reason)
            yield from self._replay(window, ((time, row, "") for time, row in journal.in_order()), 5000)

    def _catch_up(self, window: Window, journal: Journal, checkpoint: dict[str, Any]) -> Iterator[Answer]:
        window.resume(checkpoint)
        self.clock.last = window.latest
        self._recall(checkpoint)
        self._reported = window.horizon - window.allowance - 1
        yield from self._answers(list(checkpoint["unsent"]))
        # One at a time, so that any answer given since the checkpoint is given again, and then revised again.
        yield from self._replay(window, journal.entries(checkpoint["offset"]), 1)

    def _replay(self, window: Window, entries: Iterator[Entry], at_once: int) -> Iterator[Answer]:
        while some := list(islice(entries, at_once)):
            for time, row, _ in some:
                window.add(time, row)
                if self.readings and type(row[1]) is float:
                    self._measuring.add(row[0])
            window.run()
            self._taken(some)
            self._unsaved, self.clock.last = self._unsaved + len(some), window.latest
            yield from self._answers(window.publish())
