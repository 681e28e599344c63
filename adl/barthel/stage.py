"""Running one stage on the engine, and reading its answers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

import ec
from ec.inference import answer
from ec.problem import pose


class Stage(NamedTuple):
    """What the engine is given, kept so that its answers can be explained. Both tables have an `episode` column."""

    program: ec.Program
    readings: pd.DataFrame  # an events table, as the readers give it
    added: pd.DataFrame  # episode, time, event: certain events from the stages before

    def run(self, queries: Sequence[str]) -> pd.DataFrame:
        tables = [self.readings, self.added.astype({"event": "category"})]
        episodes = {*self.readings.episode.iloc[:1], *self.readings.episode.iloc[-1:], *self.added.episode.unique()}
        if len(episodes) > 1:
            return answer(pose(self.program, tables, queries))
        tables = [table.drop(columns="episode") for table in tables]  # the engine is quicker with no episodes
        return answer(pose(self.program, tables, queries)).assign(episode=episodes.pop())

    def between(self, episode: Any, start: Any, end: Any, lasting: tuple[str, ...] = ()) -> list[pd.DataFrame]:
        """The events of a stretch of time, and the earlier added ones whose names start with one of `lasting`."""
        readings, added = self.readings, self.added
        wanted = (added.time <= end) & ((added.time >= start) | added.event.astype("str").str.startswith(lasting))
        near = readings[readings.time.between(start, end)]
        return [table[table.episode == episode] for table in (near, added[wanted])]


def answers_called(answers: pd.DataFrame, name: str, *arguments: str) -> pd.DataFrame:
    """The answers about a fluent or event, with its plain arguments as columns. Those to other queries drop out."""
    pattern = rf"^(?:happensAt\()?{name}\(" + ",".join(f"(?P<{column}>[^,()]+)" for column in arguments) + r"\)"
    return answers.join(extracted(answers.fluent, pattern), how="inner")


def extracted(texts: pd.Series, pattern: str) -> pd.DataFrame:
    """The groups of a pattern, for the texts that match it. Each distinct text is tried once."""
    codes, distinct = pd.factorize(texts)
    return distinct.astype("str").str.extract(pattern).iloc[codes].set_axis(texts.index).dropna()
