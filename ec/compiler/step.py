"""One time step as a Boolean circuit, and what the leaves of that circuit stand for.

Besides the classes here, a leaf may be `Occurrences`: something that the stream says happens now.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ec.compiler.statements import Query
from ec.compiler.stream import Stream
from ec.errors import Place
from ec.prolog.circuit import TRUE, Circuit
from ec.syntax.clauses import Clause
from ec.syntax.terms import Term, show


class Definition(NamedTuple):
    """How a state is set at the start of an episode, and by a step. `stirs` holds whenever a step may change it."""

    initial: int
    successor: int
    stirs: int


@dataclass(eq=False)
class State:
    """A bit carried from step to step: a fluent's value, a lasting choice, or part of a timer."""

    name: str
    define: Callable[[], Definition]
    fluent: Term = None  # F=V, if it is a fluent with inertia


@dataclass(eq=False)
class Timer:
    """True `duration` after it was last armed. An early one comes just before the events of that time."""

    name: str
    duration: int
    early: bool
    define: Callable[[], Definition]  # `initial` and `successor` say when it is armed
    # A queue keeps every deadline, not just the latest; these literals then count those still open.
    queue_bits: list[int] = field(default_factory=list)


@dataclass(eq=False)
class Choice:
    """One ground instance of a probabilistic clause. `weights` has a row for each of `moments`, if they vary."""

    clause: Clause
    instance: Term
    weights: np.ndarray
    moments: np.ndarray | None = None


class Outcome(NamedTuple):
    """A choice picks this head."""

    choice: Choice
    head: int


class Stepping:
    """Something happens at this moment: a row of the stream, or a deadline."""


class Update(NamedTuple):
    """The next value of a state, or the arming of a timer, at any step, the first included."""

    next: int
    stirs: int


class Answer(NamedTuple):
    """A ground instance of a query. A lasting one reads only the state; `after` is its value once a step is done."""

    query: Query
    goal: Term
    now: int
    after: int
    lasting: bool


class Constraint(NamedTuple):
    """Worlds in which `violation` is ever true are ruled out."""

    violation: int
    text: str
    place_at: Callable[[int], Place]
    condition: int  # the part of it that must be certain
    stated: Any = None  # the goal, its truth, and whether that is of the state after the step


@dataclass(frozen=True, eq=False)
class Weighting:
    """Soft evidence on the state as it is before the steps at `moments`."""

    now: int
    after: int
    moments: np.ndarray
    values: np.ndarray
    text: str


@dataclass
class Step:
    circuit: Circuit
    stream: Stream
    starting: int  # true at the first moment of an episode
    stepping: int
    opening: int = TRUE  # true at the first step of each stamp
    updates: dict[int, Update] = field(default_factory=dict)  # by the node of each state and timer
    answers: list[Answer] = field(default_factory=list)
    constraints: list[Constraint] = field(default_factory=list)
    weightings: list[Weighting] = field(default_factory=list)
    mistakes: list[Constraint] = field(default_factory=list)  # errors, if the violation is ever possible
    built_in: dict[Term, int] = field(default_factory=dict)  # the calendar goals and built-in events that were used
    # On a wall-clock log, whether an event triggers the instances of each rule: True, False, or None for sometimes.
    triggered: dict[Clause, set[bool | None]] = field(default_factory=dict)
    log_scale: float = 0.0  # taken out of the likelihoods, to make them probabilities
    initiated_by: dict[Term, Clause] = field(default_factory=dict)  # a rule for each fluent value

    def after(self, literal: int) -> int:
        """The value of a condition on the state once this step is done. Its states must have their updates."""
        return self.circuit.substitute([literal], lambda leaf: self.updates[leaf >> 1].next)[0]

    def place_of(self, names: Collection[str]) -> Place | None:
        """Where a rule stands that initiates one of the states or timers with these names."""
        return next((rule.place() for value, rule in self.initiated_by.items() if show(value) in names), None)
