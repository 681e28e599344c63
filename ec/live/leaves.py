"""Turning the rows of a stamp into the leaves to raise, and the weights to load."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ec.compiler.timeline import Timeline
from ec.live.agenda import Pulses
from ec.live.kernels import Weights
from ec.live.rows import Input, Observed, Stamp, arranged
from ec.live.symbolic import FOR_FALSE, FOR_TRUE, PLAIN, Computed, Sources
from ec.prolog.arithmetic import evaluate_column
from ec.prolog.index import Index
from ec.prolog.unification import NOW, Column, could_match
from ec.runtime.logic import Network
from ec.syntax.terms import Term

_REMEMBERED = 4096
_MOST_UNASKED = 1000


class Prepared(NamedTuple):
    """Moments are counted from the start of the stamp."""

    moments: np.ndarray
    leaves: np.ndarray
    weights: dict[int, Weights]
    soft: dict[int, Weights]


class Leaves:
    def __init__(self, sources: Sources, network: Network, timeline: Timeline, meant: Callable[[Term], Term]) -> None:
        self.sources, self.meant = sources, meant
        self.substeps, self.offset = timeline.substeps, int(timeline.calendar.wall_clock)
        self.nodes: dict[int, list[int]] = defaultdict(list)
        for node, tag in network.inputs:
            self.nodes[int(tag[0])].append(node)
        self.known: dict[tuple[Stamp, Pulses], Prepared] = {}
        # Stamps with rows that the step was not compiled for: those that some rule looks for, and the others.
        self.missing: list[Stamp] = []
        self.unasked: list[Stamp] = []
        self._noted: set[object] = set()
        self._asked = Index(sources.asked.items())
        self._computed: dict[int | None, list[Computed]] = defaultdict(list)  # by the key of an event that each reads
        for computed in sources.computed:
            self._computed[min(map(_key_read, computed.reads - {NOW}), default=None)].append(computed)

    def prepare(self, time: int, stamp: Stamp, pulses: Pulses) -> Prepared:
        raised, timeless = list(pulses), True
        weights: dict[int, Weights] = defaultdict(dict)
        soft: dict[int, Weights] = defaultdict(dict)
        payloads: dict[int, dict[int | None, tuple[float, ...]]] = defaultdict(dict)
        if None in self._computed and time >= 0:
            payloads[0][None] = ()
        for substep, name, weight, numbers in arranged(stamp, self.sources.valued, self.meant):
            if (key := self._key(stamp, substep, name, weight)) is None:
                continue
            moment = substep + self.offset
            raised.append((moment, key))
            if isinstance(name, Input):
                weights[moment][key], payloads[moment][key] = (weight,), numbers
            elif name.truth is None:
                scale = max(weight, 1)
                weights[moment] |= {key + FOR_TRUE: (weight / scale,), key + FOR_FALSE: (1 / scale,)}
                soft[moment + self.offset][key + PLAIN] = (weight,)
        for moment, present in payloads.items() if self._computed else ():
            values: dict[Column, np.ndarray] = {}
            for computed in (each for key in present for each in self._computed.get(key, ())):
                timeless &= NOW not in computed.reads
                if (found := _evaluated(computed, time, present, values)) is None:
                    continue
                if computed.compare:
                    raised += [(moment, computed.key)] if computed.compare(*found) else []
                elif all(weight >= -1e-12 for weight in found) and sum(found) <= 1 + 1e-9:
                    weights[moment][computed.key] = tuple(min(max(weight, 0.0), 1.0) for weight in found)
                else:
                    raised.append((moment, computed.key + 1))
        rows = sorted((moment, node) for moment, key in raised for node in self.nodes.get(key, ()))
        moments, leaves = np.array([row[0] for row in rows], np.int64), np.array([row[1] for row in rows], np.int32)
        prepared = Prepared(moments, leaves, dict(weights), dict(soft))
        if timeless and not self.missing and None not in self._computed:
            if len(self.known) >= _REMEMBERED:
                self.known.clear()
            self.known[stamp, pulses] = prepared
        return prepared

    def _key(self, stamp: Stamp, substep: int, name: Input | Observed, weight: float) -> int | None:
        """The key of a row; None if the step has no use for it, or must first be compiled again."""
        key = self.sources.keys.get(name)
        if substep >= self.substeps:
            self._note(substep, stamp, self.missing)
        elif key is None:
            if isinstance(name, Observed) or self._is_asked(name):
                self._note((name, weight == 1), stamp, self.missing)
            elif len(self.unasked) < _MOST_UNASKED:
                self._note((name, weight == 1), stamp, self.unasked)
        elif weight != 1 and isinstance(name, Input) and name not in self.sources.uncertain and key in self.nodes:
            self._note((name, False), stamp, self.missing)
        else:
            return key
        return None

    def _is_asked(self, name: Input) -> bool:
        named = dict(name.named)
        goal = name.shape.filled([named.get(n, Column("payload")) for n in range(len(name.shape.numbers))])
        return any(could_match(asked, goal) for asked, _ in self._asked.candidates(goal))

    def _note(self, novelty: object, stamp: Stamp, examples: list[Stamp]) -> None:
        if novelty not in self._noted:
            self._noted.add(novelty)
            if stamp not in examples[-1:]:
                examples.append(stamp)

    def forget(self) -> None:
        """Forget what was new, since its rows have been taken back."""
        self.missing.clear()
        self.unasked.clear()
        self._noted.clear()


def _key_read(payload: Column) -> int:
    return int(payload.arguments[0].moments[0])


def _evaluated(
    computed: Computed, time: int, present: dict[int | None, tuple[float, ...]], values: dict[Column, np.ndarray]
) -> list[float] | None:
    """The values of the expressions, if every event that they read is there."""
    for column in computed.reads:
        if column not in values:
            if column == NOW:
                values[column] = np.int64(time)  # type: ignore[assignment]
            elif (numbers := present.get(_key_read(column))) is None:
                return None
            else:
                values[column] = np.float64(numbers[column.arguments[1]])  # type: ignore[assignment]
    return [float(evaluate_column(expression, values)) for expression in computed.expressions]
