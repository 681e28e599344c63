"""Streams to feed a monitor, and comparing what it says with a run on the whole recording."""

import random

import pandas as pd
import pytest

import ec

KEY = ["time", "fluent", "value"]
LAMP = "initiatedAt(lamp, T) :- happensAt(on(x), T).\nterminatedAt(lamp, T) :- happensAt(off(x), T).\n"


def assert_same(answers, batch, exactly=False):
    """Every row of `batch` is there, and any other row only repeats the value that held."""
    live = answers if isinstance(answers, pd.DataFrame) else ec.answer_table(answers)
    ours, theirs = ({row[:3]: row[3] for row in table.itertuples(index=False, name=None)} for table in (live, batch))
    held = {}
    for key in sorted(ours.keys() | theirs.keys()):
        occurs = not isinstance(key[0], int) and key[1].startswith(("happensAt(", "initiatedAt("))
        before = (0, 0) if occurs else held.get(key[1:], (0, 0))
        held[key[1:]] = ours.get(key, before[0]), theirs.get(key, before[1])
        assert held[key[1:]][0] == pytest.approx(held[key[1:]][1], abs=1e-9), key
    if exactly:
        assert list(ours) == list(theirs)


def shuffled(rows, allowance, seed, time_of=lambda row: row[0]):
    """In an order in which no row is more than `allowance` behind the latest before it."""
    rng = random.Random(seed)
    return sorted(rows, key=lambda row: time_of(row) + rng.random() * allowance)


def pushed(monitor, rows):
    answers = list(monitor.recovered)
    for row in rows:
        answers += monitor.push(*row)
    return answers + monitor.finish()


def events_table(rows):
    return pd.DataFrame(rows, columns=["time", "event", "probability"])
