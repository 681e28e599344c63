"""The push API for any knowledge."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import timedelta
from math import inf
from typing import Any

import pandas as pd

from ec import readers
from ec.compiler.statements import TRIGGER, Statements, sort_statements
from ec.errors import InputError
from ec.live.clock import Clock
from ec.live.intake import LATENESS, Answer, Intake
from ec.live.rows import SUBSTEPS, Change, Stamp, certain, is_input, shape_of
from ec.live.sensors import SensorStepper, usual_events
from ec.live.stepper import UNSTARTED, Stepper
from ec.live.window import Window
from ec.problem import with_queries
from ec.prolog.circuit import FALSE
from ec.prolog.index import Index
from ec.prolog.solver import deep_recursion
from ec.prolog.unification import columns_in, could_match
from ec.readers.sensors import Wiring, read_wiring
from ec.runtime.rows import names
from ec.syntax.clauses import FLUENT_EVENTS
from ec.syntax.program import Knowledge, Program, as_program, parse
from ec.syntax.terms import Term, Var, indicator, is_ground, matches, show

_NOT_FROM_OUTSIDE = {*(name for name, _ in FLUENT_EVENTS), "clock", "every", TRIGGER}
_FORESIGHT = 3  # a rule's second event is looked for only once its first may happen


def identity_of(program: Program) -> list[str]:
    return [clause.source.text[clause.start : clause.end] for clause in program.clauses]


class Monitor(Intake):
    """Runs knowledge on events as they come. Its answers are those of `ec.run` in `filter` mode.

    An event up to `lateness` behind the latest is put in its place. With `state`, a folder, events are journalled
    before they are answered, and a new monitor goes on from there.
    """

    def __init__(
        self,
        knowledge: Knowledge,
        *,
        queries: str | Sequence[str] = (),
        home: readers.Source | None = None,
        tz: str | None = None,
        lateness: float | str | timedelta = LATENESS,
        state: str | os.PathLike[str] | None = None,
    ) -> None:
        self.sensors = [] if home is None else list(readers.read_sensors(home)["sensor"])
        with deep_recursion():
            program = as_program(knowledge)
            if home is not None:
                program += parse(readers.sensor_facts(home), "<sensors>")
            program = with_queries(program, [queries] if isinstance(queries, str) else list(queries))
            self.statements = sort_statements(program.clauses)
        super().__init__(identity_of(program), Wiring() if home is None else read_wiring(home), tz, lateness, state)

    def push(self, time: Any, event: str, probability: float = 1.0, **columns: Any) -> list[Answer]:
        """Take an event, and give the answers that are new or revised. `columns` are the others of `add`."""
        self.add(time, event, probability, **columns)
        return self.flush()

    def add(
        self,
        time: Any,
        event: str,
        probability: float = 1.0,
        *,
        substep: int = 0,
        evidence: bool | None = None,
        likelihood: float | None = None,
    ) -> None:
        shape_of(event := event.strip())
        if not 0 <= probability <= 1:
            raise InputError(f"{probability} is not a probability, which lies between 0 and 1")
        if not 0 <= substep < SUBSTEPS or substep % 1:
            raise InputError(f"{substep} is not a substep, which is a whole number below {SUBSTEPS:,}")
        if likelihood is not None and not 0 <= (likelihood := float(likelihood)) < inf:
            raise InputError(f"{likelihood} is not a likelihood, which is a number from 0 up")
        observed = None if evidence is None else bool(evidence)
        self._add(time, (event, float(probability), int(substep), observed, likelihood), "", False)

    def finish(self) -> list[Answer]:
        if self.window is None and self.state is None:  # the knowledge may have events of its own
            stated = [row.time for row in self.statements.rows] + [query.time for query in self.statements.queries]
            first = next((time for time in stated if time is not None and type(time) is not Var), 0)
            self._begin(Clock.like(first, self.tz), False)
        return super().finish()

    def _model(self, examples: list[Stamp]) -> Stepper:
        if self.readings:
            return SensorStepper(self.statements, self.clock.calendar, examples, self.wiring)
        return Stepper(self.statements, self.clock.calendar, examples)

    def _first_model(self) -> tuple[list[Stamp], Stepper]:
        """Compiled for the events that the rules and the sensors table name, so that a rare one finds it ready."""
        examples, model = list[Stamp](), self._model([])
        with suppress(InputError):  # it is raised again if such an event does come
            for _ in range(_FORESIGHT):
                named = usual_events(self.sensors) + foreseen(model, self.statements)
                if not (more := [stamp for stamp in dict.fromkeys(named) if stamp not in examples]):
                    break
                wider = self._model(examples + more)
                # A fluent that is also defined by an event has rows of another kind, once that event may happen.
                lasting = {names(each.goal) for each in model.plan.step.answers if each.lasting and each.now != FALSE}
                if lasting & wider.occurring:
                    break
                examples, model = examples + more, wider
        return examples, model

    def _last_answers(self, window: Window) -> list[Change]:
        """On integer time the run goes one tick past the last event; and then on, to any time that a query names."""
        stepper: Any = window.model
        ticks = not self.clock.calendar.wall_clock
        ends = [time + (ticks and any(map(is_input, rows))) for time, rows in stepper.stated.items()]
        if window.latest != UNSTARTED:
            ends.append(window.latest + (ticks and (self.readings or any(map(is_input, window.at(window.latest))))))
        changes = self._pass(window, max(ends, default=min(stepper.answers.asked, default=0) * (not ticks)))
        if (last := max(stepper.answers.asked, default=UNSTARTED)) > window.horizon:
            before = stepper.snapshot()
            stepper.advance(last, ())
            changes += sorted(row for row in stepper.take() if row[1] in stepper.answers.asked.get(row[0], ()))
            stepper.restore(before)
        return changes


def foreseen(stepper: Stepper, statements: Statements) -> list[Stamp]:
    """The events that the rules look for by name, and do not derive themselves."""
    heads = Index((head, None) for rule in statements.rules for head in rule.heads if matches(head, "happensAt", 2))

    def is_outside(goal: Term) -> bool:
        named = matches(goal, "happensAt", 2) and is_ground(goal) and not columns_in(goal[1])
        if not named or indicator(goal[1])[0] in _NOT_FROM_OUTSIDE or matches(goal[1], "=", 2):
            return False
        return not any(could_match(head, goal) for head, _ in heads.candidates(goal))

    return [(certain(show(goal[1])),) for goal in stepper.sources.asked if is_outside(goal)]


def answer_table(answers: Iterable[Answer]) -> pd.DataFrame:
    """Answers as `ec.run` gives them: in order, and of those for one time, fluent and value only the last."""
    table = pd.DataFrame(list(answers), columns=Answer._fields).astype({"probability": float})
    table = table.drop_duplicates(["time", "fluent", "value"], keep="last")
    return table.sort_values(["time", "fluent", "value"], na_position="first", ignore_index=True)
