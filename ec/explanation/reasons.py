"""Why a goal holds at a moment, and why not: a tree of rules, conditions and readings."""

from dataclasses import dataclass, field
from typing import Any

from ec.compiler.shapes import Occurrences
from ec.compiler.step import State
from ec.explanation.attempts import Attempts, Condition, Rule, Way
from ec.explanation.changes import Turn, turns
from ec.explanation.probe import Probe, first_true, last_true, row_of, value_at
from ec.explanation.wording import chance, is_trigger, length, name, when, written
from ec.prolog.arithmetic import COMPARISONS
from ec.prolog.circuit import FALSE, TRUE
from ec.prolog.unification import NOW, could_match, resolve
from ec.syntax.clauses import FLUENT_EVENTS, Clause, valued
from ec.syntax.program import library
from ec.syntax.terms import Term, Var, indicator, matches, operands, show

BRANCHES = 3  # moments, or rules, shown for the query; further down it is one fewer for each step back in time
FAILING_RULES = 8
MOST_GOALS = 120  # that are opened in one explanation
MINOR = 0.05  # a cause with less than this share of the strongest is only counted


@dataclass
class Reason:
    """One line of an explanation. docs/explaining.md lists the kinds."""

    kind: str
    text: str
    probability: float | None = None
    time: Any = None
    file: str | None = None
    line: int | None = None
    because: list["Reason"] = field(default_factory=list)


def citing(clause: Clause, probability: float | None = None, time: Any = None) -> Reason:
    place = clause.place()
    return Reason(
        "fact" if clause.body == "true" else "rule", written(clause), probability, time, place.file, place.line
    )


class Reasoner(Attempts):
    """`back` counts the steps back in time that led to a goal. At `depth` of them, fluents are no longer opened."""

    def __init__(self, probe: Probe, depth: int) -> None:
        super().__init__(probe)
        self.depth = depth
        self.cited: dict[tuple[Occurrences, int], None] = {}  # the readings in the tree
        self.moments: set[int] = set()
        self._opened: set[tuple[Term, int, bool]] = set()

    def _open(self, goal: Term, moment: int, holding: bool) -> bool:
        """Each goal is explained once."""
        key = (resolve(goal, {}, {}), moment, holding)
        fresh = key not in self._opened and len(self._opened) < MOST_GOALS
        self._opened.add(key)
        self.moments.add(moment)
        return fresh

    def _name(self, goal: Term, moment: int) -> str:
        return name(self.probe.filled(goal, moment))

    def _is_background(self, condition: Condition) -> bool:
        return not self.probe.statements.timing.is_timed(condition.goal) and condition.literal == TRUE

    def values(self, goal: Term) -> list[Term]:
        """The values with inertia that a holdsAt goal reads."""
        if not matches(goal, "holdsAt", 2):
            return []
        states = [leaf for leaf in self.circuit.leaves(self.holds(goal)) if isinstance(leaf, State) and leaf.fluent]
        return [state.fluent for state in states if could_match(goal[1], state.fluent)]

    # Why

    def why(self, goal: Term, moment: int, back: int = 0) -> list[Reason]:
        """What makes a goal hold."""
        if not self._open(goal, moment, True):
            return []
        if matches(goal, "heldFor", 3) and not self.rules(goal):
            return self.why(("holdsAt", valued(goal[1]), NOW), moment, back)
        found = self._readings(goal, moment)
        if not found and (change := self._change(goal)):
            kind, holds = change
            if kind == "timeout":
                return self._expiry(holds[1], moment, back)
            return (self.why if kind == "start" else self.ended_or_failed)(holds, moment + 1, back)
        for value in self.values(goal) if back < self.depth else []:
            found += self._beginnings(value, moment, back)
        return found + self._fired(goal, moment, back)

    def _change(self, goal: Term) -> tuple[str, Term] | None:
        """For the start, end or timeout of a fluent: which it is, and the goal that the fluent holds."""
        if matches(goal, "happensAt", 2) and indicator(goal[1]) in FLUENT_EVENTS and not self.rules(goal):
            holds = ("holdsAt", valued(goal[1][1]), NOW)
            return (goal[1][0], holds) if self.holds(holds) != FALSE else None
        return None

    def _readings(self, goal: Term, moment: int) -> list[Reason]:
        found = []
        for term, rows in self.solver.inputs.candidates(goal):
            row = row_of(rows.moments, moment)
            if row is not None and could_match(self.probe.filled(goal, moment), self.probe.filled(term, moment)):
                self.cited[rows, moment] = None
                time, given = self.probe.time(moment), 1 if rows.probabilities is None else rows.probabilities[row]
                [probability] = self.probe.chances([self.solver.input_leaf(rows)], moment)
                text = f"{self._name(term, moment)} at {when(time)}"
                text += f", given as {chance(given)}" * (chance(given) != chance(probability))
                found.append(Reason("reading", text, probability, time))
        return found

    def _fired(self, goal: Term, moment: int, back: int) -> list[Reason]:
        """The rules that conclude a goal at the moment."""
        fired = [(rule, way) for rule in self.rules(goal) for way in self.firings(rule, moment)[: 2 * BRANCHES]]
        fired = [(rule, way) for rule, way in fired if self.is_live(way.literal, moment)]
        fired = sorted(fired, key=lambda each: -self.probe.guess(each[1].literal, moment))[: 4 * BRANCHES]
        chances = self.probe.chances([way.literal for _, way in fired], moment)
        found = []
        for probability, (rule, way) in sorted(zip(chances, fired, strict=True), key=lambda each: -each[0]):
            if probability > MINOR * max(chances) and len(found) < max(1, BRANCHES - back):
                found.append(citing(rule.clause, probability, self.probe.time(moment)))
                found[-1].because = self._met(way.conditions, moment, back)
        return found

    def _met(self, conditions: tuple[Condition, ...], moment: int, back: int, brief: bool = False) -> list[Reason]:
        found, time = [], self.probe.time(moment)
        for condition, probability in zip(
            conditions, self.probe.chances([c[1] for c in conditions], moment), strict=True
        ):
            goal, text = condition.goal, self._name(condition.goal, moment)
            if is_trigger(goal):
                self._readings(goal, moment)
            elif indicator(goal)[0] in COMPARISONS:
                found.append(Reason("test", text, probability, time))
            elif self._is_background(condition):
                rules = [rule for rule in self.rules(goal) if rule.clause.source not in library().sources]
                if rules := [rule for rule in rules if self.solve(rule.clause.body, rule.bindings)]:
                    place = rules[0].clause.place()
                    found.append(Reason("fact", text, None, None, place.file, place.line))
            elif matches(goal, ";", 2) and (ways := self._branches(goal, moment)) and ways[0].failed is None:
                found += self._met(ways[0].conditions, moment, back, brief)
            else:
                because = self._readings(goal, moment) if brief else self.why(goal, moment, back)
                alone = not brief or abs(sum(each.probability or 0 for each in because) - probability) < 1e-9
                if alone and because and all(each.kind == "reading" for each in because):
                    found += because
                else:
                    found.append(Reason("holds", text, probability, time, because=because))
        return found

    def _branches(self, goal: Term, moment: int) -> list[Way]:
        ways = [way for branch in operands(goal, ";") for way in self.ways(branch, {}, TRUE, moment)]
        if any(matches(branch, "->", 2) for branch in operands(goal, ";")):
            return []
        return sorted(ways, key=lambda way: -self.probe.guess(way.literal, moment))

    def _strongest(self, found: list[Turn], back: int) -> list[Turn]:
        return sorted(turn for turn in found[: max(1, BRANCHES - back)] if turn.weight > MINOR * found[0].weight)

    def _beginnings(self, value: Term, moment: int, back: int, renewals: bool = False) -> list[Reason]:
        began, initiated = turns(self.probe, value, moment)[0], ("initiatedAt", value, NOW)
        shown, found = self._strongest(began, back), []
        for at, probability, _ in shown:
            time = self.probe.time(at)
            if at == self.probe.timeline.starts[0]:
                rules = [
                    rule for rule in self.rules(("initially", value)) if self.solve(rule.clause.body, rule.bindings)
                ]
                because = [citing(rule.clause) for rule in rules[:BRANCHES]]
                found.append(
                    Reason("initially", f"{show(value)} held at the start", probability, time, because=because)
                )
            else:
                text = f"{show(value)} began just after {when(time)}"
                found.append(Reason("began", text, probability, time, because=self.why(initiated, at, back + 1)))
        if len(began) > len(shown):
            found.append(Reason("note", f"it may also have begun at {_count(len(began) - len(shown), 'other time')}"))
        if len(began) == 1 and began[0].probability == 1 and (renewals or not back):
            again = self.probe.history(self.holds(initiated))
            if (at := last_true(again, began[0].moment + 1, moment)) is not None:  # type: ignore[assignment]
                time = self.probe.time(at)
                text = f"it was last initiated again at {when(time)}"
                found.append(
                    Reason("renewed", text, value_at(again, at), time, because=self.why(initiated, at, back + 1))
                )
        return found

    def _expiry(self, value: Term, moment: int, back: int) -> list[Reason]:
        rules = [*self.rules(("expires", value, Var())), *self.rules(("expires", value, Var(), Var()))]
        rules = [rule for rule in rules if self.solve(rule.clause.body, rule.bindings)]
        renewed = any(len(rule.clause.heads[0]) == 4 for rule in rules)
        began = self._beginnings(value, moment, back, renewed) if back < self.depth else []
        return [citing(rule.clause) for rule in rules] + began[-1 if began and began[-1].kind == "renewed" else 0 :]

    # Why it ended

    def endings(self, goal: Term, moment: int, back: int = 0) -> list[Reason]:
        """What ended the values that a goal reads, of those that have not begun again."""
        ended = [(turn, value) for value in self.values(goal) for turn in turns(self.probe, value, moment)[1]]
        ended.sort(key=lambda each: (-round(each[0].weight, 9), -each[0].moment))
        shown = set(self._strongest([turn for turn, _ in ended], back))
        found = []
        for (at, probability, _), value in sorted((each for each in ended[:BRANCHES] if each[0] in shown), key=_first):
            time = self.probe.time(at)
            because = self._causes_of_end(value, at, back + 1) if back < self.depth else []
            found.append(
                Reason("ended", f"{show(value)} ended just after {when(time)}", probability, time, because=because)
            )
        return found

    def _causes_of_end(self, value: Term, moment: int, back: int) -> list[Reason]:
        time, held = self.probe.time(moment), self.solver.state(value)
        found = self.why(("terminatedAt", value, NOW), moment, back)
        timeout = self.holds(("happensAt", ("timeout", value), NOW))
        others = [each for each in self.instances(("initiatedAt", ("=", value[1], Var()), NOW), moment)]
        others = [each for each in others if each.goal[1] != value][: 2 * BRANCHES]
        expired, *chances = self.probe.chances([timeout, *(self.circuit.both(held, c[1]) for c in others)], moment)
        if expired:
            found.append(Reason("expired", "it expired", expired, time, because=self._expiry(value, moment, back)))
        ranked = sorted(zip(chances, others, strict=True), key=lambda each: -each[0])
        for probability, other in ranked[: max(1, BRANCHES - back)]:
            if probability > MINOR * max(chances):
                text = f"another value began: {show(other.goal[1])}"
                found.append(Reason("replaced", text, probability, time, because=self.why(other.goal, moment, back)))
        return found

    # Why not

    def ended_or_failed(self, goal: Term, moment: int, back: int) -> list[Reason]:
        ended = self.endings(goal, moment, back)
        return (
            ended if sum(each.probability or 0 for each in ended) >= 0.5 else ended + self.why_not(goal, moment, back)
        )

    def why_not(self, goal: Term, moment: int, back: int = 0) -> list[Reason]:
        """What keeps a goal from holding, or for a fluent with inertia, from beginning."""
        if not self._open(goal, moment, False):
            return []
        if matches(goal, "\\+", 1):
            return self._met(tuple(self.instances(goal[1], moment)[:1]), moment, back)
        if matches(goal, ";", 2) or matches(goal, ",", 2):
            return [each for way in self._branches(goal, moment) for each in self._shortfall(way, moment, back)]
        if matches(goal, "heldFor", 3) and not self.rules(goal):
            return self._too_short(("holdsAt", valued(goal[1]), NOW), moment, back)
        found = self._elsewhen(goal, moment)
        rules = [rule for rule in self.rules(goal) if rule.clause.source not in library().sources]
        found += self._failures([(rule, moment) for rule in rules], back)
        if matches(goal, "holdsAt", 2) and back < self.depth:
            found += self._not_begun(goal, moment, back)
        return found

    def _too_short(self, holds: Term, moment: int, back: int) -> list[Reason]:
        if not (held := self.instances(holds, moment)) or self.probe.chances([held[0].literal], moment)[0] < 0.5:
            return self.ended_or_failed(holds, moment, back)
        since = last_true(self.probe.history(held[0].literal ^ 1), 0, moment)
        elapsed = "" if since is None else f" for {length(self.probe.time(moment) - self.probe.time(since + 1))}"
        text = f"{self._name(held[0].goal, moment)} has held only{elapsed or ' since the start'}"
        return [Reason("note", text, because=self.why(held[0].goal, moment, back))]

    def _elsewhen(self, goal: Term, moment: int) -> list[Reason]:
        """When the stream does have an event, or an input fluent."""
        rows = [rows for term, rows in self.solver.inputs.candidates(goal) if could_match(goal, term)]
        if not rows:
            known = self.rules(goal) or self._change(goal) or self.holds(goal) != FALSE
            return [Reason("note", "the stream never has it")] if matches(goal, "happensAt", 2) and not known else []
        if readings := self._readings(goal, moment):
            return readings
        [series] = self.probe.possible([self.circuit.any_of([each for _, each in self.solver.from_stream(goal)])])
        nearest = {"last at": last_true(series, 0, moment), "next at": first_true(series, moment + 1)}
        times = [f"{word} {when(self.probe.time(at))}" for word, at in nearest.items() if at is not None]
        return [Reason("note", f"the stream has it {' and '.join(times)}" if times else "the stream never has it")]

    def _not_begun(self, goal: Term, moment: int, back: int) -> list[Reason]:
        rules = self.rules(("initiatedAt", goal[1], NOW))
        if not rules:
            starts = self.rules(("initially", goal[1]))
            known = starts or self.rules(goal) or self.holds(goal) != FALSE
            return (
                [citing(rule.clause) for rule in starts[:BRANCHES]]
                if known
                else [Reason("note", "no rule makes it hold")]
            )
        ended = [turn for value in self.values(goal) for turn in turns(self.probe, value, moment)[1][:1]]
        first = max((turn.moment + 1 for turn in ended if turn.weight >= 0.5), default=1)
        tried = [(rule, self.closest(rule, first, moment)) for rule in rules[:FAILING_RULES]]
        last = min(moment, self.probe.end) - 1
        found = self._failures([(rule, last if at is None else at) for rule, at in tried], back + 1, dated=True)
        if not back and (at := first_true(self.probe.history(self.holds(("initiatedAt", goal[1], NOW))), moment)):
            found.append(
                Reason("note", f"it is next initiated at {when(self.probe.time(at))}, and holds only after that")
            )
        return found

    def _failures(self, tried: list[tuple[Rule, int]], back: int, dated: bool = False) -> list[Reason]:
        """Where each rule falls short. Those that came closest are first."""
        ways = [(rule, moment, way) for rule, moment in tried for way in self.firings(rule, moment)[:1]]
        ways = [each for each in ways if not is_trigger(each[2].failed)]
        timed = self.probe.statements.timing.is_timed
        ways.sort(key=lambda each: (each[2].failed is not None, -sum(timed(met.goal) for met in each[2].conditions)))
        shown, found = max(2, FAILING_RULES >> back if back > dated else FAILING_RULES), []
        for rule, moment, way in ways[:shown]:
            reason = citing(rule.clause, self.probe.chances([way.literal], moment)[0], self.probe.time(moment))
            reason.because = self._shortfall(way, moment, back, bool(rule.clause.weights))
            if dated and any(timed(condition.goal) for condition in way.conditions):
                reason.because.insert(0, Reason("note", f"it came closest at {when(reason.time)}", time=reason.time))
            found.append(reason)
        return found + [Reason("note", f"and {_count(len(ways) - shown, 'more rule')}")] * (len(ways) > shown)

    def _shortfall(self, way: Way, moment: int, back: int, drawn: bool = False) -> list[Reason]:
        """The conditions that were met, and the one that failed or was least probable."""
        met, failed, probability = way.conditions, way.failed, 0.0
        if failed is None:
            chances = self.probe.chances([condition.literal for condition in met], moment)
            if (probability := min(chances, default=1)) > 0.5:
                if not drawn and not self.is_live(way.literal, moment):
                    note = "no event or tick of the clock sets the rule off then"
                else:
                    note = "the rule's own probability is the rest" if drawn else "these seldom hold together"
                return [*self._met(met, moment, back, brief=True), Reason("note", note)]
            weakest = chances.index(probability)
            met, failed = met[:weakest] + met[weakest + 1 :], met[weakest].goal
        elif (probability := self.probe.chances([self.holds(failed)], moment)[0]) > 0:
            text = f"{self._name(failed, moment)}, which cannot hold together with the rest"
            return [
                *self._met(met, moment, back, brief=True),
                Reason("fails", text, probability, self.probe.time(moment)),
            ]
        reason = Reason("fails", self._name(failed, moment), probability, self.probe.time(moment))
        if self.probe.statements.timing.is_timed(failed) or matches(failed, "\\+", 1) or probability:
            reason.because = self.ended_or_failed(failed, moment, back)
        return [*self._met(met, moment, back, brief=True), reason]


def _first(pair: tuple[Turn, Term]) -> Turn:
    return pair[0]


def _count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"
