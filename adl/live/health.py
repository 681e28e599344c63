"""sensor_health.pl, compiled once and run on each sensor's checks as they fall due."""

from collections.abc import Sequence
from typing import Any

from adl.live.memory import Remembering
from adl.live.suspect import LOST, Check
from ec.compiler.statements import sort_statements
from ec.compiler.timeline import Calendar
from ec.errors import InputError
from ec.live.rows import Stamp, certain, shape_of
from ec.live.stepper import Stepper
from ec.live.symbolic import FURTHER
from ec.problem import with_queries
from ec.prolog.solver import deep_recursion
from fault.sensors.evidence import FIRED, WHAT
from fault.sensors.recording import HOUR, NEVER
from fault.sensors.scene import NEARBY
from fault.sensors.setup import Setup

FAULTY = ("faulty", "true")


def compiled(setup: Setup, calendar: Calendar, queries: list[str], events: Sequence[str]) -> Stepper:
    """One stage, for all the events that it will ever be given."""
    with deep_recursion():
        statements = sort_statements(with_queries(setup.program, queries).clauses)
    return Stepper(statements, calendar, [*((certain(event),) for event in events), *[FURTHER] * 4])


def run(stepper: Stepper, time: int, stamp: Stamp) -> None:
    stepper.advance(time, stamp)
    if stepper.missing:
        stepper.forget_missing()
        raise InputError("a fluent of the fault knowledge keeps taking new values", hint="bound it in its rule")


class Judge:
    """A course is the state of one sensor's program: the time of its last check, and the stepper's snapshot."""

    def __init__(self, setup: Setup, calendar: Calendar) -> None:
        events = [f"check({word},1,1)" for word in WHAT]
        self.stepper = compiled(setup, calendar, ["holdsAt(faulty, T)", "holdsAt(health=Health, T)"], events)
        self.shapes = [shape_of(event)[0] for event in events]
        self.blank = self.stepper.snapshot()

    def after(self, course: tuple[int, Any], checks: Sequence[tuple[int, int, float]]) -> tuple[int, Any]:
        """The course after some checks, each a time, what it found and a probability."""
        stepper, (last, state) = self.stepper, course
        stepper.restore(state)
        for time, what, chance in checks:
            hours, last = max(time - last, NEARBY) / HOUR, time
            run(stepper, max(time, stepper.time + 1), (certain((self.shapes[what], (hours, chance))),))
        return last, stepper.snapshot()

    def verdict(self) -> tuple[float, str]:
        """For the course just run: the probability of any fault, and the likeliest."""
        shown = self.stepper.shown
        faults = [(chance, value) for (fluent, value), chance in shown.items() if fluent == "health" and value != "ok"]
        return shown.get(FAULTY, 0.0), max(faults, default=(0, "silent"))[1]


class Health(Remembering):
    """Of a sensor's firings, only those just before and just after some evidence against it are checks.

    Which was the one just before is known only afterwards, so the course is kept as it was at the last firing.
    """

    VALUES = ("course", "accused", "fired", "before", "since", "faulty", "fault", "alarm")

    def __init__(self, judge: Judge) -> None:
        self.judge = judge
        self.course = self.before = (-NEVER, judge.blank)
        self.accused = False
        self.fired: int | None = None  # the last firing, if it has not been a check
        self.since: tuple[tuple[int, int, float], ...] = ()  # the checks after it
        self.faulty, self.fault, self.alarm = 0.0, "", ""

    def fires(self, time: int) -> bool:
        """Says whether that was a check."""
        if not self.accused:
            self.fired, self.before, self.since = time, self.course, ()
            return False
        self.accused = False
        self._run(self.course, [(time, FIRED, 0.0)])
        return True

    def takes(self, time: int, checks: list[Check]) -> None:
        timed = tuple([(time, what, chance) for _, what, chance in checks])
        self.accused |= checks[0][0] <= LOST
        if self.fired is None:
            self._run(self.course, timed)
        elif self.accused:
            self._run(self.before, [(self.fired, FIRED, 0.0), *self.since, *timed])
            self.fired = None
        else:
            self.since += timed
            self._run(self.course, timed)

    def _run(self, course: tuple[int, Any], checks: Sequence[tuple[int, int, float]]) -> None:
        self.course = self.judge.after(course, checks)
        self.faulty, self.fault = self.judge.verdict()
