"""A file's bytes and lines, gzipped or not."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ec.errors import InputError, Place

OneSource: TypeAlias = str | Path | pd.DataFrame
Source: TypeAlias = OneSource | Sequence[OneSource]

# How files of each kind begin.
GZIP, PARQUET, SQLITE = b"\x1f\x8b", b"PAR1", b"SQLite format 3\0"
WORKBOOK, OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

HEAD_BYTES = 1 << 16
HEAD_LINES = 200
BLOCK_CHARACTERS = 1 << 22
UNDECODED = "\ufffd"
# More undecodable lines than this are another encoding, not damage.
MOST_UNDECODED_LINES = 3
SAVE_AS_UTF8 = "save it as UTF-8 (in a spreadsheet: CSV UTF-8, or xlsx)"
NOT_UTF8 = f"the line is not UTF-8 text; {SAVE_AS_UTF8}"


def each(source: Source) -> list[OneSource]:
    several = isinstance(source, Iterable) and not isinstance(source, str | bytes | Mapping | pd.DataFrame)
    sources: list[Any] = [*source] if several else [source]  # type: ignore[misc]
    for one in sources:
        if not isinstance(one, str | os.PathLike | pd.DataFrame):
            hint = "give a file's name, a DataFrame with named columns, or a list of those"
            raise InputError(f"cannot read a table from this {type(one).__name__}", hint=hint)
    if not sources:
        raise InputError("no file was given to read")
    return sources


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn a failure of the disk or of decompression into an error about this file."""
    try:
        yield
    except OSError as error:
        raise InputError(error.strerror or f"cannot be read: {error}", Place(name)) from None


class File:
    """A file that can be read more than once. `head` is its first bytes, and `top` its first lines."""

    def __init__(self, path: str | Path) -> None:
        self.path, self.name = Path(path), str(path)
        with self.path.open("rb") as raw:
            self._held = None if self.path.is_file() else raw.read()
            self._gzipped = (self._held or raw.read(2)).startswith(GZIP)
        with self.open() as stream:
            self.head: bytes = stream.read(HEAD_BYTES)
        text = io.TextIOWrapper(io.BytesIO(self.head), "utf-8-sig", "replace").read()
        self.undecoded: list[int] = []
        self.top = text.split("\n")[:HEAD_LINES]

    def open(self) -> pa.NativeFile:
        raw = self.path.open("rb") if self._held is None else pa.py_buffer(self._held)
        return pa.input_stream(raw, compression="gzip" if self._gzipped else None)

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    def blocks(self) -> Iterator[tuple[np.ndarray, pa.Array]]:
        """Line numbers and lines, some megabytes at a time. A line that is not UTF-8 goes to `undecoded` instead."""
        first, self.undecoded = 1, []
        with io.TextIOWrapper(self.open(), "utf-8-sig", "replace") as stream:
            while text := stream.read(BLOCK_CHARACTERS) + stream.readline():
                lines = pc.split_pattern(pa.array([text.removesuffix("\n")]), "\n").flatten()
                numbers = np.arange(first, first + len(lines))
                first += len(lines)
                if UNDECODED in text:
                    bad = matching(lines, UNDECODED)
                    self.undecoded += numbers[bad].tolist()
                    numbers, lines = numbers[~bad], lines.filter(~bad)
                if len(self.undecoded) > MOST_UNDECODED_LINES:
                    raise InputError("this is not UTF-8 text", Place(self.name, self.undecoded[0]), SAVE_AS_UTF8)
                yield numbers, lines


def line_index(blocks: Sequence[np.ndarray]) -> pd.Index:
    """Blocks of line numbers as one index, which takes no room if no line is missing."""
    blocks = [block for block in blocks if len(block)] or [np.arange(0)]
    size = sum(map(len, blocks))
    if size and blocks[-1][-1] - blocks[0][0] + 1 == size:
        return pd.RangeIndex(blocks[0][0], blocks[0][0] + size)
    return pd.Index(np.concatenate(blocks), np.int64)


def matching(texts: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def field(rows: pa.ListArray, position: int) -> pa.Array:
    """One cell of each split line; null where the line is shorter."""
    offsets = rows.offsets.to_numpy()
    wanted = offsets[:-1] + position
    return rows.values.take(pa.array(wanted, mask=wanted >= offsets[1:]))
