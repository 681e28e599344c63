"""Vital signs, beside the scores. They bear on no score."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ec.errors import InputError, Place


class Vitals(NamedTuple):
    record: pd.DataFrame  # time, and a column per signal
    findings: pd.DataFrame  # as `ec vitals check` gives them


def read_vitals(source: str | Path, model: str | Path | None, knowledge: Sequence[Path], tz: str | None) -> Vitals:
    """Check a record. With no model, one is learned from the record's first half."""
    from fault import vitals

    record = vitals.read_record(source, tz=tz)
    if "episode" in record and record.pop("episode").nunique() > 1:
        raise InputError("a report takes one record of vital signs, and this has several episodes", Place(str(source)))
    learned: Any = model or vitals.learn(record.iloc[: len(record) // 2], knowledge=knowledge)
    return Vitals(record, vitals.check(record, learned, knowledge=knowledge))
