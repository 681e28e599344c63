"""Compiling the step with no stream to look at.

The compiler is given examples of what may happen. Wherever it expects the moments at which something happens, it gets
a key instead; `Sources` says what each key stands for, so that it can be worked out when the time comes.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ec.compiler.columns import Columns
from ec.compiler.ground import Grounding, grounded
from ec.compiler.shapes import Occurrences, Shape
from ec.compiler.statements import TRIGGER, Statements
from ec.compiler.step import Definition, State, Step, Timer
from ec.compiler.stream import Likelihood, Observation, Stream
from ec.compiler.timeline import MINUTE, Calendar, Timeline
from ec.errors import Place
from ec.live.rows import SUBSTEPS, Input, Observed, Stamp, arranged, certain
from ec.prolog.arithmetic import COMPARISONS
from ec.prolog.circuit import FALSE, TRUE, Circuit
from ec.prolog.index import Index
from ec.prolog.unification import NOW, Column, columns_in, could_match, origins
from ec.syntax.clauses import FLUENT_EVENTS
from ec.syntax.terms import Term, Var, indicator, is_ground, is_number, matches, show

STARTING = 0  # the key of the first moment, since that moment is 0
# Soft evidence has three keys: for its two layers, if it needs them, and for its plain value.
FOR_TRUE, FOR_FALSE, PLAIN = range(3)
# An example is a stamp, the name of a condition that has been true, or one of these two.
Example = Stamp | str
FURTHER = "further"  # each doubles how far a counter is followed
ONLY_AS_SEEN = "only as seen"  # as in a recording, a condition that has never been true is left out
_NOT_FROM_OUTSIDE = {*(name for name, _ in FLUENT_EVENTS), "clock", "every", TRIGGER}
_FIRST_REACH = 12
_SOFT_SAMPLE = 2.0  # scaled by the compiler to 1 and 0.5, which tells those layers apart


class Computed(NamedTuple):
    """A guard, or with no `compare` the weights of a choice; the key after its own then says that they are wrong."""

    key: int
    expressions: list[Term]
    reads: frozenset[Column]
    compare: Callable[[Any, Any], Any] | None


class Level(NamedTuple):
    """A test of the time that can change only at `edges`, or if there are none at multiples of `period`."""

    key: int  # of its rises; the next is that of its falls
    test: Callable[[np.ndarray], np.ndarray]
    period: int
    edges: np.ndarray | None = None


@dataclass
class Sources:
    count: int = STARTING + 1
    keys: dict[Input | Observed, int] = field(default_factory=dict)
    uncertain: set[Input] = field(default_factory=set)
    valued: frozenset[tuple[Shape, int]] = frozenset()
    computed: list[Computed] = field(default_factory=list)
    marks: list[tuple[int, int, int]] = field(default_factory=list)  # key, period, phase
    levels: list[Level] = field(default_factory=list)
    asked: dict[Term, None] = field(default_factory=dict)  # the goals that were looked for in the stream
    unseen: dict[int, str] = field(default_factory=dict)  # the conditions that were left out, by key
    # If some fluent keeps taking new values: for how many steps they suffice, and whether any moment may be one.
    reach: int = 0
    restless: bool = False

    def new(self, keys: int = 1) -> int:
        self.count += keys
        return self.count - keys


def key_of(layer: Any) -> int:
    """The key under which a streamed layer finds its weights."""
    second = isinstance(layer, Occurrences) and layer.weights[0, 0] == 1 / _SOFT_SAMPLE
    return int(layer.moments[0]) + second


def compile_step(statements: Statements, calendar: Calendar, examples: Sequence[Example]) -> tuple[Step, Sources]:
    """The step for any stream that has no more kinds of rows than the examples."""
    stamps = [each for each in examples if not isinstance(each, str)]
    substeps = max((row[2] + 1 for stamp in stamps for row in stamp), default=1)
    first = np.array([0 if calendar.wall_clock else -1])
    timeline = Timeline(calendar, None, first, first + 1, SUBSTEPS if calendar.wall_clock else substeps)
    stream = _Examples(timeline, first, {})
    stream.stamps, stream.meant = stamps, statements.observed
    stream.notes = [each for each in examples if isinstance(each, str)]
    return grounded(statements, stream, kind=_Grounding).result, stream.sources


def looked_for(statements: Statements, sources: Sources) -> list[Stamp]:
    """The events that the rules look for by name, and do not derive themselves."""
    heads = Index((head, None) for rule in statements.rules for head in rule.heads if matches(head, "happensAt", 2))

    def is_outside(goal: Term) -> bool:
        named = matches(goal, "happensAt", 2) and is_ground(goal) and not columns_in(goal[1])
        if not named or indicator(goal[1])[0] in _NOT_FROM_OUTSIDE or matches(goal[1], "=", 2):
            return False
        return not any(could_match(head, goal) for head, _ in heads.candidates(goal))

    return [(certain(show(goal[1])),) for goal in sources.asked if is_outside(goal)]


def is_fickle(step: Step) -> bool:
    """Whether its rows can depend on what it is compiled for, and not just on what has happened so far."""
    if any(type(each.query.time) is not Var and not is_ground(each.query.goal) for each in step.answers):
        return True  # there is a row for each instance that is known, even if it is 0
    if step.stream.timeline.stride == 1:
        return False
    # These are read at each step; which stamps are steps, and whether they are read before it, depends on the events.
    if any(not (each.stated and each.stated[2]) for each in step.constraints):
        return True
    meaning, momentary = step.circuit.meaning, [each.now for each in step.answers if not each.lasting]
    with_no_event = step.circuit.substitute(
        momentary, lambda leaf: FALSE if isinstance(meaning[leaf >> 1], Occurrences | Timer) else leaf
    )
    return any(literal != FALSE for literal in with_no_event)


class _Examples(Stream):
    stamps: Sequence[Stamp]
    notes: Sequence[str]
    meant: Callable[[Term], Term]
    sources: Sources

    def inputs(self, valued: set[tuple[Shape, int]]) -> Iterator[Occurrences]:
        sources = self.sources = Sources(valued=frozenset(valued))
        for stamp in self.stamps:
            for _, name, weight, _ in arranged(stamp, valued, self.meant):
                if name not in sources.keys:
                    sources.keys[name] = sources.new(1 if isinstance(name, Input) else PLAIN + 1)
                if isinstance(name, Input) and weight != 1:
                    sources.uncertain.add(name)
        self.observations, self.likelihoods = [], []
        for name, key in sources.keys.items():
            tag = np.array([key])
            if isinstance(name, Input):
                found = Occurrences(tag, np.ones(1) if name in sources.uncertain else None, shape=name.shape)
                named, positions = dict(name.named), range(len(name.shape.numbers))
                found.goal = name.shape.filled([named.get(n, Column("payload", (found, n))) for n in positions])
                yield found
            elif name.truth is None:
                self.likelihoods.append(Likelihood(name.goal, tag, np.array([_SOFT_SAMPLE])))
            else:
                self.observations.append(Observation(name.goal, name.truth, tag, lambda _: Place("events")))


class _Grounding(Grounding):
    def __init__(self, statements: Statements, stream: Any, inputs: list[Occurrences]) -> None:
        super().__init__(statements, stream, inputs)
        self.solver.columns = _Columns(self.circuit, self.timeline, stream.sources, stream.notes)
        self.solver.inputs = _Noting(inputs, stream.sources.asked)
        self.sources, self.rounds = stream.sources, 0
        self.reach = _FIRST_REACH << stream.notes.count(FURTHER)

    def _most_steps(self) -> int:
        """As in a recording, a counter is followed only as far as the stream could have taken it."""
        self.rounds += 1
        if self.rounds > self.reach:
            timers = any(isinstance(meaning, Timer) for meaning in self.circuit.meaning.values())
            self.sources.reach, self.sources.restless = self.reach, timers or self.solver.self_starting
        return self.reach


class _Noting(Index[Occurrences]):
    """The inputs, and a note of each goal that is looked for among them."""

    def __init__(self, inputs: list[Occurrences], asked: dict[Term, None]) -> None:
        super().__init__((found.goal, found) for found in inputs)
        self.asked = asked

    def candidates(self, goal: Term) -> list[tuple[Term, Occurrences]]:
        self.asked[goal] = None
        return [entry for entry in super().candidates(goal) if could_match(entry[0], goal)]


class _Columns(Columns):
    def __init__(self, circuit: Circuit, timeline: Timeline, sources: Sources, notes: Sequence[str]) -> None:
        super().__init__(circuit, timeline)
        self.sources, self.seen = sources, set(notes) if ONLY_AS_SEEN in notes else None
        self._inputs = {key: name for name, key in sources.keys.items()}
        self._condition = ""  # the name of the one being worked out
        self.guard, self.marks, self.time_of_day, self.weekday, self.during = map(
            self._naming, (self.guard, self.marks, self.time_of_day, self.weekday, self.during)
        )

    def _naming(self, condition: Any) -> Any:
        def named(*arguments: Term) -> int:
            self._condition = f"{condition.__name__}{self._text(arguments)}"
            return condition(*arguments)

        return named

    def _text(self, term: Term) -> str:
        """The same in each compilation."""
        if isinstance(term, Occurrences):
            return repr(self._inputs[int(term.moments[0])])
        if type(term) is Column:
            return f"{term.function}{self._text(term.arguments)}"
        return f"({','.join(map(self._text, term))})" if type(term) is tuple else repr(term)

    def _pulse(self, key: int, what: str = "holds") -> int:
        name = f"{self._condition} {what}"
        if self.seen is None or name in self.seen:
            return self.occurring(np.array([key]))
        self.sources.unseen[key] = name
        return FALSE

    def values(self, expressions: list[Term]) -> tuple[np.ndarray, list[np.ndarray]]:
        """Two samples of a choice's weights, one sound and one not, so that the compiler allows for both."""
        key = self._compute(expressions, None)
        return np.array([key, key + 1]), [np.array([0.0, np.nan])] * len(expressions)

    def _compute(self, expressions: list[Term], compare: Callable[[Any, Any], Any] | None) -> int:
        reads = frozenset(origins(("", *expressions)))
        if NOW in reads and self.timeline.calendar.wall_clock:
            super().values(expressions)  # refuses
        self.sources.computed.append(Computed(self.sources.new(2), expressions, reads, compare))
        return self.sources.computed[-1].key

    def _guard(self, comparison: str, left: Term, right: Term) -> int:
        if self.timeline.calendar.wall_clock or origins(("", left, right)) != {NOW}:
            return self._pulse(self._compute([left, right], COMPARISONS[comparison]))
        if NOW in (left, right) and (is_number(left) or is_number(right)):
            return super()._guard(comparison, left, right)

        def test(times: np.ndarray) -> np.ndarray:
            line = Timeline(self.timeline.calendar, None, times[:1] - 1, times[-1:], 1)
            return COMPARISONS[comparison](*Columns(self.circuit, line).values([left, right])[1])

        return self._following(test, 1)

    def _level_at(self, moments: np.ndarray, test: Callable[[np.ndarray], np.ndarray]) -> int:
        return self._following(test, MINUTE)

    def _level_with_edges(self, edges: np.ndarray, test: Callable[[np.ndarray], np.ndarray]) -> int:
        return self._following(test, 0, edges)

    def _following(self, test: Callable[[np.ndarray], np.ndarray], period: int, edges: np.ndarray | None = None) -> int:
        key, circuit = self.sources.new(2), self.circuit
        self.sources.levels.append(Level(key, test, period, edges))
        rises, falls = self._pulse(key, "rises"), self._pulse(key + 1, "falls")
        if FALSE in (rises, falls):
            return FALSE if rises == FALSE else TRUE

        def define() -> Definition:
            successor = circuit.either(rises, circuit.both(level, falls ^ 1))
            return Definition(rises, successor, circuit.either(rises, falls))

        level = circuit.leaf(State("the time", define))
        return level

    def _marks(self, period: int, phase: int = 0) -> int:
        if self.timeline.calendar.wall_clock:
            self.timeline.marks(period, phase)  # refuses, if it needs a zone that is not known
        self.sources.marks.append((key := self.sources.new(), period, phase))
        return self._pulse(key)
