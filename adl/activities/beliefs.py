"""Programs about the fluent `activity`, and the engine's answer as probabilities for each event."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

import ec
from ec.inference import Compiled
from ec.syntax.terms import Var, matches, show

Knowledge = Sequence[ec.Program | Path | str]


def just_after(steps: pd.DataFrame) -> pd.DataFrame:
    """The times at which the engine speaks of the state that these steps lead to."""
    return steps if steps["time"].dtype.kind == "M" else steps.assign(time=steps["time"] + 1)


def soft_evidence(steps: pd.DataFrame, likelihoods: np.ndarray, activities: Sequence[str]) -> pd.DataFrame:
    """The engine's table for likelihoods as [activity, step]."""
    columns = [f"activity={ec.quote(name)}" for name in activities]
    return pd.concat([steps, pd.DataFrame(likelihoods.T, steps.index, columns, copy=False)], axis=1)


def beliefs_at(compiled: Compiled, steps: pd.DataFrame, activities: Sequence[str]) -> np.ndarray:
    """P(activity) as [activity, step]."""
    answers, never = compiled.columns(steps), np.zeros(len(steps))
    return np.stack([answers.get(f"activity={name}", never) for name in activities])


def likeliest(beliefs: np.ndarray, activities: Sequence[str], path: np.ndarray | None = None) -> pd.DataFrame:
    """The activity that `path`, or else `beliefs`, favours at each step, and the belief in it."""
    votes = beliefs if path is None else path
    chosen, highest = np.zeros(votes.shape[1], np.int16), votes.max(0)
    for code in reversed(range(len(votes))):  # argmax would first transpose them all
        chosen[votes[code] == highest] = code
    probability = highest if path is None else beliefs[chosen, np.arange(len(chosen))]
    return pd.DataFrame({"activity": pd.Categorical.from_codes(chosen, list(activities)), "probability": probability})


def known_activities(program: ec.Program) -> list[str]:
    return [str(name) for (name,) in program.facts("known_activity", 1)]


def with_constraints(bundled: list[str], knowledge: Knowledge) -> ec.Program:
    """The program, refused if a constraint names no known activity: it would silently do nothing."""
    program = ec.bundled(bundled, knowledge)
    known = known_activities(program)
    for clause in program.clauses:
        head = clause.heads[0]
        if known and matches(head, "impossible", 2) and type(head[1]) is not Var and head[1] not in known:
            hint = f"the activities are {', '.join(map(ec.quote, known))}"
            raise ec.InputError(f"there is no activity {show(head[1])}", clause.place(head[1]), hint)
    return program
