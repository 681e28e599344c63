"""Cycles through negation within one time step. Those that rest on the data are left for the grounding to find."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

from ec.checker.catalogue import Catalogue, conditions
from ec.checker.findings import Finding, error, line_of
from ec.errors import InputError
from ec.prolog.circuit import TRUE
from ec.prolog.index import Index
from ec.prolog.solver import Solver
from ec.prolog.unification import Bindings, Refusal, could_match, resolve, unify
from ec.syntax.clauses import Clause
from ec.syntax.terms import Term, Var, indicator, operands, show

MOST_STEPS = 200_000  # of searching, in one program
_HINT = "nothing may rest on its own negation at one time; read a fluent with holdsAt, which is of the step before"


class Link(NamedTuple):
    """A clause concludes `head` from `goal`, or from its negation."""

    clause: Clause
    head: Term
    goal: Term
    negated: bool


def negative_cycles(catalogue: Catalogue) -> Iterator[Finding]:
    if not any(mention.role == "negated" for mention in catalogue.mentions):
        return
    search = _Search(catalogue)
    reported: set[Clause] = set()
    for clause in [clause for clause in catalogue.rules if clause in search.core]:
        for link in search.links(clause):
            if link.negated and clause not in reported and (cycle := search.cycle_from(link)):
                reported.update(each.clause for each in cycle)
                steps = [
                    f"\n    {show(each.head)} needs {'not ' * each.negated}{show(each.goal)}  ({line_of(each.clause)})"
                    for each in cycle
                ]
                yield error("negative-cycle", f"a cycle through negation:{''.join(steps)}", clause, _HINT)


class _Search:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue, self.steps = catalogue, 0
        self.heads = Index((head, clause) for clause in catalogue.rules for head in clause.heads)
        self.concluded = {indicator(head) for head, _ in self.heads.entries}
        self.core = self._without_dead_ends()

    def _goals(self, clause: Clause) -> list[tuple[Term, str]]:
        return [(goal, role) for goal, role in conditions(clause.body) if indicator(goal) in self.concluded]

    def links(self, clause: Clause) -> list[Link]:
        goals = self._goals(clause)
        return [Link(clause, head, goal, role == "negated") for head in clause.heads for goal, role in goals]

    def _without_dead_ends(self) -> set[Clause]:
        """The rules from which a cycle can be reached. A rule leads to its goals, and a goal to its rules."""
        callers: dict[Term, list[Term]] = defaultdict(list)
        for clause in self.catalogue.rules:
            for goal in {resolve(goal, {}, {}) for goal, _ in self._goals(clause)}:
                callers[goal].append(clause)
        for goal in list(callers):
            for clause in {clause for head, clause in self.heads.candidates(goal) if could_match(head, goal)}:
                callers[clause].append(goal)
        left = Counter(caller for each in callers.values() for caller in each)
        ends = [node for node in callers if not left[node]]
        for node in ends:
            for caller in callers.get(node, []):
                left[caller] -= 1
                ends += [caller] * (not left[caller])
        return {clause for clause in self.catalogue.rules if left[clause]}

    def cycle_from(self, first: Link) -> list[Link]:
        """The shortest chain of calls that comes back to the very conclusion that it started from."""
        queue: deque[tuple[list[Link], list[Term], Bindings]] = deque([([first], [first.clause.body], {})])
        seen = set()
        while queue and self.steps < MOST_STEPS:
            path, bodies, bindings = queue.popleft()
            goal = resolve(path[-1].goal, bindings)
            if goal == resolve(first.head, bindings) and self._facts_allow(bodies, bindings):
                return [
                    each._replace(head=resolve(each.head, bindings), goal=resolve(each.goal, bindings)) for each in path
                ]
            for head, clause in self.heads.candidates(goal):
                self.steps += 1
                fresh: Bindings = {variable: Var(variable.name) for variable in clause.variables}
                extended, renamed = dict(bindings), resolve(head, fresh)
                if clause in self.core and (clause, head) not in seen and unify(renamed, goal, extended, []):
                    seen.add((clause, head))
                    for called, role in self._goals(clause):
                        link = Link(clause, renamed, resolve(called, fresh), role == "negated")
                        queue.append(([*path, link], [*bodies, resolve(clause.body, fresh)], extended))
        return []

    def _facts_allow(self, bodies: list[Term], bindings: Bindings) -> bool:
        """Whether the conditions that are not themselves rules or events let all these rules apply at once."""
        timing, core = self.catalogue.timing, {indicator(head) for clause in self.core for head in clause.heads}
        goals = [
            goal
            for body in bodies
            for goal in operands(resolve(body, bindings), ",")
            if not timing.is_timed(goal) and not any(indicator(each) in core for each, _ in conditions(goal))
        ]
        joined: Term = "true"
        for goal in reversed(goals):
            joined = (",", goal, joined)
        try:
            return not goals or bool(Solver(self.catalogue.program.clauses).solve(joined, {}, TRUE))
        except (Refusal, InputError):
            return False
