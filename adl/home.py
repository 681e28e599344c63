"""Describing a home."""

import pandas as pd

from ec.readers import Source, read_sensors


def describe(log: pd.DataFrame, home: Source | None = None) -> pd.DataFrame:
    """The sensors table of `home`, or a draft from `log`."""
    return read_sensors(pd.DataFrame({"sensor": list(log["sensor"].unique())}) if home is None else home)
