"""The sensors table: what each sensor is, and how its rows in a log are to be read."""

import difflib
import logging
import re
import unicodedata
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ec.errors import InputError, describe
from ec.readers.cells import mapped
from ec.readers.columns import KIND, ROOM, SENSOR, Columns
from ec.readers.file import OneSource, Source, each
from ec.readers.tables import read_table
from ec.readers.values import OFF, ON, UNAVAILABLE
from ec.syntax.terms import quote

logger = logging.getLogger(__name__)

UNKNOWN = "unknown"
COLUMNS: Columns = {
    "sensor": SENSOR,
    "kind": KIND,
    "room": ROOM,
    "object": ("item", "appliance", "thing", "attached to", "objekt"),
    "x": (),
    "y": (),
    "inverted": ("invert", "inverse", "reversed", "polarity", "inverted polarity"),
    "former_name": ("former names", "former", "formerly", "old name", "previous name", "alias", "was"),
    "merge_into": (),
    "ignore": ("ignored",),
}
KINDS = {
    "motion": ("pir", "movement", "occupancy", "presence"),
    "contact": ("door", "magnetic", "reed", "opening", "window"),
    "pressure": ("mat",),
    "power": ("electric", "plug"),
    "water": ("flush", "flow"),
    "switch": (),
    "analog": ("analogue", "numeric"),
    UNKNOWN: (),
}
_KIND_OF = {word: kind for kind, words in KINDS.items() for word in (kind, *words)}
_POLARITY = {"inverted": "yes", "reversed": "yes", "normal": "no"}
_HIDDEN = "hidden_sensors"


def read_sensors(source: Source) -> pd.DataFrame:
    """The sensors as `read_log(log, home=source)` names them: without ignored ones, and one row for merged ones."""
    table = declared_sensors(source, warn=True)
    former = table["sensor"].isin(_successors(table))
    member = table["merge_into"].notna() & (table["merge_into"] != table["sensor"])
    hidden = table["ignore"] | former | member
    groups = table[member & ~table["ignore"]].drop_duplicates("merge_into")
    groups = groups[~groups["merge_into"].isin(table["sensor"][~hidden])]
    groups = groups.assign(sensor=groups["merge_into"], inverted=False, former_name=None, merge_into=None)
    sensors = pd.concat([table[~hidden], groups.astype(table.dtypes)]).sort_index().reset_index(drop=True)
    unused = [name for name in ("inverted", "former_name") if not sensors[name].fillna("").astype(bool).any()]
    sensors = sensors.drop(columns=["merge_into", "ignore", *unused])
    if hidden.any():  # so that this table, given as `home`, still says all that the file did
        sensors.attrs[_HIDDEN] = table[hidden].astype(object).where(table.notna(), None).to_dict("records")
    return sensors


def sensor_facts(sensors: Source) -> str:
    """`sensor/3`, `sensor_object/2` and `sensor_position/3`, as ProbLog text."""
    lines = []
    for row in read_sensors(sensors).itertuples():
        name = quote(row.sensor)
        lines.append(f"sensor({name}, {quote(row.kind)}, {quote(row.room)}).\n")
        if pd.notna(row.object):
            lines.append(f"sensor_object({name}, {quote(row.object)}).\n")
        if pd.notna(row.x) and pd.notna(row.y):
            lines.append(f"sensor_position({name}, {row.x}, {row.y}).\n")
    return "".join(lines)


def declared_sensors(source: Source, warn: bool = False) -> pd.DataFrame:
    """Every row, with every column."""
    sources = each(source)
    table = pd.concat([_read_one(one, warn) for one in sources], ignore_index=True).drop_duplicates()
    if (twice := table["sensor"].duplicated()).any():
        raise InputError(f"the sensors tables describe {table['sensor'][twice].iloc[0]!r} in different ways")
    if hidden := [row for one in sources if isinstance(one, pd.DataFrame) for row in one.attrs.get(_HIDDEN, ())]:
        table = pd.concat([table, _read_one(pd.DataFrame(hidden), False)]).drop_duplicates("sensor")
    return table.reset_index(drop=True)


def _read_one(source: OneSource, warn: bool) -> pd.DataFrame:
    sheet = read_table(source, COLUMNS, ["sensor"])
    if not isinstance(source, pd.DataFrame) and ("kind" not in sheet and len(sheet.found) == 1):
        sheet.require("kind", "room", hint="`ec home init LOG` drafts a sensors table")
    if "inverted" in sheet:
        sheet.cells[sheet.found["inverted"]] = mapped(sheet.text("inverted"), lambda w: _POLARITY.get(w.lower(), w))
    table = pd.DataFrame({"sensor": pd.Series(sheet.text("sensor", required=True)).astype("str")})
    for name in list(COLUMNS)[1:]:
        if name in ("x", "y"):
            table[name] = sheet.numbers(name) if name in sheet else np.nan
        elif name in ("inverted", "ignore"):
            table[name] = sheet.flags(name).to_numpy(bool, na_value=False) if name in sheet else False
        elif name in sheet:
            cells = sheet.text(name)
            table[name] = pd.Series(mapped(cells, _keyword) if name in ("kind", "room", "object") else cells)
            table[name] = table[name].astype("str")
        else:
            table[name] = pd.Series(index=table.index, dtype="str")
    table = table.fillna({"kind": UNKNOWN, "room": UNKNOWN})
    table["kind"] = table["kind"].replace(_KIND_OF)
    conflicting = table["sensor"].duplicated() & ~table.duplicated()
    sheet.reject(conflicting.to_numpy(), "is described twice, in different ways", "sensor")

    claimed: dict[str, str] = {}
    for row, (sensor, names) in enumerate(zip(table["sensor"], table["former_name"], strict=True)):
        for name in _names(names):
            if claimed.setdefault(name, sensor) != sensor or (name != sensor and _last(sensor, claimed) is None):
                raise InputError(f"{name!r} cannot be a former name of {sensor!r} as well", sheet.place(row))
    for row, kind in enumerate(table["kind"]) if warn and not isinstance(source, pd.DataFrame) else ():
        if kind not in KINDS and (close := difflib.get_close_matches(kind, KINDS, 1, 0.75)):
            logger.warning(describe("warning", f"no bundled rule knows {kind!r}", sheet.place(row), f"{close[0]}?"))
    return table


def _keyword(text: str) -> str:
    """`Living Room` as rules spell it. Anything but plain words stays as typed."""
    words = unicodedata.normalize("NFKC", text).removesuffix(".")
    return re.sub(r"[ -]+", "_", words.lower()) if re.fullmatch(r"[A-Za-z][A-Za-z0-9_ -]*", words) else text


def _names(cell: object) -> list[str]:
    return [name.strip() for name in cell.split("|") if name.strip()] if isinstance(cell, str) else []


def _last(name: str, following: dict[str, str]) -> str | None:
    """The end of a chain of names, or None if it goes round."""
    for _ in range(len(following) + 1):
        if following.get(name, name) == name:
            return name
        name = following[name]
    return None


def _successors(table: pd.DataFrame) -> dict[str, str]:
    pairs = zip(table["sensor"], table["former_name"], strict=True)
    following = {name: sensor for sensor, names in pairs for name in _names(names) if name != sensor}
    return {name: _last(name, following) or name for name in following}


@dataclass(frozen=True)
class Wiring:
    """What a sensors table says about reading a log."""

    successors: dict[str, str] = field(default_factory=dict)
    groups: dict[str, str] = field(default_factory=dict)
    inverted: frozenset[str] = frozenset()
    ignored: frozenset[str] = frozenset()
    analog: frozenset[str] = frozenset()

    def current_name(self, name: str) -> str:
        return self.successors.get(name, name)

    def corrected(self, rows: pd.DataFrame, flipped: list[str]) -> tuple[pd.DataFrame, list[str]]:
        """The rows under current names and with the right polarity; and the sensors flipped, now or before."""
        if self.successors:
            rows = rows.assign(sensor=mapped(rows["sensor"].array, self.current_name))
        if pending := self.inverted.difference(flipped):
            values = _with_states(rows["value"].array)
            swapped = mapped(values, lambda value: {ON: OFF, OFF: ON}.get(value, value))
            flip = rows["sensor"].isin(pending).to_numpy()
            values[flip] = swapped.reorder_categories(values.categories)[flip]
            rows = rows.assign(value=values)
        return rows, sorted(self.inverted.union(flipped))

    def merged(self, rows: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
        """Sorted rows with each group as one sensor, ON while any member is; and the rows that change nothing then."""
        absorbed = np.zeros(len(rows), bool)
        if not self.groups:
            return rows, absorbed
        members, values = rows["sensor"].array, _with_states(rows["value"].array)
        sensors = mapped(members, lambda name: self.groups.get(name, name))
        switching = np.flatnonzero(sensors.isin(set(self.groups.values())) & values.isin([ON, OFF, UNAVAILABLE]))
        keys = [sensors.codes[switching], *([rows["episode"].array[switching]] if "episode" in rows else [])]
        member = pd.Series(members.codes[switching])
        several = (member.groupby(keys).transform("nunique") > 1).to_numpy()

        def any_member(state: str) -> pd.Series:
            now = pd.Series(values[switching] == state).astype(int)
            return (now - now.groupby([*keys, member]).shift(fill_value=0)).groupby(keys).cumsum() > 0

        state = pd.Series(np.select([any_member(ON), any_member(UNAVAILABLE)], [0, 1], 2))
        absorbed[switching] = (state == state.groupby(keys).shift(fill_value=-1)).to_numpy() & several
        values[switching] = pd.Categorical.from_codes(state, [ON, UNAVAILABLE, OFF]).set_categories(values.categories)
        return rows.assign(sensor=sensors, value=values), absorbed


def _with_states(values: pd.Categorical) -> pd.Categorical:
    return values.set_categories(values.categories.union([ON, OFF, UNAVAILABLE])).copy()


def read_wiring(home: Source) -> Wiring:
    table = declared_sensors(home)
    successors = _successors(table)
    table = table[~table["sensor"].isin(successors)].set_index("sensor")
    return Wiring(
        successors,
        table["merge_into"].dropna().to_dict(),
        *(frozenset(table.index[rows]) for rows in (table["inverted"], table["ignore"], table["kind"] == "analog")),
    )
