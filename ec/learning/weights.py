"""The weights to learn, as one vector of shares.

A clause with `t(...)` weights has a share for "no head", then one for each such head. They sum to 1, and divide the
room that its fixed weights leave.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ec.compiler.statements import check_total, checked_probability
from ec.errors import InputError
from ec.prolog.arithmetic import evaluate
from ec.prolog.solver import located
from ec.prolog.unification import Refusal
from ec.syntax.clauses import Clause
from ec.syntax.program import Program
from ec.syntax.terms import Term, Var, indicator, is_ground, matches, show, variables

EDGE = 1e-3  # EM never leaves 0, so a weight written t(0) or t(1) starts this far inside


@dataclass(frozen=True)
class Group:
    """A clause with weights to learn."""

    clause: Clause
    heads: list[int]  # those with t(...)
    fixed: np.ndarray  # the weight of each head; 0 for those to learn
    start: np.ndarray  # shares; 0 for "no head" if the alternatives are to keep summing to 1
    guessed: bool  # whether it has a t(_)
    span: slice  # of the vector

    @property
    def room(self) -> float:
        return 1 - float(self.fixed.sum())

    def weights(self, shares: np.ndarray) -> np.ndarray:
        """The probability of each head."""
        weights = self.fixed.copy()
        weights[self.heads] = self.room * shares[self.span][1:]
        return weights


class Key(NamedTuple):
    """Tells a written clause, through the copies that the compiler makes of it."""

    source: object
    start: int

    @staticmethod
    def of(clause: Clause) -> "Key":
        return Key(clause.source, clause.start)


class Weights:
    def __init__(self, program: Program) -> None:
        self.groups: dict[Key, Group] = {}
        size = 0
        for clause in filter(lambda clause: any(map(is_learnable, clause.weights)), program.clauses):
            try:
                group = self.groups[Key.of(clause)] = _group(clause, size)
            except Refusal as refusal:
                raise located(refusal, clause) from None
            size = group.span.stop
        if not self.groups:
            raise InputError("the knowledge has no weight to learn", hint="mark each with t(...), as in t(0.5)::")
        groups = self.groups.values()
        self.written = np.concatenate([group.start for group in groups])
        self.firsts = np.array([group.span.start for group in groups])
        self.group_of = np.repeat(np.arange(len(groups)), [len(group.start) for group in groups])
        self.guessed = np.array([group.guessed for group in groups])[self.group_of]

    def sums(self, values: np.ndarray) -> np.ndarray:
        """For each share, the sum of the values of its clause."""
        return np.add.reduceat(values, self.firsts)[self.group_of]

    def normalised(self, values: np.ndarray) -> np.ndarray:
        return values / self.sums(values)

    def shaken(self, shares: np.ndarray, strength: float | np.ndarray, seed: int) -> np.ndarray:
        """Shares nearby, with none of their symmetries."""
        return self.normalised(shares * np.exp(strength * np.random.default_rng(seed).uniform(-1, 1, len(shares))))

    def opened(self) -> np.ndarray:
        """The starting shares, with a chance of "no head" wherever a t(_) left that unsaid."""
        return self.normalised(np.where(self.guessed & (self.written == 0), 0.25, self.written))

    def started(self, program: Program) -> Program:
        """The program with a number in each t(...)."""

        def numbered(clause: Clause) -> Clause:
            if (group := self.groups.get(Key.of(clause))) is None:
                return clause
            weights = enumerate(group.weights(self.written).tolist())
            return replace(clause, weights=tuple(("t", p) if head in group.heads else p for head, p in weights))

        return replace(program, clauses=tuple(map(numbered, program.clauses)))


def is_learnable(weight: Term) -> bool:
    return type(weight) is tuple and indicator(weight)[0] == "t"


def _group(clause: Clause, first: int) -> Group:
    heads = [head for head, weight in enumerate(clause.weights) if is_learnable(weight)]
    numbers = np.array([_number(weight, clause) for weight in clause.weights])
    check_total(np.nan_to_num(numbers).tolist())
    fixed, start = numbers.copy(), numbers[heads]
    fixed[heads] = 0
    if (room := 1 - fixed.sum()) < 1e-9:
        raise Refusal("the fixed probabilities here already sum to 1, which leaves nothing to learn")
    unsaid = np.isnan(start)
    if unsaid.any():
        start[unsaid] = (room - np.nansum(start)) / (unsaid.sum() + (len(heads) == 1))
    shares = np.r_[room - start.sum(), start] / room
    exhaustive = len(heads) > 1 and shares[0] < 1e-9
    shares[shares < 1e-12] = EDGE
    shares[0] *= not exhaustive
    return Group(clause, heads, fixed, shares / shares.sum(), bool(unsaid.any()), slice(first, first + len(shares)))


def _number(weight: Term, clause: Clause) -> float:
    """A fixed weight, or where a learnable one starts: NaN for t(_)."""
    if is_learnable(weight):
        if matches(weight, "t", 1) and type(weight[1]) is Var:
            if weight[1] not in variables(("", *clause.heads, clause.body)):
                return np.nan
        elif matches(weight, "t", 1) and is_ground(weight):
            return checked_probability(evaluate(weight[1]))
        hint = "write t(0.5) or t(_); to learn a weight for each case, write a clause for each"
        raise Refusal(f"cannot learn {show(weight)}: all instances of a clause share one weight", hint)
    if not is_ground(weight):
        raise Refusal("a weight to learn cannot share its clause with a computed one", "give the other a number")
    return checked_probability(evaluate(weight))
