"""Reading the lines of an events table or a sensor log by its header."""

import csv
import re
from math import isnan, nan
from typing import Any

from ec.errors import InputError
from ec.live.journal import as_typed
from ec.prolog.unification import resolve
from ec.readers.columns import RECORDING, distinct, match_columns
from ec.readers.events import OPTIONAL, refuse_doubts, refuse_misspelt
from ec.syntax.parser import parse_term
from ec.syntax.terms import show, variables


class Header:
    """Where each column is."""

    def __init__(self, line: str) -> None:
        self.line, self.separator = line, max(",;\t", key=line.count)
        self.names = distinct(next(csv.reader([line], delimiter=self.separator)))
        found = match_columns(self.names, RECORDING)
        if "event" in found and "sensor" in found and "value" in found:
            del found["event"]
        self.at = {column: self.names.index(name) for column, name in found.items()}
        if "time" not in found and "date" in found:
            self.at["time"] = self.at.pop("date")
        self.is_usable = "time" in self.at and ("event" in found or ("sensor" in found and "value" in found))
        self.payloads = {name: at for at, name in enumerate(self.names) if re.fullmatch(r"[A-Z]\w*", name)}
        self.extras = [name for name in OPTIONAL if name in found]
        if self.is_usable and "event" in found:
            refuse_misspelt([name for name in self.names if name not in (*found.values(), *self.payloads)], found)
        elif self.is_usable:
            refuse_doubts(found)

    def cells(self, line: str) -> list[str]:
        if '"' not in line:
            cells = line.split(self.separator)
            at = self.at.get("event", len(cells))
            while at + 1 < len(cells) and cells[at].count("(") > cells[at].count(")"):  # a term with commas in it
                cells[at : at + 2] = [cells[at] + self.separator + cells[at + 1]]
        else:
            try:
                cells = next(csv.reader([line], delimiter=self.separator, skipinitialspace=True, strict=True))
            except csv.Error:
                raise InputError("a quotation mark is out of place") from None
        if len(cells) == len(self.names):
            return cells
        if any(cell.strip() for cell in cells[len(self.names) :]):
            raise InputError(f"this line has {len(cells)} cells, and the header has {len(self.names)}")
        return cells + [""] * (len(self.names) - len(cells))

    def time(self, cells: list[str]) -> str:
        time = cells[self.at["time"]]
        return f"{cells[self.at['date']].strip()} {time.strip()}" if "date" in self.at and "-" not in time[:5] else time

    def add(self, cells: list[str], monitor: Any) -> None:
        at = self.at
        if "event" not in at:
            value = cells[at["value"]].strip() or (cells[at["number"]] if "number" in at else "")
            sensor, comma = as_typed(cells[at["sensor"]]), self.separator == ";"
            monitor.add_reading(self.time(cells), sensor, as_typed(value), decimal_comma=comma)
            return
        given = {name: self._value(name, text) for name in self.extras if (text := cells[at[name]].strip())}
        if not (event := as_typed(cells[at["event"]])).strip():
            raise InputError("the event is missing")
        if any(name in event for name in self.payloads):
            term = parse_term(event)
            named = [each for each in variables(term) if each.name in self.payloads]
            numbers = {each: self._value("number", cells[self.payloads[each.name]]) for each in named}
            event = show(resolve(term, numbers))
        monitor.add(self.time(cells), event, **given)

    def _value(self, column: str, text: str) -> Any:
        if column == "evidence":
            return text
        digits = text.replace(",", ".") if self.separator != "," else text
        try:
            number = float(digits[:-1]) / 100 if column == "probability" and digits.endswith("%") else float(digits)
        except ValueError:
            number = nan
        if isnan(number):
            raise InputError(f"{text[:80]!r} is not a {column}")
        return number
