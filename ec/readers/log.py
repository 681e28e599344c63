"""Sensor logs of every form, as one table: [episode,] time, sensor, value, number."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ec.errors import InputError, Place, describe
from ec.readers import home_assistant
from ec.readers.cells import compact, mapped
from ec.readers.file import OneSource, Source, each
from ec.readers.intervals import named_by_legend, spans, switchings
from ec.readers.order import new_stamps, repeats_state, replayed_readings, ticks, time_order
from ec.readers.recordings import LOG_TOLERANCE, episodes, joined, open_recording, provenance, usable_rows
from ec.readers.sensors import Wiring, read_wiring
from ec.readers.sheet import FRAME, TWO_NUMBERS, Sheet
from ec.readers.values import ON, UNAVAILABLE, interpret
from ec.readers.zones import GIVE_TZ, require_zone, runs_backwards

logger = logging.getLogger(__name__)

HEADER = "time,sensor,value"
# A few stamps this far from all others come from a damaged year or an unset clock.
STRAY_YEARS, STRAY_SHARE = 10, 0.05
_YEAR = 365 * 86_400 * 1_000_000


class Reading(NamedTuple):
    """A log, and what became of every row that is not in it."""

    log: pd.DataFrame
    sheets: Sequence[Sheet]
    dropped: Counter[str]


def read_log(
    source: Source, *, home: Source | None = None, tz: str | None = None, strict: bool = False, needs_zone: bool = True
) -> pd.DataFrame:
    """One or more sensor logs, in time order and with replays dropped.

    `value` is ON, OFF, `unavailable` or a named state; for a numeric reading it is missing, and `number` has it.
    `home` is the sensors table, whose polarities, former names and merges are applied. `strict` refuses unusable lines.
    A log in UTC needs `tz`, unless `needs_zone` is false.
    """
    sources = each(source)
    log = assemble([open_recording(one, HEADER) for one in sources], sources, home, tz, strict).log
    if needs_zone:
        require_zone(log)
    return log


def assemble(
    sheets: Sequence[Sheet], sources: Sequence[OneSource], home: Source | None, tz: str | None, strict: bool
) -> Reading:
    wiring = Wiring() if home is None else read_wiring(home)
    rows = joined([_rows(sheet, tz).assign(part=np.int32(part)) for part, sheet in enumerate(sheets)])
    rows = _with_values(rows, sheets, wiring)
    for sheet in sheets:
        sheet.settle(0 if strict else LOG_TOLERANCE)
    attrs = provenance(sheets, sources)
    rows, attrs["inverted"] = wiring.corrected(rows, attrs.get("inverted", []))

    dropped = sum((Counter(sheet.skipped) for sheet in sheets), Counter[str]())

    def without(unwanted: np.ndarray, reason: str) -> pd.DataFrame:
        dropped[reason] += int(unwanted.sum())
        return rows[~unwanted] if unwanted.any() else rows

    rows, deliveries = _in_order(rows, sheets)
    replayed = np.zeros(len(rows), bool)
    replayed[replayed_readings(rows, deliveries)] = True
    rows = without(replayed, "duplicates")
    if changes_only := [part for part, sheet in enumerate(sheets) if sheet.form.startswith(home_assistant.FORM)]:
        starting = rows["starting"].eq(True).to_numpy() if "starting" in rows else np.zeros(len(rows), bool)
        unchanged = repeats_state(rows) & rows["part"].isin(changes_only).to_numpy() & ~starting
        starting = starting & (rows["value"] != UNAVAILABLE).to_numpy()  # missing evidence must stay known as such
        rows = without(unchanged, "unchanged states")
        rows = without(starting[~unchanged], "starting states")
    rows = without(rows["sensor"].isin(wiring.ignored).to_numpy(), "rows of ignored sensors")
    rows, absorbed = wiring.merged(rows)
    rows = without(absorbed, "rows absorbed by merging")

    log = rows[[name for name in ("episode", "time", "sensor", "value", "number") if name in rows]]
    log = log.assign(sensor=compact(log["sensor"].array), value=compact(log["value"].array)).reset_index(drop=True)
    if any(sheet.file != FRAME for sheet in sheets):
        _mention_lookalikes(log["sensor"].cat.categories)
    log.attrs = attrs | {"about": attrs.get("about", {}) | {k: v for sheet in sheets for k, v in _about(sheet).items()}}
    return Reading(log, sheets, +dropped)


def _sensors(sheet: Sheet) -> pd.Categorical:
    names = named_by_legend(sheet, sheet.text("sensor", required=True))
    if "room" not in sheet or "start" not in sheet:
        return names
    # Tables of intervals call a sensor by its object, so Door in two rooms is two sensors.
    pairs = pd.DataFrame({"name": names, "room": sheet.text("room")}).astype("str")
    shared = pairs.groupby("name")["room"].transform("nunique") > 1
    return pd.Categorical(pairs["name"].mask(shared & pairs["room"].notna(), pairs["room"] + "_" + pairs["name"]))


def _rows(sheet: Sheet, tz: str | None) -> pd.DataFrame:
    """A file's usable rows, with their values still as text."""
    if "event" in sheet and "sensor" not in sheet:
        raise InputError("this is a table of events, not a sensor log", Place(sheet.file), f"a log has {HEADER}")
    hint = f"a log has the columns {HEADER}, or start,end,sensor"
    intervals = "start" in sheet and "end" in sheet and "time" not in sheet
    sheet.require(*(["sensor"] if intervals else ["time", "sensor", "value"]), hint=hint)
    columns = episodes(sheet)
    if intervals:
        columns["time"], columns["end"] = spans(sheet, tz, open_ended=True)
    else:
        columns["time"] = sheet.times("time", tz)
    if columns["time"].dtype.kind == "M" and "episode" not in columns and sheet.file != FRAME:
        _reject_strays(sheet, columns["time"])
    columns["sensor"] = _sensors(sheet)
    values = sheet.text("value") if "value" in sheet else pd.Categorical.from_codes([0] * len(sheet.cells), [ON])
    missing = values.codes < 0
    if "number" in sheet and missing.any():
        columns["number"] = np.where(missing, sheet.numbers("number"), np.nan)
        missing &= np.isnan(columns["number"])
    if sheet.form.startswith(home_assistant.FORM):
        values = values.set_categories(values.categories.union([UNAVAILABLE])).fillna(UNAVAILABLE)
    else:
        sheet.reject(missing, "the value is missing")
    columns["value"] = values
    if "starting" in sheet:
        columns["starting"] = sheet["starting"].to_numpy()
    rows = usable_rows(sheet, columns)
    if intervals:
        sheet.form = "intervals"
        return switchings(rows, sheet)
    return rows


def _reject_strays(sheet: Sheet, times: pd.DatetimeIndex) -> None:
    micros = times.asi8
    if not len(times) or int(micros.max()) - int(micros.min()) < STRAY_YEARS * _YEAR:
        return
    known = ~times.isna()
    years = micros[known] // _YEAR
    counts = pd.Series(years).value_counts().sort_index()
    eras = counts.groupby((counts.index.to_series().diff() > STRAY_YEARS).cumsum()).transform("sum")
    stray = known.copy()
    stray[known] = np.isin(years, eras.index[eras < STRAY_SHARE * len(years)])
    sheet.reject(stray, "is many years from the rest of the log", "time" if "time" in sheet else "start")


def _with_values(rows: pd.DataFrame, sheets: Sequence[Sheet], wiring: Wiring) -> pd.DataFrame:
    comma_is_decimal = any(sheet.separator == ";" for sheet in sheets)
    sensors = mapped(rows["sensor"].array, wiring.current_name)
    values = interpret(sensors, rows["value"].array, wiring.analog, comma_is_decimal)
    unusable = np.zeros(len(rows), bool)
    for part, sheet in enumerate(sheets) if values.damaged.any() or values.doubtful.any() else ():
        trusted = "number" in sheet  # a log that was read before, when more of it may have been in view
        for bad, reason in ((values.damaged & (not trusted), "is not a value"), (values.doubtful, TWO_NUMBERS)):
            bad = bad & (rows["part"] == part).to_numpy()
            sheet.lenient = reason != TWO_NUMBERS  # that would lose just a sensor's large readings
            sheet.reject_lines(rows.index[bad], reason, rows["value"][bad])
            unusable |= bad
    number = np.where(rows["value"].isna(), rows["number"], values.number) if "number" in rows else values.number
    rows = rows.assign(value=values.value, number=number)
    return rows[~unusable] if unusable.any() else rows


def _in_order(rows: pd.DataFrame, sheets: Sequence[Sheet]) -> tuple[pd.DataFrame, np.ndarray]:
    """The sorted rows, and the delivery of each: see `replayed_readings`."""
    if (order := time_order(rows)) is not None:
        _mention_autumn(rows, sheets)
        if runs_backwards(ticks(rows["time"])):
            # Within a stamp a newest-first file may run either way: take the one in which sensors alternate.
            mirrored = rows[::-1]
            other = time_order(mirrored)
            alternative = mirrored if other is None else mirrored.take(other)
            if repeats_state(alternative).sum() < repeats_state(rows.take(order)).sum():
                rows, order = mirrored, other
    new = new_stamps(rows)
    new[1:] |= np.diff(rows["part"].to_numpy()) != 0
    deliveries = np.cumsum(new, dtype=np.int32)
    return (rows, deliveries) if order is None else (rows.take(order), deliveries[order])


def _mention_autumn(rows: pd.DataFrame, sheets: Sequence[Sheet]) -> None:
    """With no zone, sorting shuffles the two halves of a repeated hour together."""
    if not pd.api.types.is_datetime64_dtype(rows["time"]):
        return
    times = pd.DatetimeIndex(rows["time"])
    back = np.flatnonzero(np.diff(times.asi8) < -600_000_000) + 1
    after, before = times[back], times[back - 1]
    night = (after.day_of_week == 6) & after.month.isin([4, 10, 11]) & after.hour.isin([1, 2, 3])
    for row in back[night & (after.floor("h") == before.floor("h"))][:1]:
        place = Place(sheets[rows["part"].iloc[row]].file, int(rows.index[row]))
        logger.warning(describe("warning", "the clocks seem to go back an hour here", place, GIVE_TZ))


def _mention_lookalikes(names: pd.Index) -> None:
    first: dict[str, str] = {}
    for name in names:
        if (other := first.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)) != name:
            hint = "if they are one, give one as the former_name of the other in the sensors table"
            logger.warning(describe("warning", f"{other!r} and {name!r} are read as two sensors", hint=hint))


def _about(sheet: Sheet) -> dict[str, str]:
    """What the file says of each sensor besides its name, for drafting a sensors table."""
    if not (columns := [name for name in ("about", "room", "kind") if name in sheet]):
        return {}
    table = pd.DataFrame({"sensor": _sensors(sheet), **{name: sheet.text(name) for name in columns}})
    first = table.groupby("sensor", observed=True).first().astype("str")
    return {sensor: " ".join(row.dropna()) for sensor, row in first.iterrows() if row.notna().any()}
