"""Rules that can never fire, and rules that give one fluent two values at once."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, islice
from typing import NamedTuple

import pandas as pd

from ec.checker.catalogue import Catalogue, Subject, conditions
from ec.checker.findings import Finding, is_bundled, line_of, warning
from ec.checker.spelling import symbols
from ec.prolog.arithmetic import COMPARISONS, evaluate
from ec.prolog.index import Index
from ec.prolog.unification import Bindings, Refusal, could_match, resolve, unify
from ec.syntax.clauses import Clause
from ec.syntax.terms import Term, Var, indicator, is_ground, matches, operands, show

MOST_RIVALS = 12  # rules that each rule is compared with
MOST_PAIRS = 1_000  # of rules for one fluent
_MIRRORED = {"<": ">", ">": "<", "=<": ">=", ">=": "=<", "=:=": "=:="}


class Bound(NamedTuple):
    """What a comparison with a number says of an expression. An open end is (n, 1) below, or (n, -1) above."""

    expression: Term
    low: tuple[float, int]
    high: tuple[float, int]


def _bound(goal: Term) -> Bound | None:
    if type(goal) is not tuple or len(goal) != 3 or goal[0] not in _MIRRORED:
        return None
    sign, left, right = (_MIRRORED[goal[0]], goal[2], goal[1]) if is_ground(goal[1]) else goal
    try:
        number = evaluate(right)
    except Refusal:
        return None
    low = (number, int(sign == ">")) if sign in (">", ">=", "=:=") else (-math.inf, 0)
    high = (number, -int(sign == "<")) if sign in ("<", "=<", "=:=") else (math.inf, 0)
    return Bound(left, low, high)


def _is_empty_period(goal: Term) -> bool:
    if matches(goal, "during", 3) and type(goal[1]) is type(goal[2]) is str:
        start, end = pd.to_datetime(list(goal[1:3]), format="ISO8601", utc=True, errors="coerce")
        return bool(start >= end)
    return matches(goal, "timeOfDay", 3) and is_ground(goal[1]) and goal[1] == goal[2]


def conflict(goals: list[Term], several_values: set[tuple[str, int]]) -> tuple[Term, ...]:
    """One or two of the conditions that cannot be met together, or none."""
    present = set(goals)
    by_fluent, by_expression = defaultdict(list), defaultdict(list)
    for goal in goals:
        if matches(goal, "\\+", 1) and goal[1] in present:
            return goal[1], goal
        if _is_empty_period(goal):
            return (goal,)
        if matches(goal, "holdsAt", 2) and matches(goal[1], "=", 2) and indicator(goal[1][1]) not in several_values:
            by_fluent[goal[1][1], goal[2]].append(goal)
        elif bound := _bound(goal):
            if isinstance(bound.expression, int | float) and not bound.low <= (bound.expression, 0) <= bound.high:
                return (goal,)
            by_expression[bound.expression].append((bound, goal))
    for reads in by_fluent.values():
        for first, second in islice(combinations(reads, 2), MOST_RIVALS):
            if not could_match(first[1], second[1]):
                return first, second
    for bounds in by_expression.values():
        lowest, highest = max(bounds, key=lambda each: each[0].low), min(bounds, key=lambda each: each[0].high)
        if lowest[0].low > highest[0].high:
            return lowest[1], highest[1]
    return ()


def contradictions(catalogue: Catalogue) -> Iterator[Finding]:
    for clause in catalogue.rules:
        if goals := conflict(operands(clause.body, ","), catalogue.derived_fluents):
            what = " and ".join(map(show, goals)) + (" is never true" if len(goals) == 1 else " exclude each other")
            hint = "for 'either', write ';' between them" if len(goals) == 2 else "correct the comparison"
            hint = (
                "it runs from the first time up to, not including, the second" if _is_empty_period(goals[0]) else hint
            )
            yield warning("never-fires", f"this rule can never fire: {what}", clause, hint)
        elif any(weight == 0 for weight in clause.weights) and len(clause.weights) == 1:
            yield warning(
                "never-fires", "this rule can never fire: its probability is 0", clause, "raise it, or delete it"
            )


def negated_fluents(catalogue: Catalogue) -> Iterator[Finding]:
    """`initiatedAt(not f, T)` begins a fluent that is called `not f`."""
    for (kind, term), clauses in catalogue.supplied.items():
        if kind == "fluent" and clauses and matches(term, "=", 2) and matches(term[1], "\\+", 1):
            hint = "end a fluent with terminatedAt; it does not hold until something begins it"
            yield warning("unknown-fluent", f"this does not make {show(term[1][1])} false", clauses[0], hint)


def circular_needs(catalogue: Catalogue, lost: set[str]) -> Iterator[Finding]:
    """Rules that wait for one another. What nothing supplies is reported by name, and counts as met here."""
    needs: dict[Clause, list[Subject]] = defaultdict(list)
    for subject, role, clause in catalogue.mentions:
        if lost and not lost.isdisjoint(symbols(subject[1][1] if matches(subject[1], "=", 2) else subject[1])):
            continue
        if role == "needed" and catalogue.is_supplied(subject) and (subject[0] != "event" or catalogue.has_stream):
            needs[clause].append(subject)
    waiting, feeds = defaultdict(list), defaultdict(list)
    for clause, subjects in needs.items():
        for subject in subjects:
            waiting[subject].append(clause)
    met, recorded = [], Index((subject, None) for subject in catalogue.recorded)
    for subject in waiting:
        if any(could_match(subject, given) for given, _ in recorded.candidates(subject)) or any(
            clause not in needs for clauses in catalogue.suppliers(subject) for clause in clauses
        ):
            met.append(subject)
        else:
            for clause in {clause for clauses in catalogue.suppliers(subject) for clause in clauses}:
                feeds[clause].append(subject)
    left = {clause: len(subjects) for clause, subjects in needs.items()}
    for subject in met:
        for clause in waiting.pop(subject, []):
            left[clause] -= 1
            met += feeds[clause] if not left[clause] else []
    stuck = [clause for clause, count in left.items() if count and not is_bundled(clause.source.name)]
    while True:  # leave out those that only come after the circle
        wanted = {subject for clause in stuck for subject in needs[clause] if subject in waiting}
        circle = [clause for clause in stuck if not wanted.isdisjoint(feeds[clause])]
        if len(circle) == len(stuck):
            break
        stuck = circle
    for clause in circle:
        term = next(subject for subject in needs[clause] if subject in waiting)[1]
        message = f"this rule can never fire: it needs {show(term)}, and every rule for that waits in a circle"
        hint = "add a rule, or an initially fact, that starts it off"
        yield warning("never-fires", message, clause, hint, term[1] if matches(term, "=", 2) else term)


class _Beginning(NamedTuple):
    clause: Clause
    head: Term
    goals: list[Term]


def rival_values(catalogue: Catalogue) -> Iterator[Finding]:
    """Two rules for different values, set off by the same events, with nothing to keep them apart."""
    groups: dict[Term, list[_Beginning]] = defaultdict(list)
    for clause in catalogue.program.clauses:
        heads = [head for head in clause.heads if indicator(head) in (("initiatedAt", 2), ("initially", 1))]
        for head in heads[:2]:  # if any two values differ, one of these does
            if matches(head[1], "=", 2) and is_ground(head[1][2]):
                goals = [] if clause.body == "true" else operands(clause.body, ",")
                groups[head[0], indicator(head[1][1])].append(_Beginning(clause, head, goals))
    for group in groups.values():
        if len({each.head[1][2] for each in group}) > 1:
            yield from _rivals(group, catalogue)


def _rivals(group: list[_Beginning], catalogue: Catalogue) -> Iterator[Finding]:
    def key(beginning: _Beginning, goal: Term) -> Term:
        return ("", beginning.head[1][1], beginning.head[2:] and beginning.head[2], goal)

    index = Index((key(each, goal), each) for each in group for goal in ["true", *each.goals])
    reported: set[Clause] = set()
    compared = 0
    for loose in group:
        if compared > MOST_PAIRS:
            return
        triggers = [goal for goal in loose.goals if _is_trigger(goal, catalogue)] or ["true"]
        rivals = min((index.candidates(key(loose, goal)) for goal in triggers), key=len)
        if len(rivals) > MOST_RIVALS:
            rivals = min((index.candidates(key(loose, goal)) for goal in ["true", *loose.goals]), key=len)
        for _, strict in rivals[:MOST_RIVALS]:
            pair = sorted((loose, strict), key=lambda each: (each.clause.source.name, each.clause.start))
            if strict.clause is loose.clause or loose.head[1][2] == strict.head[1][2] or pair[1].clause in reported:
                continue
            compared += 1
            if _fire_together(loose, strict, catalogue):
                reported.add(pair[1].clause)
                rival = f"{show(pair[0].head[1])} ({line_of(pair[0].clause)})"
                message = f"{show(pair[1].head[1])} can be initiated together with {rival}"
                hint = "add a condition that keeps them apart, or make them alternatives: 0.7::one; 0.3::other :- ..."
                yield warning("two-values", f"{message}, and both then hold", pair[1].clause, hint, pair[1].head[1][1])


def _is_trigger(goal: Term, catalogue: Catalogue) -> bool:
    return indicator(goal) in catalogue.timing.position and goal[0] != "holdsAt"


def _fire_together(loose: _Beginning, strict: _Beginning, catalogue: Catalogue) -> bool:
    """Whether, when `strict` fires, `loose` may too: each of its conditions is shared, or plainly independent."""
    bindings: Bindings = {}
    if not unify(("", loose.head[1][1], *loose.head[2:]), ("", strict.head[1][1], *strict.head[2:]), bindings, []):
        return False
    own = []
    for goal in loose.goals:
        for other in strict.goals if indicator(goal)[0] not in COMPARISONS else ():
            if unify(goal, other, trial := dict(bindings), []):
                bindings = trial
                break
        else:
            own.append(goal)
    theirs = [resolve(goal, bindings) for goal in strict.goals]
    own = [goal for goal in (resolve(goal, bindings) for goal in own) if goal not in theirs]
    if conflict([*own, *theirs], set()):
        return False
    shared = {resolve(goal, bindings) for goal in loose.goals}
    others = [goal for goal in theirs if goal not in shared]
    events = [goal for goal in theirs if _is_trigger(goal, catalogue)]
    if not own:
        return True
    return (
        bool(events) and all(_is_free(goal, catalogue) for goal in (*own, *others)) and not _share_a_fluent(own, others)
    )


def _is_free(goal: Term, catalogue: Catalogue) -> bool:
    """A plain comparison, or a reading of a fluent that no holdsAt rule ties to others."""
    if bound := _bound(goal):
        return type(bound.expression) is Var
    goal = goal[1] if matches(goal, "\\+", 1) else goal
    fluent: Term = goal[1] if matches(goal, "holdsAt", 2) else None
    return matches(fluent, "=", 2) and indicator(fluent[1]) not in catalogue.derived_fluents


def _share_a_fluent(first: list[Term], second: list[Term]) -> bool:
    def read(goals: list[Term]) -> set[tuple[str, int]]:
        plain = [goal for each in goals for goal, _ in conditions(each)]
        return {indicator(goal[1][1]) for goal in plain if matches(goal, "holdsAt", 2)}

    return not read(first).isdisjoint(read(second))
