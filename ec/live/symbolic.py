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
from ec.compiler.statements import Statements
from ec.compiler.step import Definition, State, Step, Timer
from ec.compiler.stream import Likelihood, Observation, Stream
from ec.compiler.timeline import MINUTE, Calendar, Timeline
from ec.errors import Place
from ec.live.rows import SUBSTEPS, Input, Observed, Stamp, arranged
from ec.prolog.arithmetic import COMPARISONS
from ec.prolog.circuit import Circuit
from ec.prolog.index import Index
from ec.prolog.unification import NOW, Column, could_match, origins
from ec.syntax.terms import Term, is_number

STARTING = 0  # the key of the first moment, since that moment is 0
# Soft evidence has three keys: for its two layers, if it needs them, and for its plain value.
FOR_TRUE, FOR_FALSE, PLAIN = range(3)
FURTHER: Stamp = ()  # among the examples, it doubles how far a counter is followed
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


def compile_step(statements: Statements, calendar: Calendar, examples: Sequence[Stamp]) -> tuple[Step, Sources]:
    """The step for any stream that has no more kinds of rows than the examples."""
    substeps = max((row[2] + 1 for stamp in examples for row in stamp), default=1)
    first = np.array([0 if calendar.wall_clock else -1])
    timeline = Timeline(calendar, None, first, first + 1, SUBSTEPS if calendar.wall_clock else substeps)
    stream = _Examples(timeline, first, {})
    stream.examples, stream.meant = examples, statements.observed
    return grounded(statements, stream, kind=_Grounding).result, stream.sources


class _Examples(Stream):
    examples: Sequence[Stamp]
    meant: Callable[[Term], Term]
    sources: Sources

    def inputs(self, valued: set[tuple[Shape, int]]) -> Iterator[Occurrences]:
        sources = self.sources = Sources(valued=frozenset(valued))
        for stamp in self.examples:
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
        self.solver.columns = _Columns(self.circuit, self.timeline, stream.sources)
        self.solver.inputs = _Noting(inputs, stream.sources.asked)
        self.sources, self.rounds = stream.sources, 0
        self.reach = _FIRST_REACH << stream.examples.count(FURTHER)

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
    def __init__(self, circuit: Circuit, timeline: Timeline, sources: Sources) -> None:
        super().__init__(circuit, timeline)
        self.sources = sources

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
            return self.occurring(np.array([self._compute([left, right], COMPARISONS[comparison])]))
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
        rises, falls = self.occurring(np.array([key])), self.occurring(np.array([key + 1]))

        def define() -> Definition:
            successor = circuit.either(rises, circuit.both(level, falls ^ 1))
            return Definition(rises, successor, circuit.either(rises, falls))

        level = circuit.leaf(State("the time", define))
        return level

    def _marks(self, period: int, phase: int = 0) -> int:
        if self.timeline.calendar.wall_clock:
            self.timeline.marks(period, phase)  # refuses, if it needs a zone that is not known
        self.sources.marks.append((self.sources.new(), period, phase))
        return self.occurring(np.array(self.sources.marks[-1][:1]))
