"""Describing a home: a draft of its sensors table, and the Barthel items that those sensors can show."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ec.readers import Source, describe, draft_sensors, read_log

__all__ = ["Draft", "describe", "init"]


class Draft(NamedTuple):
    sensors: pd.DataFrame  # sensor, kind, room, object, inverted, former_name, note
    items: pd.DataFrame  # item, shown, sensors, needs


def init(log: Source, *, knowledge: Sequence[Path] = (), tz: str | None = None, strict: bool = False) -> Draft:
    """A sensors table for the user to edit, with empty columns for what no log can tell."""
    from adl.barthel import coverage  # which itself describes homes

    sensors = draft_sensors(read_log(log, tz=tz, strict=strict, needs_zone=False))
    for name in ("inverted", "former_name"):
        sensors.insert(sensors.columns.get_loc("note"), name, "")
    return Draft(sensors, coverage(sensors, knowledge))
