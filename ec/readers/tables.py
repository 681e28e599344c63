"""Any table with a header: delimited text, a workbook, JSON, Parquet or a DataFrame."""

import io
import warnings
from collections.abc import Sequence

import pandas as pd
import pyarrow as pa

from ec.errors import InputError, Place
from ec.readers.columns import Columns, distinct, find_header, match_columns
from ec.readers.delimited import find_layout, read_delimited
from ec.readers.file import (
    HEAD_LINES,
    OLD_WORKBOOK,
    PARQUET,
    SAVE_AS_UTF8,
    UNDECODED,
    WORKBOOK,
    File,
    OneSource,
    reading,
)
from ec.readers.json_tables import is_json, json_document, json_sheet
from ec.readers.sheet import FRAME, Sheet, without_empty_rows


def read_table(source: OneSource, columns: Columns, required: Sequence[str] = ()) -> Sheet:
    """A table as people save it. `columns` gives the other names of each wanted column; the header is found by them."""
    if isinstance(source, pd.DataFrame):
        sheet = frame_sheet(source, columns)
    else:
        with reading(str(source)):
            sheet = file_sheet(File(source), columns, ",".join(required or columns))
    sheet.lenient = False
    sheet.require(*required)
    sheet.settle(tolerance=0)
    return sheet


def frame_sheet(frame: pd.DataFrame, columns: Columns, file: str = FRAME, form: str = "table") -> Sheet:
    """A DataFrame's rows count from 1. Its index is a column too, if it is named like one."""
    if any(name in columns and name not in frame for name in frame.index.names):
        frame = frame.reset_index()
    cells = frame.set_axis(distinct(frame.columns), axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1))
    return Sheet(file, without_empty_rows(cells), match_columns(list(cells), columns), form, lenient=True)


def file_sheet(file: File, columns: Columns, example: str) -> Sheet:
    if file.head.startswith(PARQUET):
        return _parquet(file, columns)
    if file.head.startswith(WORKBOOK):
        sheet = _workbook(file, columns)
    elif is_json(file):
        return json_sheet(file, columns, json_document(file))
    elif file.head.startswith(OLD_WORKBOOK):
        raise InputError("this is an old or encrypted workbook", Place(file.name), "save it as xlsx or CSV")
    elif not "".join(file.top).strip():
        raise InputError("the file is empty", Place(file.name))
    elif "\0" in file.top[0] or file.head.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputError("this is not UTF-8 text", Place(file.name), SAVE_AS_UTF8)
    else:
        layout = find_layout(file, columns)
        sheet = read_delimited(file, layout) if layout else None
    if sheet is None:
        first = "" if UNDECODED in file.top[0] or not file.top[0].isprintable() else file.top[0]
        place = Place(file.name, 1, text=first)
        raise InputError("found no header that names the columns", place, f"start the table with {example}")
    return sheet


def _parquet(file: File, columns: Columns) -> Sheet:
    from pyarrow import parquet

    try:
        table = parquet.ParquetFile(pa.BufferReader(file.read())).read()
        fields = [field.with_type(pa.string()) if field.type == pa.binary() else field for field in table.schema]
        frame = table.cast(pa.schema(fields, table.schema.metadata)).to_pandas()
    except (pa.ArrowException, ValueError) as error:
        raise InputError(f"this Parquet file is damaged: {error}", Place(file.name)) from None
    return frame_sheet(frame, columns, file.name, "Parquet")


def _workbook(file: File, columns: Columns) -> Sheet | None:
    """The worksheet whose header fits best, with any others that have the same header below it."""
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(file.read()), read_only=True, data_only=True)
            pages = {}
            for page in book.worksheets:
                page.reset_dimensions()
                pages[page.title] = [["" if cell is None else str(cell) for cell in row] for row in page.values]
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise InputError(f"this is not a readable xlsx workbook: {error}", Place(file.name)) from None
    headers = {title: header for title, rows in pages.items() if (header := find_header(rows[:HEAD_LINES], columns))}
    if not headers:
        return None
    title, header = max(headers.items(), key=lambda item: len(item[1].found))
    alike = [name for name, other in headers.items() if other.found == header.found and pages[name][other.row + 1 :]]
    if len(alike) > 1:
        message = f"several worksheets hold such a table: {', '.join(alike)}"
        raise InputError(message, Place(file.name), "save each as a file of its own, and give the ones you want")
    title = alike[0] if alike else title
    rows, header = pages[title], headers[title]
    cells = pd.DataFrame(rows[header.row + 1 :], range(header.row + 2, len(rows) + 1), dtype="str")
    cells = cells.reindex(columns=range(len(header.names))).astype("str").set_axis(header.names, axis=1)
    preamble = [" ".join(row) for row in rows[: header.row]]
    return Sheet(file.name, without_empty_rows(cells), header.found, "workbook", preamble=preamble, lenient=True)
