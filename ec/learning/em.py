"""Expectation maximisation, and how firmly the data fix what it finds."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ec.learning.expectation import Expected
from ec.learning.weights import Weights

TOLERANCE = 1e-10  # change of any share in a step, at which EM has settled
NEVER = 1e-5  # a head that is expected to have been drawn fewer times than this gets the weight 0
FLAT = 1e-5  # a direction is left open if the data hold less than this part of what seeing every draw would tell
MOST_JUDGED = 200  # judging the estimates takes an E step for each


class Judgement(NamedTuple):
    errors: np.ndarray  # standard error of each share; NaN where there is none
    ambiguous: np.ndarray  # other values explain the data as well
    saddle: bool  # other values nearby explain them better


def touched(weights: Weights, shares: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The shares of clauses on which the likelihood has any slope, at a point with no symmetries.

    Being drawn is not enough: a draw that nothing observed depends on is counted just as its weights expect.
    """
    total = weights.sums(counts)
    return weights.sums(np.abs(counts - total * shares) > 1e-9 * total * shares) > 0


class Maximiser:
    def __init__(
        self, expect: Callable[[np.ndarray], Expected], weights: Weights, free: np.ndarray, prior: np.ndarray
    ) -> None:
        """Only the `free` shares move. `prior` is added to the counts."""
        self.expect, self.weights, self.free, self.prior = expect, weights, free, prior * free
        self.steps = 0

    def step(self, shares: np.ndarray) -> tuple[np.ndarray, float]:
        """One iteration: the next shares, and the score of these."""
        self.steps += 1
        counts, log_likelihood = self.expect(shares)
        counts = counts + self.prior
        total, believed = self.weights.sums(counts), self.prior > 0
        score = log_likelihood + self.prior[believed] @ np.log(shares[believed])
        return np.divide(counts, total, out=shares.copy(), where=self.free & (total > 0)), float(score)

    def climb(self, shares: np.ndarray, most_steps: int) -> tuple[np.ndarray, bool]:
        """Iterate, and say whether the shares settled.

        After each two steps it leaps along their path (SQUAREM), and keeps the leap unless that lowers the score.
        """
        reach, last_score = 4.0, -np.inf
        while self.steps < most_steps:
            first, score = self.step(shares)
            change = np.abs(first - shares).max()
            if change < TOLERANCE or (change < 1e-7 and score - last_score < 1e-10):
                return first, True
            if self.steps + 2 > most_steps:
                shares = first
                continue
            last_score = score
            second, score = self.step(first)
            move, bend = first - shares, second - 2 * first + shares
            length = float(np.clip(np.sqrt(move @ move / (bend @ bend + 1e-300)), 1, reach))
            leap = np.maximum(shares + 2 * length * move + length**2 * bend, np.minimum(second, 1e-9) + second / 20)
            landed, landed_score = self.step(self.weights.normalised(leap))
            if landed_score >= score - 1e-13 * abs(score):
                shares, reach = landed, reach * (4 if length == reach else 1)
            else:
                shares, reach = second, max(length / 4, 2)
        return shares, False

    def without_dust(self, shares: np.ndarray) -> np.ndarray:
        """EM only ever nears 0. This goes there, at a cost in log-likelihood of at most NEVER for each share."""
        counts = self.expect(shares).counts + self.prior
        dust = self.free & (counts < NEVER) & (shares < NEVER) & (self.prior == 0)
        return self.weights.normalised(np.where(dust, 0, shares))

    def judge(self, shares: np.ndarray) -> Judgement:
        """Read the curvature of the score, from how its exact slope changes with each share."""
        weights, size = self.weights, len(shares)
        largest = np.array([group.span.start + shares[group.span].argmax() for group in weights.groups.values()])
        pivot = largest[weights.group_of]  # takes up what another share gives
        moving = np.flatnonzero(self.free & (shares > 1e-8) & (pivot != np.arange(size)))
        if not 0 < len(moving) <= MOST_JUDGED:
            return Judgement(np.full(size, np.nan), np.zeros(size, bool), False)

        def rates(at: np.ndarray) -> np.ndarray:
            return (self.expect(at).counts + self.prior) / np.maximum(at, 1e-300)

        here = rates(shares)
        # Each direction is as long as the standard error would be if every draw had been seen.
        directions = np.zeros((len(moving), size))
        directions[np.arange(len(moving)), moving], directions[np.arange(len(moving)), pivot[moving]] = 1, -1
        lengths = np.sqrt(shares[moving] / np.maximum(here[moving], 1e-12))
        directions *= lengths[:, None]
        nudges = 1e-6 * shares[moving] / lengths
        information = np.array(
            [directions @ (here - rates(shares + h * way)) / h for h, way in zip(nudges, directions, strict=True)]
        )
        values, vectors = np.linalg.eigh((information + information.T) / 2)
        firm, effects = values > FLAT, (directions.T @ vectors) ** 2
        ambiguous = effects[:, ~firm].sum(axis=1) > 1e-4 * effects.sum(axis=1)
        errors = np.sqrt(effects[:, firm] @ (1 / values[firm]))
        return Judgement(np.where(ambiguous | (errors == 0), np.nan, errors), ambiguous, bool(values[0] < -100 * FLAT))
