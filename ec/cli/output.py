"""Writing results: to the terminal for people, or as CSV, JSON or Parquet."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import click
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ec.errors import InputError, Place
from ec.files import replacing

NOT_WRITTEN = (".xlsx", ".xls", ".ods", ".tsv", ".jsonl", ".gz", ".zip", ".png", ".svg", ".pdf", ".html")
ROWS_AT_ONCE = 500_000
# A spreadsheet runs a cell that starts like this as a formula; a leading apostrophe keeps it text.
FORMULA = r"^('*(?:[=@\t\r]|[+-].*[^\d.eE+-]))"


def write_table(table: pd.DataFrame, table_format: str | None = None, out: Path | None = None) -> None:
    """Write `table` to `out`, or to standard output. With no format, the ending of `out` decides."""
    if out and out.suffix.lower() in NOT_WRITTEN:
        raise InputError(
            f"cannot write a {out.suffix} file", Place(str(out)), "end the name in .csv, .json or .parquet"
        )
    table_format = table_format or (out.suffix.lower()[1:] if out else "table")
    write = {"csv": _write_csv, "json": _write_json, "parquet": _write_parquet}.get(table_format, _write_aligned)
    with _sink(out) as sink:
        write(table, sink)


def write_text(text: str, out: Path | None = None) -> None:
    with _sink(out) as sink:
        sink.write(text.encode())


@contextmanager
def _sink(out: Path | None) -> Iterator[BinaryIO]:
    if out is None or out == Path("-"):
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:
        _spare_inputs(out)
        with replacing(out) as draft, draft.open("wb") as sink:
            yield sink


def _spare_inputs(out: Path) -> None:
    """Refuse to write a result over a file that the running command was given to read."""
    context = click.get_current_context(silent=True)
    for name, given in context.params.items() if context and out.is_file() else ():
        paths = [path for path in (given if isinstance(given, tuple) else [given]) if isinstance(path, Path)]
        if name != "out" and any(path is not out and path.is_file() and path.samefile(out) for path in paths):
            raise InputError("this is one of the files being read", Place(str(out)), "give --out another name")


def iso_times(times: pd.Series, separator: str = "T") -> pa.Array:
    """ISO 8601 text, with fractions and an offset only if the column has them."""
    zoned = times.dt.tz is not None
    local = (times.dt.tz_localize(None) if zoned else times).dt.as_unit("us")
    whole_seconds = not (local.dropna().to_numpy().view(np.int64) % 1_000_000).any()
    text = pa.array(local.dt.as_unit("s") if whole_seconds else local).cast(pa.string())
    text = pc.utf8_replace_slice(text, 10, 11, separator)
    if not zoned:
        return text
    codes, minutes = pd.factorize((local - times.dt.tz_convert(None)).fillna(pd.Timedelta(0)) // pd.Timedelta("1min"))
    offsets = [f"{'-' if offset < 0 else '+'}{abs(offset) // 60:02}:{abs(offset) % 60:02}" for offset in minutes]
    return pc.binary_join_element_wise(text, pa.array(offsets, pa.string()).take(codes), "")


def _csv_cells(column: pd.Series, distinct: bool = False) -> pa.Array:
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        return _csv_cells(column.cat.categories.to_series(), distinct=True).take(pa.array(codes, mask=codes < 0))
    if pd.api.types.is_datetime64_any_dtype(column):
        return iso_times(column)
    if pd.api.types.is_numeric_dtype(column):
        return pa.array(column).cast(pa.string())
    if not distinct:
        return _csv_cells(column.astype("str").astype("category"))
    text = pa.array(column.astype("str").tolist(), pa.string())
    text = pc.replace_substring_regex(text, FORMULA, r"'\1")
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(text, r'[",\r\n]'), quoted, text)


def _write_csv(table: pd.DataFrame, sink: BinaryIO) -> None:
    # Arrow's own writer quotes all text or none, so join the cells here.
    sink.write((",".join(_csv_cells(table.columns.to_series().astype("str")).to_pylist()) + "\n").encode())
    for first in range(0, len(table), ROWS_AT_ONCE):
        cells = [_csv_cells(column) for _, column in table.iloc[first : first + ROWS_AT_ONCE].items()]
        lines = pc.binary_join_element_wise(*cells, ",", null_handling="replace")
        sink.write(pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_buffer())
        sink.write(b"\n")


def _with_text_times(table: pd.DataFrame, separator: str) -> pd.DataFrame:
    stamped = [name for name, column in table.items() if pd.api.types.is_datetime64_any_dtype(column)]
    return table.assign(**{name: iso_times(table[name], separator).to_pandas().array for name in stamped})


def _write_json(table: pd.DataFrame, sink: BinaryIO) -> None:
    rows = pa.Table.from_pandas(_with_text_times(table, "T"), preserve_index=False).to_pylist()
    sink.write(json.dumps(rows, ensure_ascii=False, default=str).encode() + b"\n")


def _write_parquet(table: pd.DataFrame, sink: BinaryIO) -> None:
    plain = table.copy(deep=False)
    plain.attrs = {}
    plain.to_parquet(sink, index=False)


def _write_aligned(table: pd.DataFrame, sink: BinaryIO) -> None:
    columns = []
    for name, column in _with_text_times(table, " ").items():
        shown = column.map("{:.6g}".format, na_action="ignore") if column.dtype.kind == "f" else column
        cells = [str(name), *shown.astype("str").fillna("").tolist()]
        width, align = max(map(len, cells)), str.rjust if column.dtype.kind in "iu" else str.ljust
        columns.append([align(cell, width) for cell in cells])
    sink.writelines(("  ".join(row).rstrip() + "\n").encode() for row in zip(*columns, strict=True))
