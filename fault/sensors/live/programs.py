"""home_state.pl and sensor_health.pl, each compiled once and run a stamp at a time."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ec.compiler.statements import sort_statements
from ec.compiler.timeline import Calendar
from ec.errors import InputError
from ec.live.rows import Stamp, certain, shape_of
from ec.live.step.stepper import Stepper
from ec.live.step.symbolic import FURTHER
from ec.problem import with_queries
from ec.prolog.solver import deep_recursion
from fault.sensors.evidence.records import FIRED, WHAT
from fault.sensors.health import LEAST_HOURS
from fault.sensors.setup import Setup
from fault.sensors.times import HOUR, NEVER

Check = tuple[int, int, float]  # its time, what it found, and a probability
Course = tuple[int, Any]  # the time of a sensor's last check, and its program's state then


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


class Health(NamedTuple):
    """What one sensor's checks have come to.

    A sign becomes a FIRED check only if evidence against the sensor follows it. While one is `untold`, the course
    `before` it and the checks `since` are kept, so that it can still be put in its place.
    """

    course: Course
    faulty: float = 0.0  # the probability of any fault
    fault: str = ""  # the likeliest
    untold: int = NEVER
    before: Course | None = None
    since: tuple[Check, ...] = ()


class Judge:
    """sensor_health.pl, for one sensor after another."""

    def __init__(self, setup: Setup, calendar: Calendar) -> None:
        events = [f"check({word},1,1)" for word in WHAT]
        self.stepper = compiled(setup, calendar, ["holdsAt(faulty, T)", "holdsAt(health=Health, T)"], events)
        self._shapes = [shape_of(event)[0] for event in events]
        self._blank = self.stepper.snapshot()

    def untried(self, start: int) -> Health:
        return Health((start, self._blank))

    def after(self, health: Health, check: Check, untold: int) -> Health:
        if untold == NEVER:
            return Health(self._run(health.course, [check]), *self._verdict())
        before, since = (health.before, health.since) if untold == health.untold else (None, ())
        before = before or health.course
        if check[1] == FIRED:  # it comes with the evidence that follows, and the verdict waits for that
            return Health(self._run(before, [check, *since]), health.faulty, health.fault)
        return Health(self._run(health.course, [check]), *self._verdict(), untold, before, (*since, check))

    def _run(self, course: Course, checks: Sequence[Check]) -> Course:
        stepper, (last, state) = self.stepper, course
        stepper.restore(state)
        for time, what, chance in checks:
            hours, last = max((time - last) / HOUR, LEAST_HOURS), time
            run(stepper, max(time, stepper.time + 1), (certain((self._shapes[what], (hours, chance))),))
        return last, stepper.snapshot()

    def _verdict(self) -> tuple[float, str]:
        shown = self.stepper.shown
        faults = [(chance, value) for (fluent, value), chance in shown.items() if fluent == "health" and value != "ok"]
        return shown.get(("faulty", "true"), 0.0), max(faults, default=(0, "silent"))[1]
