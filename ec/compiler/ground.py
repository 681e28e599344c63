"""Grounding one step: the queries and the evidence, and every state that they depend on."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np

from ec import limits
from ec.compiler.fluents import Fluents
from ec.compiler.shapes import Occurrences, Shape
from ec.compiler.statements import Evidence, Query, Statements
from ec.compiler.step import Answer, Constraint, State, Step, Stepping, Timer, Update, Weighting
from ec.compiler.stream import Likelihood, Observation, Stream
from ec.errors import InputError, Place
from ec.prolog.circuit import FALSE, TRUE
from ec.prolog.solver import compiling, located
from ec.prolog.unification import NOW, NeedsValues, Refusal, require_values, resolve
from ec.syntax.clauses import Clause
from ec.syntax.terms import Term, Var, is_ground, show


def ground(statements: Statements, stream: Stream, every_fluent: bool = False) -> Step:
    """The step that answers the queries. With `every_fluent`, it has the states that they do not read as well."""
    return grounded(statements, stream, every_fluent).result


def grounded(
    statements: Statements,
    stream: Stream,
    every_fluent: bool = False,
    valued: Iterable[tuple[Shape, int]] = (),
    kind: "Callable[[Statements, Stream, list[Occurrences]], Grounding] | None" = None,
) -> "Grounding":
    """The `valued` payloads, and any others that the rules use as names, are grounded number by number."""
    valued = set(valued)
    while True:
        try:
            with compiling():
                grounding = (kind or Grounding)(statements, stream, list(stream.inputs(valued)))
                grounding.complete(every_fluent)
                return grounding
        except NeedsValues as needs:
            valued |= needs.payloads
        except Refusal as refusal:
            raise InputError(refusal.message, hint=refusal.hint) from None


@contextmanager
def _within(clause: Clause) -> Iterator[None]:
    try:
        yield
    except (Refusal, RecursionError) as refusal:
        raise located(refusal, clause) from None


class Grounding:
    def __init__(self, statements: Statements, stream: Stream, inputs: list[Occurrences]) -> None:
        self.statements, self.stream, self.timeline = statements, stream, stream.timeline
        self.solver = Fluents(statements, inputs, stream.timeline)
        self.circuit = self.solver.circuit
        self.starting = self.solver.columns.occurring(self.timeline.starts)
        self.stepping = TRUE if self.timeline.stride == 1 else self.circuit.leaf(Stepping())
        self.result: Step
        self.running = self.circuit.both(self.starting ^ 1, self.stepping)

    def complete(self, every_fluent: bool) -> None:
        """Ground again until no goal that runs through a fluent's values finds a new one."""
        if every_fluent:
            self.solver.wanted[resolve(Var(), {}, {})] = None
        for rounds in count():
            self.solver.discover()
            self._attempt(every_fluent)
            if not self.solver.discover() or rounds > self.most_steps() + len(self.solver.wanted):
                break
            if rounds > limits.FLUENT_ROUNDS // 2:
                latest = next(reversed(self.solver.known))
                raise InputError(
                    f"{show(latest[1])} keeps taking new values, each from the one before",
                    self.solver.initiated_by[latest].place(),
                    hint=f"bound it in its rule, as with N < 100; the limit is {limits.FLUENT_ROUNDS}",
                )
        solver = self.solver
        self.result = replace(
            self.result,
            mistakes=solver.mistakes,
            built_in=solver.built_in,
            initiated_by=solver.initiated_by,
            triggered=solver.triggered,
        )

    def most_steps(self) -> int:
        """A value that takes more steps than this to reach cannot hold in this stream."""
        timers = any(isinstance(meaning, Timer) for meaning in self.circuit.meaning.values())
        rows = sum(len(each.moments) for each in self.circuit.meaning.values() if isinstance(each, Occurrences))
        return int((self.timeline.ends - self.timeline.starts).max()) if timers or self.solver.self_starting else rows

    def _attempt(self, every_fluent: bool) -> None:
        self.result = Step(self.circuit, self.stream, self.starting, self.stepping)
        self.visited = {0}
        for query in self.statements.queries:
            with _within(query.clause):
                self._add_query(query)
        for evidence in self.statements.evidence:
            with _within(evidence.clause):
                self._add_evidence(evidence)
        for observation in self.stream.observations:
            self._add_observation(observation)
        for likelihood in self.stream.likelihoods:
            self._add_likelihood(likelihood)
        self.define([mistake.violation for mistake in self.solver.mistakes])
        if every_fluent:
            self.define([self.solver.state(value) for value in self.solver.known])

    def define(self, literals: list[int]) -> None:
        """Give an update to each state and timer that the literals depend on."""
        pending = [literal >> 1 for literal in literals]
        while pending:
            if (node := pending.pop()) in self.visited:
                continue
            self.visited.add(node)
            children = self.circuit.children[node]
            if isinstance(meaning := self.circuit.meaning.get(node), State | Timer):
                initial, successor, stirs = meaning.define()
                children = self.result.updates[node] = Update(
                    self.circuit.choose(self.starting, initial, successor), stirs
                )
            pending += [child >> 1 for child in children]

    def is_lasting(self, literal: int) -> bool:
        return all(isinstance(leaf, State) for leaf in self.circuit.leaves(literal))

    def after(self, literal: int) -> int:
        self.define([literal])
        return self.result.after(literal)

    def _instances(self, goal: Term, time: Term) -> dict[Term, int]:
        """The ground instances of a goal at the present step. A ground goal is always one, even if it never holds."""
        goal = goal if time is None else self.statements.timing.at(goal, NOW)
        found = {goal: FALSE} if is_ground(goal) else {}
        for bindings, holds in self.solver.solve(goal, {}, TRUE):
            instance = resolve(goal, bindings)
            if not is_ground(instance):
                raise Refusal(f"the rules leave a variable of {show(instance)} without a value", "ask for one instance")
            found[instance] = self.circuit.either(found.get(instance, FALSE), holds)
        return found

    def _add_query(self, query: Query) -> None:
        for goal, holds in self._instances(query.goal, query.time).items():
            require_values(goal if query.time is None else self.statements.timing.at(goal, 0))
            lasting = self.is_lasting(holds)
            after = self.after(holds) if lasting else self.circuit.both(holds, self.running)
            self.define([after])
            self.result.answers.append(Answer(query, goal, holds, after, lasting))

    def _constrain(
        self, goal: Term, truth: bool, holds: int, when: int, place_at: Callable[[int], Place], after: bool = False
    ) -> None:
        violation = self.circuit.both(when, (self.after(holds) if after else holds) ^ truth)
        self.define([violation, when])
        text = f"{show(goal)} is {str(truth).lower()}"
        self.result.constraints.append(Constraint(violation, text, place_at, when, (goal, truth, after)))

    def _add_evidence(self, evidence: Evidence) -> None:
        constrain = partial(self._constrain, truth=evidence.truth, place_at=lambda _: evidence.clause.place())
        for bindings, body in self.solver.solve(evidence.body, {evidence.time: NOW} if evidence.time else {}, TRUE):
            for goal, holds in self._instances(resolve(evidence.goal, bindings), evidence.time).items():
                if evidence.time is None:
                    constrain(goal, holds=holds, when=self.starting, after=True)
                elif evidence.body == "true" and self._is_read_after(holds):
                    constrain(goal, holds=holds, when=self.stepping, after=True)
                else:
                    constrain(goal, holds=holds, when=self.circuit.both(body, self.running))

    def _is_read_after(self, holds: int) -> bool:
        """On a wall-clock log, a stamp speaks of the state just after its events."""
        return self.timeline.calendar.wall_clock and self.is_lasting(holds)

    def _add_observation(self, observation: Observation) -> None:
        goal, truth, moments, place_at = observation
        holds = self.solver.holds(goal)
        self._constrain(
            goal, truth, holds, self.solver.columns.occurring(moments), place_at, self._is_read_after(holds)
        )

    def _add_likelihood(self, likelihood: Likelihood) -> None:
        goal, moments, values = likelihood
        holds = self.solver.holds(goal)
        if self.is_lasting(holds):
            self.result.weightings.append(Weighting(holds, self.after(holds), moments, values, show(goal)))
            return
        # A world survives with a chance in proportion to its likelihood.
        scale = np.maximum(values, 1)
        self.result.log_scale += np.log(scale).sum()
        survives = self.circuit.choose(
            holds, *(self.circuit.leaf(Occurrences(moments, each / scale)) for each in (values, 1))
        )
        when = self.solver.columns.occurring(moments)
        violation = self.circuit.both(when, survives ^ 1)
        self.define([violation])
        self.result.constraints.append(
            Constraint(violation, f"the likelihood of {show(goal)}", lambda _: Place("likelihoods"), when)
        )
