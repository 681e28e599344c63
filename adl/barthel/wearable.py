"""Episodes from the camera, the wrist unit and the microphones."""

import logging
import re

import numpy as np
import pandas as pd

from adl.barthel.knowledge import ALL_CHANCES, CHANCES, Knowledge
from adl.barthel.recording import duration
from adl.barthel.stage import Stage, answers_called
from ec.syntax.terms import show

logger = logging.getLogger(__name__)

FAINT = 0.01  # a movement less likely than this at some time is no part of an episode


def with_movements(events: pd.DataFrame, knowledge: Knowledge) -> Stage:
    """The readings, which have an `episode` column, with the movements that they show."""
    _warn_of_strangers(events, knowledge)
    movements = _movements(events, knowledge)
    instant = 1 if events.time.dtype.kind == "i" else pd.Timedelta(microseconds=1)
    found = [movements.assign(time=movements.time - instant, event="sets_off"), movements]
    return Stage(knowledge.stage("wearable"), events, pd.concat(found).astype(events.dtypes[["episode", "time"]]))


def wearable_episodes(stage: Stage) -> pd.DataFrame:
    """A row per movement: `episode, time, item`, and its two distributions."""
    scored = answers_called(_moments(stage, "scored(Scale, Item, Level)"), "scored", "scale", "item", "level")
    scored["column"] = np.where(scored.scale == "graded", "p", "g") + scored.level
    chances = scored.groupby(["episode", "time", "item", "column"], observed=True).probability.sum()
    chances = chances.unstack(fill_value=0.0).reindex(columns=ALL_CHANCES, fill_value=0.0).rename_axis(columns=None)
    known = chances[CHANCES["graded"]].sum(axis=1)  # under 1 if it is not known who was there
    return chances.div(known, axis=0)[known >= 0.5].reset_index()


def _warn_of_strangers(events: pd.DataFrame, knowledge: Knowledge) -> None:
    readings = [*knowledge.stage("posture").facts("looks_like", 2), *knowledge.stage("wearable").facts("reads", 3)]
    known = {show(event) for event, *_ in readings}
    names = [re.sub(r"^happensAt\((.*)\)$", r"\1", name.replace(" ", "")) for name in events.event.unique()]
    if strangers := [name for name in names if name not in known]:
        logger.warning("No rule reads these events, so they count for nothing: %s", ", ".join(strangers[:10]))


def _movements(events: pd.DataFrame, knowledge: Knowledge) -> pd.DataFrame:
    """Each change of position as one certain event, at its likeliest moment."""
    postures = Stage(knowledge.stage("posture"), events, events[["episode", "time", "event"]][:0])
    moments = answers_called(_moments(postures, "changed_position(Movement)"), "changed_position", "movement")
    moments = moments[moments.probability >= FAINT].sort_values(["episode", "movement", "time"], ignore_index=True)
    near = knowledge.setting("posture", "same_movement")
    pause = moments.groupby(["episode", "movement"], observed=True).time.diff()
    together = pause <= duration(near, events.time)
    chances = moments.probability.groupby((~together).cumsum())
    likeliest = moments.loc[chances.idxmax()[chances.sum() >= knowledge.setting("posture", "least_movement")]]
    return likeliest[["episode", "time"]].assign(event="changed_position(" + likeliest.movement + ")")


def _moments(stage: Stage, event: str) -> pd.DataFrame:
    """A row for each time at which `event` may have happened."""
    answers = stage.run([f"happensAt({event}, T)"])
    return _every_tick(answers) if stage.readings.time.dtype.kind == "i" else answers


def _every_tick(changes: pd.DataFrame) -> pd.DataFrame:
    """On integer time the engine gives a row only when a probability changes. Repeat it for the ticks between."""
    lasts = -changes.groupby(["episode", "fluent"], observed=True).time.diff(-1).fillna(-1).astype(int)
    ticks = changes.loc[changes.index.repeat(lasts.where(changes.probability > 0, 0))]
    return ticks.assign(time=ticks.time + ticks.groupby(level=0).cumcount()).reset_index(drop=True)
