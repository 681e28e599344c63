"""What one part reads from the stream: the moments at which it is stepped, and its inputs then."""

import numpy as np

from ec.compiler.columns import positions
from ec.compiler.cut import Plan
from ec.compiler.layout import Layout
from ec.compiler.timeline import merged
from ec.runtime.diagram import GrowingDiagram
from ec.runtime.diagram_kernels import Block
from ec.runtime.logic import Toggles, true_moments


class Feed:
    def __init__(self, layout: Layout, diagram: GrowingDiagram, toggles: Toggles, plan: Plan) -> None:
        timeline = plan.step.stream.timeline
        part, bit_of = layout.part, {node: bit for bit, node in enumerate(layout.states)}
        weightings = [weighting for cluster in part.clusters for weighting in cluster.weightings]
        # On a wall-clock log, the state just after a stamp is the one before the next moment.
        self.soft_delay = int(timeline.calendar.wall_clock)
        self.soft = [(bit_of[state], weighting.moments, weighting.values) for state, weighting in weightings]
        self.moments = true_moments(
            toggles[layout.wake], int(timeline.ends[-1]), lambda: plan.step.place_of(layout.names(plan))
        )
        self.soft_moments = {id(moments): moments for _, moments, _ in self.soft}
        if self.soft:
            self.moments = merged([self.moments, *(each + self.soft_delay for each in self.soft_moments.values())])
        self.starting = np.zeros(len(self.moments), bool)
        self.starting[np.searchsorted(self.moments, timeline.starts)] = True
        self.letter = diagram.letters(self._signal_words([toggles[signal] for signal in layout.signals]))
        self.streamed = {
            number: (layer.moments, layer.weights)
            for number, layer in enumerate(layout.layers)
            if layer.moments is not None
        }
        self.soft_column = _columns(len(bit_of), list(dict.fromkeys(bit for bit, _, _ in self.soft)))
        self.reading_column = _columns(len(bit_of), [bit_of[state] for state in part.read])
        self.constrained = any(cluster.constraints for cluster in part.clusters)
        self.has_evidence = self.constrained or bool(weightings)
        # Whether the evidence of a step is about the state that it starts from, at that state's own time.
        self.revises = bool(weightings) if timeline.calendar.wall_clock else self.has_evidence
        self.timeline = timeline
        self.streamed_width = sum(weights.shape[1] for _, weights in self.streamed.values())
        self.width = self.streamed_width + len(self.soft) + len(part.read)

    def _signal_words(self, signals: list[np.ndarray]) -> np.ndarray:
        """The values of the signals at each step, 64 to a word."""
        flips = np.zeros((max(1, -(-len(signals) // 64)), len(self.moments) + 1), np.uint64)
        for number, toggles in enumerate(signals):
            np.bitwise_xor.at(flips[number // 64], np.searchsorted(self.moments, toggles), np.uint64(1 << number % 64))
        return np.bitwise_xor.accumulate(flips, axis=1)[:, :-1].view(np.int64).T

    def revisable(self, moments: np.ndarray) -> np.ndarray | np.bool:
        """Which of these steps start from a state of their own time."""
        return moments % self.timeline.stride != 0 if self.timeline.calendar.wall_clock else np.True_

    def block(self, start: int, end: int) -> Block:
        moments = self.moments[start:end]
        weights, column = np.zeros((len(moments), self.streamed_width)), 0
        for when, values in self.streamed.values():
            steps, rows = _meeting(moments, when)
            weights[steps, column : column + values.shape[1]] = values[rows]
            column += values.shape[1]
        soft = np.ones((self.soft_column.max(initial=-1) + 1, len(moments)))
        met = {key: _meeting(moments - self.soft_delay, when) for key, when in self.soft_moments.items()}
        for bit, when, values in self.soft:
            steps, rows = met[id(when)]
            soft[self.soft_column[bit], steps] *= values[rows]
        return Block(
            self.letter[start:end],
            self.starting[start:end],
            np.array(list(self.streamed), np.int64),
            weights,
            self.soft_column,
            soft.T.copy(),
            self.reading_column,
            self.has_evidence,
        )


def _meeting(moments: np.ndarray, when: np.ndarray) -> tuple[np.ndarray | slice, np.ndarray | slice]:
    """The positions in each of two sorted sequences of the moments that they share."""
    first, last = np.searchsorted(when, [moments[0], moments[-1] + 1])
    if np.array_equal(when[first:last], moments):
        return slice(None), slice(first, last)
    steps, present = positions(moments, when[first:last])
    return steps[present], first + np.flatnonzero(present)


def _columns(bits: int, chosen: list[int]) -> np.ndarray:
    columns = np.full(bits, -1)
    columns[chosen] = np.arange(len(chosen))
    return columns
