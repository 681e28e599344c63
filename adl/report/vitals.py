"""Vital signs, beside the scores. They bear on no score."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ec.errors import InputError, Place
from ec.syntax.program import Program

logger = logging.getLogger(__name__)


class Vitals(NamedTuple):
    record: pd.DataFrame  # time, and a column per signal
    findings: pd.DataFrame  # as `ec vitals check` gives them


def read_vitals(
    source: str | Path, model: str | Path | None, knowledge: Sequence[Path | Program], tz: str | None
) -> Vitals:
    """Check a record. With no model, one is learned from the record's first half."""
    from fault import vitals

    record = vitals.read_record(source, tz=tz)
    if "episode" in record and record.pop("episode").nunique() > 1:
        raise InputError("a report takes one record of vital signs, and this has several episodes", Place(str(source)))
    return Vitals(record, vitals.check(record, model or _learned(record, knowledge), knowledge=knowledge))


def _learned(record: pd.DataFrame, knowledge: Sequence[Path | Program]) -> Program:
    from fault.vitals.learning import TooFewReadings, learn, ranges_only

    try:
        return learn(record.iloc[: max(len(record) // 2, 1)], knowledge=knowledge)
    except TooFewReadings:
        logger.warning("There are too few vital signs to learn from, so they are held to their normal ranges.")
        return ranges_only()


def lost_signals(vitals: Vitals) -> dict[str, object]:
    """The signals that end without a usable reading, and since when.

    One that is only taken now and then, as by a cuff, is lost once it has been blank for longer than ever before.
    """
    from fault.vitals.record import with_rows

    unusable = with_rows(vitals.findings.query("verdict != 'alarm'"), vitals.record)
    stamps, lost = vitals.record.time.drop_duplicates(), {}
    for signal, rows in unusable.groupby("signal", observed=True):
        usable = np.setdiff1d(np.arange(len(stamps)), rows.stamp)
        since = usable[-1] + 1 if len(usable) else 0
        usual_pause = np.diff(usable, prepend=-1).max(initial=1) - 1
        tail = rows[rows.stamp >= since]
        if len(tail) > usual_pause or (tail.reason != "missing").any():
            lost[str(signal)] = stamps.iloc[since]
    return lost
