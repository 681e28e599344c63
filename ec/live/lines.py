"""A CSV of events or sensor readings that comes a line at a time: on standard input, or in a growing file."""

import csv
import difflib
import io
import os
import queue
import re
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from ec.errors import InputError, Place
from ec.live.intake import Intake, Unrunnable
from ec.live.journal import as_typed
from ec.live.rows import UNSTARTED, Answer
from ec.prolog.unification import resolve
from ec.readers.columns import RECORDING, distinct, match_columns, plain
from ec.readers.events import HEADER, OPTIONAL
from ec.readers.values import ON, UNAVAILABLE, WORDS
from ec.syntax.parser import parse_term
from ec.syntax.terms import show, variables

PATIENCE = 0.02  # seconds to wait for the rest of a stamp before answering
POLL = 0.1
MOST_AT_ONCE = 2_000  # rows between one answer and the next, when they come faster than they are run
LONGEST_LINE = 65_536
_TITLE_LINES = 20
_LINE_END = re.compile(rb"\r\n?|\n")
Batch = tuple[str | None, list[Answer]]  # an episode, and answers about it


class Pipe:
    """`read` gives some bytes, none if there are none for a while, and None at the end."""

    name = "<stdin>"

    def __init__(self, stream: BinaryIO) -> None:
        self._chunks: queue.Queue[bytes] = queue.Queue(8)
        try:  # a thread that waits inside a buffered read would hold up the exit
            self._stream: Any = io.FileIO(stream.fileno(), closefd=False)
        except OSError:
            self._stream = stream
        threading.Thread(target=self._fill, daemon=True).start()

    def _fill(self) -> None:
        try:
            while chunk := self._stream.read(LONGEST_LINE):
                self._chunks.put(chunk)
        finally:
            self._chunks.put(b"")

    def read(self, wait: float) -> bytes | None:
        try:
            return self._chunks.get(timeout=wait) or None
        except queue.Empty:
            return b""

    def written_at(self) -> float:
        return time.time()


class GrowingFile:
    """It has no end. If it is replaced or emptied, as when a log is rotated, the new one is read from its start."""

    def __init__(self, path: Path) -> None:
        self.name, self._path, self._file = str(path), path, path.open("rb", 0)

    def read(self, wait: float) -> bytes | None:
        if chunk := self._file.read(LONGEST_LINE):
            return chunk
        time.sleep(wait)
        try:
            now, ours = self._path.stat(), os.fstat(self._file.fileno())
            if (os.path.samestat(now, ours) and now.st_size >= self._file.tell()) or ours.st_size > self._file.tell():
                return b""
            old, self._file = self._file, self._path.open("rb", 0)
        except FileNotFoundError:
            return b""
        old.close()
        return b"\n"

    def written_at(self) -> float:
        return os.fstat(self._file.fileno()).st_mtime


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
        absent = [name for name in ("episode", *OPTIONAL) if name not in found]
        for name in set(self.names) - set(found.values()) if self.is_usable and "event" in found else ():
            if close := difflib.get_close_matches(plain(name), absent, 1, 0.8):
                raise InputError(f"there is a column {name!r}", hint=f"did you mean {close[0]}?")

    def cells(self, line: str) -> list[str]:
        try:
            cells = next(csv.reader([line], delimiter=self.separator, skipinitialspace=True, strict=True))
        except csv.Error:
            raise InputError("a quotation mark is out of place") from None
        if (at := self.at.get("event", len(cells))) < len(cells):  # a term with commas in it, and no quotes
            while cells[at].count("(") > cells[at].count(")") and at + 1 < len(cells) and '"' not in line:
                cells[at : at + 2] = [cells[at] + self.separator + cells[at + 1]]
        if any(cell.strip() for cell in cells[len(self.names) :]):
            raise InputError(f"this line has {len(cells)} cells, and the header has {len(self.names)}")
        return cells + [""] * (len(self.names) - len(cells))

    def time(self, cells: list[str]) -> str:
        time = cells[self.at["time"]]
        return f"{cells[self.at['date']].strip()} {time.strip()}" if "date" in self.at and "-" not in time[:5] else time

    def add(self, cells: list[str], monitor: Any) -> None:
        at = self.at
        if "event" not in at:
            value = cells[at["value"]] or (cells[at["number"]] if "number" in at else "")
            sensor, comma = as_typed(cells[at["sensor"]]), self.separator == ";"
            monitor.add_reading(self.time(cells), sensor, as_typed(value), decimal_comma=comma)
            return
        given = {name: self._value(name, text) for name in self.extras if (text := cells[at[name]].strip())}
        if not (event := as_typed(cells[at["event"]])).strip():
            raise InputError("the event is missing")
        if any(name in event for name in self.payloads):
            term = parse_term(event)
            named = [each for each in variables(term) if each.name in self.payloads]
            event = show(
                resolve(term, {each: self._value("number", cells[self.payloads[each.name]]) for each in named})
            )
        monitor.add(self.time(cells), event, **given)

    def _value(self, column: str, text: str) -> Any:
        if column == "evidence":
            word = WORDS.get({"1": "true", "0": "false"}.get(text, text.lower()), UNAVAILABLE)
            if word == UNAVAILABLE:
                raise InputError(f"{text[:80]!r} is not true or false")
            return word == ON
        digits = text.replace(",", ".") if self.separator != "," else text
        try:
            return float(digits[:-1]) / 100 if column == "probability" and digits.endswith("%") else float(digits)
        except ValueError:
            raise InputError(f"{text[:80]!r} is not a {column}") from None


class Follower:
    """Feeds the lines of a source to a monitor for each episode.

    In silence, time is the latest stamp plus the time since it was written. On integer time that needs `tick`, the
    length of one in seconds.
    """

    def __init__(
        self, source: Pipe | GrowingFile, monitor_for: Callable[[str | None], Intake], tick: float | None = None
    ) -> None:
        self.source, self.monitor_for, self.tick = source, monitor_for, tick
        self.header: Header | None = None
        self.monitors: dict[str | None, Intake] = {}
        self._titled = False
        self.stopped = threading.Event()
        self._heard: dict[str | None, tuple[int, float]] = {}  # the latest time of each episode, and when it came
        self._count, self._waiting, self._stamp, self._answered = 0, 0, "", time.monotonic()

    def batches(self) -> Iterator[Batch]:
        """The answers as they come, until the source ends or `stopped` is set."""
        yield from self._open(None)
        rest, after_return, started = b"", False, time.monotonic()
        while not self.stopped.is_set():
            chunk = self.source.read(PATIENCE if self._waiting else POLL)
            data = b"\n" if chunk is None else chunk.removeprefix(b"\n" * after_return)
            after_return = chunk.endswith(b"\r") if chunk else after_return
            *lines, rest = _LINE_END.split(rest + data)
            rest = rest[: LONGEST_LINE + 1]
            for line in lines:
                yield from self._take(line)
            if chunk is None:
                yield from self._end()
                return
            if not chunk:
                yield from self._flush()
                if time.monotonic() - started > 1:  # what was sent while nobody listened comes first
                    yield from self._pass_time()
        yield from self._flush()

    def _open(self, episode: str | None) -> Iterator[Batch]:
        monitor = self.monitors[episode] = self.monitor_for(episode)
        if monitor.window and monitor.journal:
            self._heard[episode] = monitor.window.latest, monitor.journal.path.stat().st_mtime
        yield episode, monitor.recovered
        monitor.recovered = []

    def _take(self, raw: bytes) -> Iterator[Batch]:
        self._count += 1
        line = raw.decode(errors="replace").strip("\ufeff")
        if not line.strip(" \t,;") or (self.header and line == self.header.line):
            return
        if self.header is None:
            self._find_header(line)
            return
        episode = None
        try:
            if len(raw) > LONGEST_LINE or "\ufffd" in line:
                raise InputError("this line is too long" if len(raw) > LONGEST_LINE else "this is not UTF-8 text")
            cells = self.header.cells(line)
            if "episode" in self.header.at and not (episode := cells[self.header.at["episode"]].strip() or None):
                raise InputError("the episode is missing")
        except InputError as problem:
            self._refuse(self.monitors[None], line, problem)
            return
        if (stamp := cells[self.header.at["time"]]) != self._stamp:
            self._stamp = stamp
            if self._waiting >= MOST_AT_ONCE or (self._waiting and time.monotonic() - self._answered > 10 * PATIENCE):
                yield from self._flush()
        if episode not in self.monitors:
            yield from self._open(episode)
        try:
            self.header.add(cells, self.monitors[episode])
            self._waiting += 1
        except Unrunnable:
            raise
        except InputError as problem:
            self._refuse(self.monitors[episode], line, problem)

    def _refuse(self, monitor: Intake, line: str, problem: InputError) -> None:
        shown = "".join(character if character.isprintable() else " " for character in line[:200])
        monitor.refuse(line, InputError(problem.message, Place(self.source.name, self._count, 0, shown), problem.hint))

    def _find_header(self, line: str) -> None:
        place = Place(self.source.name, self._count)
        try:
            header = Header(line[:LONGEST_LINE])
        except InputError as problem:
            raise InputError(problem.message, place, problem.hint) from None
        if header.is_usable:
            if "event" in header.at and not hasattr(self.monitors[None], "add"):
                raise InputError("this is a table of events, not a sensor log", place, "a log has time,sensor,value")
            self.header = header
        elif self._count >= _TITLE_LINES or line.lstrip('" ')[:1].isdigit():
            raise self._no_header()
        self._titled = True

    def _no_header(self) -> InputError:
        hint = f"an events table starts with {HEADER}; a sensor log with time,sensor,value"
        return InputError("there is no header that names the columns", Place(self.source.name, 1), hint)

    def _flush(self) -> Iterator[Batch]:
        for episode, monitor in self.monitors.items() if self._waiting else ():
            yield episode, monitor.flush(alone=False)
            if monitor.window and monitor.window.latest > self._heard.get(episode, (UNSTARTED,))[0]:
                self._heard[episode] = monitor.window.latest, self.source.written_at()
        self._waiting, self._answered = 0, time.monotonic()

    def _pass_time(self) -> Iterator[Batch]:
        for episode, (latest, heard) in self._heard.items():
            monitor, seconds = self.monitors[episode], time.time() - heard
            if monitor.clock.calendar.wall_clock or self.tick:
                ticks = 1 if monitor.clock.calendar.wall_clock else self.tick or 1
                yield episode, monitor.pass_to(latest + monitor.clock.length(seconds / ticks))

    def _end(self) -> Iterator[Batch]:
        if self.header is None and self._titled:
            raise self._no_header()
        yield from self._flush()
        for episode, monitor in self.monitors.items():
            if episode is not None or len(self.monitors) == 1:
                yield episode, monitor.finish()
