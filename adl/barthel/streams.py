"""Passing one stage's answers on as the next one's events."""

from typing import NamedTuple

import pandas as pd

import ec


class Stage(NamedTuple):
    """What the engine was given, kept so that its answers can be explained."""

    program: ec.Program
    events: pd.DataFrame


def duration(seconds: float, times: pd.Series) -> int | pd.Timedelta:
    """Seconds in the unit of `times`. On integer time a second is a tick."""
    return int(seconds) if times.dtype.kind == "i" else pd.Timedelta(seconds=seconds)


def arguments_of(fluents: pd.Series, name: str, *columns: str) -> pd.DataFrame:
    """The plain arguments of the answers called `name`, by column. Other answers, to a user's own queries, drop out."""
    pattern = rf"^(?:happensAt\()?{name}\(" + ",".join(f"(?P<{column}>[^,()]+)" for column in columns) + r"\)"
    fluents = fluents.astype("category")
    parts = fluents.cat.categories.astype("str").to_series().str.extract(pattern)
    return parts.iloc[fluents.cat.codes].set_axis(fluents.index).dropna()


def with_events(events: pd.DataFrame, extra: list[pd.DataFrame]) -> pd.DataFrame:
    """An events table with some certain events `episode, time, event` put in their place."""
    if not any(map(len, extra)):
        return events
    more = pd.concat([table for table in extra if len(table)])
    names = pd.CategoricalDtype(events.event.cat.categories.union(more.event.unique()))
    more = more.assign(**{name: value for name, value in [("substep", 0), ("probability", 1.0)] if name in events})
    more = more.astype({**events.dtypes[more.columns], "event": names})
    joined = pd.concat([more, events.astype({"event": names})])
    return joined.sort_values(["episode", "time"], kind="stable", ignore_index=True)
