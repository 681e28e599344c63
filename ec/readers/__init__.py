"""Reading logs and tables."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ec.errors import Place
from ec.syntax.terms import quote

Source = str | Path | pd.DataFrame | Sequence[str | Path | pd.DataFrame]
BINARY = {"ON": "ON", "OPEN": "ON", "PRESENT": "ON", "OFF": "OFF", "CLOSE": "OFF", "ABSENT": "OFF"}


def _table(source: Source) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source
    if not isinstance(source, str | Path):
        return pd.concat([_table(one) for one in source], ignore_index=True)
    if Path(source).suffix != ".txt":
        return pd.read_csv(source)
    rows = pd.read_csv(source, sep=r"\s+", names=["date", "time", "sensor", "value", "label", "mark"], dtype="str")
    rows["time"] = pd.to_datetime(rows.date + " " + rows.time, format="ISO8601", errors="coerce")
    return rows.dropna(subset="time").drop(columns="date")


def _times(column: pd.Series) -> pd.Series:
    return column if column.dtype.kind == "i" else pd.to_datetime(column, format="ISO8601").dt.as_unit("us")


def _sorted(table: pd.DataFrame) -> pd.DataFrame:
    keys = [name for name in ("episode", "time") if name in table]
    return table.assign(time=_times(table.time)).sort_values(keys, kind="stable", ignore_index=True)


def read_log(
    source: Source, *, home: Source | None = None, tz: str | None = None, strict: bool = False
) -> pd.DataFrame:
    table = _sorted(_table(source))
    number = table.number if "number" in table else pd.to_numeric(table.value, errors="coerce").astype(float)
    value = table.value.astype("str").replace(BINARY).where(number.isna())
    table = table.assign(sensor=table.sensor.astype("category"), value=value.astype("category"), number=number)
    return table[[name for name in ("episode", "time", "sensor", "value", "number") if name in table]]


def sensor_events(log: pd.DataFrame) -> pd.DataFrame:
    def term(sensor: str, value: str) -> str:
        if value in ("ON", "OFF", "unavailable"):
            return f"{value.lower()}({quote(sensor)})"
        return f"state({quote(sensor)},{quote(value)})" if isinstance(value, str) else f"reading({quote(sensor)},X)"

    keys = [name for name in ("episode", "time") if name in log]
    events = log[keys].assign(event=pd.Categorical(list(map(term, log.sensor, log.value))))
    events["substep"] = log.groupby([*keys, "sensor"]).cumcount().to_numpy(np.int32)
    return events.assign(X=log.number) if log.number.notna().any() else events


def read_events(
    source: Source, *, home: Source | None = None, tz: str | None = None, strict: bool = False
) -> pd.DataFrame:
    table = _table(source)
    if "event" not in table:
        return sensor_events(read_log(table))
    return _sorted(table).astype({"event": "category"})


def place_of(table: pd.DataFrame, row: int) -> Place:
    return Place("events", row + 2)


def read_sensors(source: Source) -> pd.DataFrame:
    table = _table(source).reindex(columns=["sensor", "kind", "room", "object", "x", "y"])
    return table.fillna({"kind": "unknown", "room": "unknown"}).astype({"object": "str", "x": float, "y": float})


def read_labels(source: Source, *, tz: str | None = None, strict: bool = False) -> pd.DataFrame:
    table = _table(source)
    if "mark" in table:
        begun, rows = {}, []
        for time, label, mark in table.dropna(subset="mark")[["time", "label", "mark"]].itertuples(index=False):
            if mark == "begin":
                begun[label] = time
            elif label in begun:
                rows.append((begun.pop(label), time, label))
        table = pd.DataFrame(rows, columns=["start", "end", "activity"])
    return table.assign(start=_times(table.start), end=_times(table.end)).sort_values("start", ignore_index=True)


def sensor_facts(sensors: pd.DataFrame) -> str:
    lines = []
    for row in read_sensors(sensors).itertuples():
        name = quote(row.sensor)
        lines.append(f"sensor({name}, {quote(row.kind)}, {quote(row.room)}).\n")
        if pd.notna(row.object):
            lines.append(f"sensor_object({name}, {quote(row.object)}).\n")
        if pd.notna(row.x) and pd.notna(row.y):
            lines.append(f"sensor_position({name}, {row.x}, {row.y}).\n")
    return "".join(lines)
