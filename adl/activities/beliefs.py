"""Programs about the fluent `activity`, and the engine's answer as a row of probabilities for each event."""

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


def beliefs_at(compiled: Compiled, steps: pd.DataFrame, activities: Sequence[str]) -> np.ndarray:
    """P(activity) at each of `steps`, a column for each of `activities`."""
    columns = [f"activity={name}" for name in activities]
    return compiled.columns(steps).reindex(columns=columns, fill_value=0.0).to_numpy(copy=True)


def likeliest(beliefs: np.ndarray, activities: Sequence[str]) -> pd.DataFrame:
    chosen = pd.Categorical.from_codes(beliefs.argmax(1), list(activities))
    return pd.DataFrame({"activity": chosen, "probability": beliefs.max(1)})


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
