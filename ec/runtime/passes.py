"""Filtering, smoothing and the best history of one part, a block of steps at a time.

The way back recomputes each block from the belief at its start, so memory does not grow with the stream.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from ec.runtime import diagram_kernels as kernels
from ec.runtime.diagram import GrowingDiagram, Grown, extended
from ec.runtime.diagram_kernels import Block
from ec.runtime.feed import Feed
from ec.runtime.series import Series, changes

BLOCK_CELLS = 2_000_000
Result = TypeVar("Result")
_NO_COUNTS = np.zeros(0)


class Impossible(Exception):
    """The evidence rules out every world at this moment."""

    def __init__(self, moment: int) -> None:
        self.moment = moment


class Beliefs(NamedTuple):
    series: list[Series]  # for each state that the part reports
    log_likelihood: float


class _Filtered(NamedTuple):
    block: Block
    beliefs: np.ndarray
    log_totals: np.ndarray
    readings: np.ndarray

    @property
    def last(self) -> np.ndarray:
        return self.beliefs[len(self.log_totals) % len(self.beliefs)].copy()


class Passes:
    def __init__(self, diagram: GrowingDiagram, feed: Feed, lasting: list[bool]) -> None:
        self.diagram, self.feed, self.lasting = diagram, feed, lasting

    def filter(self, revise: bool) -> Beliefs:
        """With `revise`, the evidence of a step also bears on the state that it started from."""
        pieces, log_likelihood = [], 0.0
        for start, end, filtered in self._blocks(partial(self._forward, keep=revise), np.ones(1)):
            log_likelihood += filtered.log_totals.sum()
            before = None
            if revise:
                before, _ = self._backward(filtered, filtered.last, False, _NO_COUNTS)
            pieces.append(self._series(start, end, filtered.readings, before))
        return Beliefs(_joined(pieces), log_likelihood)

    def smooth(self, counts: np.ndarray = _NO_COUNTS) -> Beliefs:
        """`counts`, if given, gains the expected number of uses of each weight of the diagram."""
        checkpoints, log_likelihood = [], 0.0
        for start, end, filtered in self._blocks(partial(self._forward, keep=True, read=False), np.ones(1)):
            log_likelihood += filtered.log_totals.sum()
            checkpoints.append((start, end, filtered.beliefs[0].copy()))
        pieces: list[list[Series]] = []
        posterior = filtered.last
        posterior[posterior < 0] = np.exp(posterior[posterior < 0])
        for start, end, belief in reversed(checkpoints):
            if pieces:
                filtered = _retried(partial(self._forward, start, end, belief, keep=True, read=False))
            readings, posterior = self._backward(filtered, posterior, True, counts)
            pieces.append(self._series(start, end, readings))
        return Beliefs(_joined(pieces[::-1]), log_likelihood)

    def best(self) -> Beliefs:
        checkpoints, scores = [], np.zeros(1)
        for start, end, best in self._blocks(self._maximise, scores):
            checkpoints.append((start, end, scores))
            scores = best.last
        pieces: list[list[Series]] = []
        state = int(scores.argmax())
        for start, end, scores in reversed(checkpoints):
            if pieces:
                best = _retried(partial(self._maximise, start, end, scores))
            readings = np.zeros((end - start, len(self.lasting)))
            state = self.diagram.run(kernels.trace, best.block, best.came_from, state, readings)
            pieces.append(self._series(start, end, readings))
        return Beliefs(_joined(pieces[::-1]), np.nan)

    def _blocks(
        self, run: Callable[[int, int, np.ndarray], Result], carried: np.ndarray
    ) -> Iterator[tuple[int, int, Result]]:
        """Run forward. Blocks start short, while the diagram is growing and they must often be run again."""
        start, length = 0, 256
        while start < len(self.feed.moments):
            length = min(length, max(16, BLOCK_CELLS // max(self.diagram.capacity, self.feed.width)))
            end = min(start + length, len(self.feed.moments))
            with suppress(Grown):
                result = run(start, end, carried)
                yield start, end, result
                start, length, carried = end, 8 * length, result.last  # type: ignore[attr-defined]

    def _forward(self, start: int, end: int, belief: np.ndarray, keep: bool, read: bool = True) -> _Filtered:
        block, steps = self.feed.block(start, end), end - start
        beliefs = np.zeros((steps + 1 if keep else 2, self.diagram.capacity))
        beliefs[0, : len(belief)] = belief
        filtered = _Filtered(block, beliefs, np.empty(steps), np.empty((steps, len(self.lasting) if read else 0)))
        self._check(start, end, self.diagram.run(kernels.forward, *filtered))
        return filtered

    def _backward(
        self, filtered: _Filtered, posterior: np.ndarray, hindsight: bool, counts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        def attempt() -> tuple[np.ndarray, np.ndarray]:
            readings = np.empty((len(filtered.log_totals), len(self.lasting)))
            earlier, gained = posterior.copy(), np.zeros_like(counts)
            self.diagram.run(kernels.backward, *filtered[:3], earlier, hindsight, readings, gained)
            counts[:] += gained
            return readings, earlier

        return _retried(attempt)

    def _maximise(self, start: int, end: int, scores: np.ndarray) -> "_Best":
        came_from = np.empty((end - start, self.diagram.capacity), np.int32)
        best = _Best(self.feed.block(start, end), extended(scores, self.diagram.capacity, -np.inf), came_from)
        self._check(start, end, self.diagram.run(kernels.maximise, *best))
        return best

    def _check(self, start: int, end: int, done: int) -> None:
        if done < end - start:
            raise Impossible(int(self.feed.moments[start + done]))

    def _series(self, start: int, end: int, after: np.ndarray, before: np.ndarray | None = None) -> list[Series]:
        series = []
        for column, lasting in enumerate(self.lasting):
            moments, values, starting = self.feed.moments[start:end], after[:, column], self.feed.starting[start:end]
            if before is not None and lasting:  # the state before a step is the one after the moment before
                real = np.column_stack([~starting, np.ones_like(starting)])
                moments = np.column_stack([moments - 1, moments])[real]
                values, starting = np.column_stack([before[:, column], values])[real], starting.repeat(2)[real.ravel()]
            kept = changes(values, starting)
            series.append(Series(moments[kept], values[kept]))
        return series


class _Best(NamedTuple):
    block: Block
    last: np.ndarray
    came_from: np.ndarray


def _retried(attempt: Callable[[], Result]) -> Result:
    while True:
        with suppress(Grown):
            return attempt()


def _joined(pieces: list[list[Series]]) -> list[Series]:
    return [Series.joined(list(column)) for column in zip(*pieces, strict=True)]
