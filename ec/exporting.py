"""Writing a run as one plain program that stock ProbLog gives the same answers for."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ec import limits
from ec.checker import read_problem
from ec.compiler.certainty import Certainty
from ec.compiler.ground import grounded
from ec.compiler.grounder import initial_weight
from ec.compiler.statements import TRIGGER
from ec.compiler.step import Step, Timer
from ec.compiler.timeline import SECOND
from ec.errors import InputError
from ec.problem import Events, Problem
from ec.prolog.solver import Solver, deep_recursion
from ec.prolog.unification import NOW, resolve
from ec.runtime.logic import simulate, true_moments
from ec.runtime.series import Series
from ec.syntax.clauses import CONNECTIVES, Clause, goals_in, valued
from ec.syntax.extensions import CALL
from ec.syntax.program import Knowledge, bundled, library
from ec.syntax.terms import CONS, Term, Var, indicator, leaves, make_list, matches, show, variables

_CHANGES = {"start": "ec_start", "end": "ec_end", "timeout": "ec_timeout"}


def export(knowledge: Knowledge, events: Events = None, **given: Any) -> str:
    """What `run` is given, as the text of one ProbLog program. On a wall-clock log, its times number the steps."""
    problem = read_problem(knowledge, events, **given)
    if len(problem.stream.timeline.starts) > 1:
        raise InputError("one ProbLog program can hold one episode", hint="export the rows of one episode")
    with deep_recursion():
        return "".join(f"{line}\n" for line in _Exporter(problem).lines())


def _at(goal: Term, time: Term) -> Term:
    return tuple(time if part == NOW else part for part in goal) if type(goal) is tuple else goal


class _Exporter:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.timeline = problem, problem.stream.timeline
        self.numbers = {(shape, n) for shape in problem.stream.rows for n in range(len(shape.numbers))}
        self.step: Step = grounded(problem.statements, problem.stream, valued=self.numbers).result
        self.stated = [constraint for constraint in self.step.constraints if constraint.stated]
        self.calendar = {goal: holds for goal, holds in self.step.built_in.items() if not _is_change(goal)}
        self.renumbered = self.timeline.stride > 1
        if not self.renumbered and self.timeline.last[0] > limits.TICKS:
            raise InputError(f"a program for ProbLog may have at most {limits.TICKS:,} steps")
        self.toggles = self._simulate()
        self.moments = self._true(self.step.stepping)[1:]  # of each step; the start of the episode is none

    def _simulate(self) -> dict[int, np.ndarray]:
        Certainty(self.step)  # gives each uncertain timer its certain deadlines
        timers = [2 * node for node in self.step.updates if isinstance(self.step.circuit.meaning[node], Timer)]
        conditions = [constraint.condition for constraint in self.stated]
        return simulate(self.step, [self.step.stepping, *timers, *conditions, *self.calendar.values()])

    def _true(self, literal: int) -> np.ndarray:
        return true_moments(self.toggles[literal], int(self.timeline.ends[0]))

    def _steps(self, moments: np.ndarray, after: bool = False) -> list[int]:
        return list(np.searchsorted(self.moments, moments, "right" if after else "left").tolist())

    def lines(self) -> Iterator[str]:
        rules = self._rules()
        axioms = bundled("export_axioms")
        yield axioms.sources[0].text
        yield "% Knowledge"
        yield from map(str, rules)
        yield from self._built_in()
        yield "\n% Time"
        yield from self._time()
        yield "\n% Events"
        yield from self._events()
        yield "\n% Evidence"
        yield from self._evidence()
        yield "\n% Queries"
        yield from self._queries()
        yield "\n% Predicates that may have no other clause"
        handled = {
            *Solver(()).handlers,
            *(indicator(head) for rule in (*rules, *axioms.clauses) for head in rule.heads),
        }
        called = [
            goal for rule in (*rules, *axioms.clauses) for goal, _ in goals_in(rule.body) if type(goal) is not Var
        ]
        asked = [*(answer.goal for answer in self.step.answers), *(each.stated[0] for each in self.stated)]
        for name, arity in sorted({indicator(goal) for goal in (*called, *asked)} - handled):
            yield f"{show((name, *[Var()] * arity) if arity else name)} :- fail."

    def _rules(self) -> list[Clause]:
        rules = list(self.problem.statements.rules)
        defined = {indicator(head) for rule in rules for head in rule.heads}
        unused = [rule for rule in library().clauses if indicator(rule.heads[0]) not in defined]
        for rule in rules:  # it grows by the library's clauses that it names
            named = set(_names(self._plain_body(rule.body)))
            rules += [each for each in unused if each.heads[0][0] in named]
            unused = [each for each in unused if each.heads[0][0] not in named]
        return [self._plain(rule) for rule in rules]

    def _plain(self, rule: Clause) -> Clause:
        if matches(rule.body, CALL, 3):
            raise InputError("cannot export a Python function", rule.place())
        body = self._plain_body(rule.body)
        if ticked := self.step.triggered.get(rule, {True}) - {True}:
            if ticked != {False} or len(self.step.triggered[rule]) > 1:
                raise InputError("cannot export a rule that an event triggers only sometimes", rule.place(), "split it")
            body = (",", ("ec_tick", self.problem.statements.timing.time_of(rule.heads[0])), body)
        weights = tuple(initial_weight(weight, len(rule.heads)) for weight in rule.weights)
        term = ("", make_list([*rule.heads]), make_list([*weights]), body)
        uses, seen = Counter(leaf for leaf in leaves(term) if type(leaf) is Var), Counter[str]()
        names: dict[Var, Var] = {}
        for variable in uses:
            seen[variable.name] += 1
            plain = variable.name.isascii() and variable.name != "_" and seen[variable.name] == 1
            names[variable] = variable if plain else Var(f"V_{len(names)}")
        names = {old: new for old, new in names.items() if old is not new}
        heads, weights = (tuple(resolve(each, names) for each in part) for part in (rule.heads, weights))
        return replace(rule, heads=heads, weights=weights, body=resolve(body, names))

    def _plain_body(self, body: Term) -> Term:
        """A body without the connectives that ProbLog lacks."""
        if matches(body, "forall", 2):
            body = ("\\+", (",", body[1], ("\\+", body[2])))
        elif matches(body, "once", 1) or matches(body, "->", 2):
            body = (";", ("->", body[1], body[2] if len(body) > 2 else "true"), "fail")
        if matches(body, ";", 2) and matches(body[1], "->", 2):
            test, then, otherwise = map(self._plain_body, (*body[1][1:], body[2]))
            first, found = test, make_list(variables(test))
            if not self.problem.statements.timing.is_timed(test):
                first = ("findall", found, test, (CONS, found, Var()))
            return (";", (",", first, then), (",", ("\\+", test), otherwise))
        if matches(body, "findall", 3) or matches(body, "aggregate_all", 3):
            name, template, goal, result = body[0], body[1], self._plain_body(body[2]), body[3]
            if not self.problem.statements.timing.is_timed(goal):
                return (name, template, goal, result)
            # ProbLog finds a fluent once for each way in which it came to hold.
            found, proofs, once = make_list(variables(goal)), Var(), Var()
            distinct = (",", ("findall", found, goal, proofs), ("sort", proofs, once))
            return (",", distinct, (name, template, ("member", found, once), result))
        return (body[0], *map(self._plain_body, body[1:])) if indicator(body) in CONNECTIVES else body

    def _built_in(self) -> Iterator[str]:
        time = Var("T")
        for goal in self.step.built_in:
            if _is_change(goal):
                yield f"{show(_at(goal, time))} :- {_CHANGES[goal[1][0]]}({show(valued(goal[1][1]))}, T)."
        if ("heldFor", 3) in self.problem.statements.timing.built_in:
            yield "heldFor(FV, D, T) :- ec_held(FV, D, T)."
        points = np.append(self.moments, self.moments[-1:] + 1)
        for goal, holds in self.calendar.items():
            for number in np.flatnonzero(Series.of_toggles(self.toggles[holds]).at(points)).tolist():
                yield f"{show(_at(goal, number))}."

    def _time(self) -> Iterator[str]:
        calendar = self.timeline.calendar
        yield f"ec_second({SECOND if calendar.wall_clock else 1})."
        if not self.renumbered:
            yield "ec_time(T, T).\nec_opens(T, T).\nec_reached(T, T)."
            return
        yield "ec_reached(T, Now) :- S is T - 1, ec_time(S, Time), " + f"Now is Time + {int(not calendar.wall_clock)}."
        moments = np.r_[0, self.moments]
        stamps = calendar.times(self.timeline.locate(moments)[1])
        for number, (moment, stamp) in enumerate(zip(moments.tolist(), stamps, strict=True), -1):
            time, slot = divmod(moment, self.timeline.stride)
            opens = f" ec_opens({number}, {time})." if slot == calendar.wall_clock and number >= 0 else ""
            yield f"ec_time({number}, {time}).{opens}  % {stamp}"

    def _events(self) -> list[str]:
        facts = []
        for found in self.problem.stream.inputs(self.numbers):
            chances = np.ones(len(found.moments)) if found.probabilities is None else found.probabilities
            if found.goal[1] != (TRIGGER, "last"):
                facts += [
                    (number, f"{'' if chance == 1 else f'{chance!r}::'}{show(_at(found.goal, number))}.")
                    for number, chance in zip(self._steps(found.moments), chances.tolist(), strict=True)
                ]
        return [text for _, text in sorted(facts)]

    def _evidence(self) -> Iterator[str]:
        for constraint in self.stated:
            goal, truth, after = constraint.stated
            for number in self._steps(self._true(constraint.condition), after):
                yield f"evidence({show(_at(goal, number))}, {str(truth).lower()})."
        lasting = {weighting.text for weighting in self.step.weightings}
        for which, (goal, moments, values) in enumerate(self.problem.stream.likelihoods):
            after = self.timeline.calendar.wall_clock and show(goal) in lasting
            for number, value in zip(self._steps(moments, after), values.tolist(), strict=True):
                survives, said = f"ec_weighed({which}, {number})", show(_at(goal, number))
                yield f"{value / max(value, 1)!r}::{survives} :- {said}."
                yield f"{1 / max(value, 1)!r}::{survives} :- \\+ {said}."
                yield f"evidence({survives}, true)."

    def _queries(self) -> Iterator[str]:
        stream, wall_clock = self.problem.stream, self.timeline.calendar.wall_clock
        last = len(self.moments) if self.renumbered else int(stream.reported_until[0])
        for answer in self.step.answers:
            if type(answer.query.time) is Var:
                yield f"ec_asked({show(_at(answer.goal, Var('T')))}, T)."
            elif answer.query.time is None:
                yield f"query({show(answer.goal)})."
            else:
                moment = self.timeline.moments(0, np.array([stream.query_times[answer.query.time]]))
                after = wall_clock and answer.lasting
                [number] = self._steps(moment + (self.timeline.stride - 2) * after, after)
                yield f"query({show(_at(answer.goal, number))})."
        if any(type(answer.query.time) is Var for answer in self.step.answers):
            yield f"query(Goal) :- between(0, {last}, T), ec_asked(Goal, T)."


def _is_change(goal: Term) -> bool:
    return bool(goal[0] == "happensAt" and goal[1][0] in _CHANGES)


def _names(term: Term) -> Iterator[Term]:
    if type(term) is not tuple:
        yield term
        return
    for part in term:
        yield from _names(part)
