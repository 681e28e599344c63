"""CASAS logs, which have no header: date, time, one to three names, a value, and perhaps a label."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ec.readers.cells import mapped, renamed
from ec.readers.delimited import DECORATION, NOT_UTF8
from ec.readers.file import UNDECODED, File, field, matching
from ec.readers.sheet import Sheet
from ec.readers.values import looks_like_value

_START = re.compile(r'\s*"?\d{1,4}[-/.]\d\d?[-/.]\d{1,4}"?([\sT,;]+)"?\d\d?:\d\d[\d:.Z+-]*"?(\s*[,;]|\s)')
_JOIN = "\x1f"


class Shape(NamedTuple):
    separator: str  # a space stands for any run of blanks
    stamp_fields: int
    name_fields: int


def find_shape(file: File) -> Shape | None:
    """The shape that most of the first lines have, if any starts with a stamp and goes on like a log."""
    shapes: Counter[tuple[str, int]] = Counter()
    value_positions: Counter[int] = Counter()
    for line in file.top:
        if found := _START.match(line):
            separator = found[2].strip() or " "
            stamp_fields = 1 + (found[1] != "T" if separator == " " else separator in found[1])
            cells = line.split(separator.strip() or None)[stamp_fields:]
            if len(cells) >= 2 and not _START.match(separator.join(cells)):
                shapes[separator, stamp_fields] += 1
                values = (k for k, cell in enumerate(cells[1:4], 1) if looks_like_value(cell.strip('" ')))
                value_positions[next(values, 0)] += 1
    del value_positions[0]
    if not value_positions:
        return None
    return Shape(*shapes.most_common(1)[0][0], value_positions.most_common(1)[0][0])


def read_casas(file: File, shape: Shape) -> Sheet:
    value_at = shape.stamp_fields + shape.name_fields
    first = next(number for number, line in enumerate(file.top, 1) if re.match(r"\W*\d|.*\d:\d\d.*\s\S+\s", line))
    numbers, tables, undecoded = [], [], []
    for lines_at, lines in file.blocks():
        wanted = (lines_at >= first) & ~matching(lines, DECORATION)
        lines_at, lines = lines_at[wanted], pc.ascii_trim_whitespace(lines.filter(wanted))
        undecoded += lines_at[matching(lines, UNDECODED)].tolist()
        if shape.separator == " ":
            rows = pc.ascii_split_whitespace(lines, max_splits=value_at + 1)
        else:
            rows = pc.split_pattern(lines, shape.separator, max_splits=value_at + 1)
        cells = [field(rows, position) for position in range(value_at + 2)]
        columns = {
            "time": pc.replace_substring(pc.binary_join_element_wise(*cells[: shape.stamp_fields], " "), '"', ""),
            "sensor": pc.binary_join_element_wise(*cells[shape.stamp_fields : value_at], _JOIN).dictionary_encode(),
            "value": cells[value_at].dictionary_encode(),
            "activity": cells[value_at + 1].dictionary_encode(),
        }
        numbers.append(lines_at)
        tables.append(pa.table(columns))
    table = pa.concat_tables(tables).to_pandas().set_axis(np.concatenate(numbers))
    names = table["sensor"].array
    run_together = table["activity"].array.categories.astype("str").str.contains(r"\d:\d\d:\d\d")
    damaged = np.append(run_together, False)[table["activity"].array.codes]
    table["sensor"] = mapped(names, _sensor_name)
    table["value"] = mapped(table["value"].array, lambda value: value.strip('" '))
    table["activity"] = mapped(table["activity"].array, lambda rest: _label(rest, shape.separator))
    if shape.name_fields == 3:
        table["about"] = renamed(names, pd.Series(names.categories).str.replace(_JOIN, " "))
    form = "CASAS text" if shape.separator == " " else "CASAS CSV"
    sheet = Sheet(file.name, table, {name: name for name in table}, form, shape.separator, lenient=True)
    sheet.reject_lines(undecoded, NOT_UTF8)
    sheet.reject(damaged, "two lines have run together")
    return sheet


def _sensor_name(joined: str) -> str:
    """Of three names the first is the sensor's own. Two are areas, and only both together tell sensors apart."""
    names = [name.strip('" ') for name in joined.split(_JOIN)]
    if len(names) != 2:
        return names[0]
    return names[1] if names[1].startswith(names[0]) else "_".join(names)


def _label(rest: str, separator: str) -> str | None:
    """What follows the value. Bare numbers there count residents and tasks, and name no activity."""
    return " ".join(rest.replace(separator, " ").replace('"', "").split()) if re.search(r"[^\W\d]", rest) else None
