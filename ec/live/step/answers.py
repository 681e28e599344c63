"""From the values that a step reads out to rows of answers, as `ec.runtime.rows` makes them for a recording."""

from collections import defaultdict
from collections.abc import Callable
from math import prod
from operator import itemgetter
from typing import Any, NamedTuple

from ec.compiler.cut import Plan, Product, Reading
from ec.live.rows import TIMELESS, Change, Label
from ec.runtime.rows import names
from ec.syntax.terms import Term, Var

Updates = list[tuple[int, float]]  # cells and their new values


class _Answer(NamedTuple):
    label: Label
    read: Callable[[list[float]], float]
    pending: dict[Label, Any]  # where it waits for the end of its stamp
    occurs: bool  # it has a row for each time that it happens, not for each change


def differs(value: float, last: float) -> bool:
    """By more than rounding."""
    return abs(value - last) > 1e-13 * (value if value > last else last)


class Answers:
    """Each watched literal and each believed state has a cell of `values`."""

    def __init__(self, plan: Plan, time_of: Callable[[Term], int]) -> None:
        timeline = plan.step.stream.timeline
        self.cells: dict[tuple[type, int], int] = {}
        self.readers: dict[int, list[_Answer]] = defaultdict(list)
        self.out: list[Change] = []
        self.shown: dict[Label, float] = {}  # the last row of each answer
        self.occurring: set[Label] = set()
        self.asked: dict[int, set[Label]] = defaultdict(set)  # by the time that a query names
        # On integer time, the state after the step at T has its row at T+1, which evidence at T+1 may yet revise.
        self.prompt: dict[Label, Any] = {}
        self.lagging: dict[Label, Any] = {}
        self.time = 0  # of the stamp whose updates are pending
        self._by_label: dict[Label, _Answer] = {}
        self._followed: set[Label] = set()
        self._named: list[Change] = []
        for answer, reading in zip(plan.step.answers, plan.readings, strict=True):
            label, time = names(answer.goal), answer.query.time
            if type(time) is Var:
                self._followed.add(label)
            else:
                self.asked[TIMELESS if time is None else time_of(time)].add(label)
            if label not in self._by_label:
                cells: list[int] = []
                pending = self.lagging if answer.lasting and not timeline.calendar.wall_clock else self.prompt
                occurs = not answer.lasting and timeline.stride > 1
                self._by_label[label] = _Answer(label, self._reader(reading, cells), pending, occurs)
                self.occurring.update([label] if occurs else [])
                for cell in cells:
                    self.readers[cell].append(self._by_label[label])
        self.values = [0.0] * len(self.cells)
        self._timeless = sorted(self.asked.pop(TIMELESS, ()))
        self._selective = bool(self.asked or self._timeless)

    def _reader(self, reading: Reading, cells: list[int]) -> Callable[[list[float]], float]:
        if not isinstance(reading, Product):
            cells.append(self.cells.setdefault((type(reading), reading[0]), len(self.cells)))
            return itemgetter(cells[-1])
        factors = [self._reader(factor, cells) for factor in reading.factors]
        if reading.negated:
            return lambda values: 1 - prod([factor(values) for factor in factors])
        return lambda values: prod([factor(values) for factor in factors])

    def start(self, time: int) -> None:
        self.update(time, [(cell, 0.0) for cell in range(len(self.values))])

    def update(self, time: int, updates: Updates) -> None:
        """Take in new values, as they are after some moment of the stamp at `time`."""
        if time != self.time:
            self.close(time - 1, True)
            self.time = time
        values, readers = self.values, self.readers
        for cell, value in updates:
            values[cell] = value
        for cell, _ in updates:
            for label, read, pending, occurs in readers[cell]:
                if not occurs:
                    pending[label] = read
                elif (value := read(values)) > 0:
                    pending[label] = value

    def close(self, time: int, for_good: bool = False) -> None:
        """Write the rows up to `time`; and `for_good` those of the tick after, which nothing more will revise."""
        if self.prompt:
            self._write(self.time, self.prompt)
        if self.lagging and (for_good or self.time < time):
            self._write(self.time + 1, self.lagging)

    def _write(self, time: int, pending: dict[Label, Any]) -> None:
        values, shown, out = self.values, self.shown, self.out
        for label, read in pending.items():
            if type(read) is float:
                out.append((time, label, read))
            elif differs(value := read(values), shown.get(label, 0.0)):
                shown[label] = value
                out.append((time, label, value))
        pending.clear()

    def answer_named(self, time: int) -> None:
        """Answer the queries that name this time, whose stamp has just been closed."""
        now = {}
        for when, label, value in reversed(self.out):
            if when < time:
                break
            now[label] = value
        for label in self.asked.get(time, ()):
            if label not in now or label not in self._followed:
                self._named.append((time, label, now.get(label, self.shown.get(label, 0.0))))

    def take(self, ahead: bool) -> list[Change]:
        """The rows since the last call. With `ahead`, also what holds at the next tick, as far as is known."""
        rows, self.out = self.out, []
        if ahead and self.lagging:
            for label, read in self.lagging.items():
                if differs(value := read(self.values), self.shown.get(label, 0.0)):
                    rows.append((self.time + 1, label, value))
        if self._selective:
            rows, self._named = [row for row in rows if row[1] in self._followed] + self._named, []
            rows += [(TIMELESS, label, self._by_label[label].read(self.values)) for label in self._timeless]
        return rows

    def snapshot(self) -> tuple[Any, ...]:
        return tuple(self.values), tuple(self.shown.items()), tuple(self.lagging), self.time

    def restore(self, snapshot: tuple[Any, ...]) -> None:
        self.values[:], shown, lagging, self.time = snapshot
        self.shown = dict(shown)
        self.out, self._named = [], []
        self.prompt.clear()
        self.lagging.clear()
        self.lagging.update((label, self._by_label[label].read) for label in lagging)
