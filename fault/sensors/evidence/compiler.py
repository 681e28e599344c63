"""Feeding the kernels: the room that they need, the rows that they still look at, and their state as bytes.

A kernel allocates nothing and checks no bounds, so it is given room for the most that its input could bring.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from ec.runtime.jit import Direct
from fault.sensors.evidence import tables
from fault.sensors.evidence.records import ALL_BUT, CLOSES, ROW, STAYED
from fault.sensors.evidence.scene.kernel import observe
from fault.sensors.evidence.scene.state import NEARBY, PASSAGE, Scene
from fault.sensors.evidence.suspects.kernel import examine
from fault.sensors.evidence.suspects.state import Suspects
from fault.sensors.model import Follows, Habits
from fault.sensors.setup import Setup

_WORK = 40  # for each row or cue, in the turns that `launch` counts
_UNNOTED = tuple(ROW.defaults.values())[3:]
_TO_MANY = np.isin(range(STAYED + 1), [ALL_BUT, CLOSES])  # the kinds of cue that bear on many sensors or rules
_OBSERVE, _EXAMINE = Direct(observe), Direct(examine)
Arrays = TypeVar("Arrays", Scene, Suspects)


def all_names(first: Iterable[str], habits: Mapping[str, Habits]) -> list[str]:
    """These names, and then any other that the rules have."""
    mainstays = [own.company.mainstay for own in habits.values() if own.company and own.company.mainstay]
    witnesses = [name for own in habits.values() for name in own.witnesses]
    return list(dict.fromkeys([*first, *habits, *witnesses, *mainstays]))


class Observer:
    """The scene alone. Rows are added, a whole stamp at a time, and then observed."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.rows = scene, 0
        triggers = scene.witnesses["triggers_to"] - scene.witnesses["triggers_from"]
        self._cues_a_row = 2 * int(triggers.max(initial=0)) + 5  # as two witnesses; a run, stay, stray, verdict, slot
        self._weighed, self._deferred = scene.home["weighed"], scene.home["deferred"]

    def add(self, time: int, sensor: int, says: int) -> None:
        if self.rows == len(self.scene.rows):
            self._make_room(1)
        self.scene.rows[self.rows] = time, sensor, says, *_UNNOTED
        self.rows += 1

    def extend(self, time: np.ndarray, sensor: np.ndarray, says: np.ndarray) -> None:
        self._make_room(len(time))
        rows = self.scene.rows[self.rows : self.rows + len(time)]
        rows["time"], rows["sensor"], rows["says"] = time, sensor, says
        self.rows += len(time)

    def observe(self, until: int, notices: np.ndarray) -> np.ndarray:
        """The cues up to a time that is no earlier than any row or notice. The next call overwrites them."""
        waiting, deferred = self.rows - self._weighed.item(), self._deferred.item()
        cues = len(notices) + deferred + waiting * self._cues_a_row
        if cues > len(self.scene.cues) or deferred + waiting > len(self.scene.deferred):
            self.scene = _with_room(self.scene, cues=cues, distances=cues)
            self.scene = _with_room(self.scene, deferred, deferred=deferred + waiting)
        work = _WORK * (waiting + len(notices))
        count = _OBSERVE.launch(work, self.scene, self.rows, notices, until)
        return self.scene.cues[:count]

    def _make_room(self, more: int) -> None:
        self._forget(self._weighed.item())
        self.scene = _with_room(self.scene, self.rows, rows=2 * (self.rows + more))

    def _forget(self, count: int) -> None:
        """Drop the first rows."""
        self.rows -= count
        self.scene.rows[: self.rows] = self.scene.rows[count : count + self.rows]
        self.scene.home["noted"] -= count
        self.scene.home["weighed"] -= count


class Compiler(Observer):
    """Both kernels, for a home's rules. A sensor is known by its position in `names`."""

    def __init__(
        self, names: Sequence[str], habits: Mapping[str, Habits], setup: Setup, training: bool = False
    ) -> None:
        self.names, self.habits, rules = names, habits, tables.expectations(names, habits)
        follows = {n: (name, rule.trigger) for n, (name, rule) in enumerate(rules) if isinstance(rule, Follows)}
        super().__init__(tables.scene_of(names, habits, setup, follows))
        self.suspects = tables.suspects_of(names, habits, setup, training)
        self._reach = int(self.suspects.rules["window"].max(initial=0)) + PASSAGE + NEARBY
        self._widest = max([len(names), *map(len, tables.stretches(rules).values())])
        self._read, self._tasks = self.suspects.home["read"], self.suspects.home["tasks"]
        self._scene_due, self._task_due = self.scene.home["due"], self.suspects.home["due"]

    @property
    def due(self) -> int:
        """When there is next something to do, if no row or notice comes."""
        return min(self._scene_due.item(), self._task_due.item())

    def begin(self, start: int) -> None:
        self.suspects.home["start"] = self.suspects.sensors["waiting_since"] = start

    def examine(self, until: int, cues: np.ndarray) -> np.ndarray:
        """The checks that the new rows and the cues bring, and those due by `until`. The next call overwrites them.

        Each sensor's are in order, but that a FIRED comes late if its `untold` is set.
        """
        rows = self.rows - self._read.item()
        fanned = self._widest * (np.count_nonzero(_TO_MANY[cues["what"]]) if len(cues) else 0)
        tasks = self._tasks.item() + rows + 2 * len(cues) + fanned + 2
        checks = tasks + 2 * rows + len(self.names)
        if checks > len(self.suspects.checks) or tasks > len(self.suspects.agenda):
            self.suspects = _with_room(self.suspects, self._tasks.item(), agenda=tasks)
            self.suspects = _with_room(self.suspects, checks=checks, silences=checks, misses=checks)
        work = _WORK * (rows + len(cues))
        count = _EXAMINE.launch(work, self.suspects, self.rows, cues, until)
        return self.suspects.checks[:count]

    def _make_room(self, more: int) -> None:
        super()._make_room(more)
        self.suspects = self.suspects._replace(rows=self.scene.rows)

    def _forget(self, count: int) -> None:
        """The rows that a window may reach back to are kept."""
        times = self.scene.rows["time"][: self.rows]
        count = min(count, int(np.searchsorted(times, times[self._read.item() - 1] - self._reach))) if count else 0
        super()._forget(count)
        self.suspects.home["read"] -= count
        self.suspects.sensors["last_row"] = np.maximum(self.suspects.sensors["last_row"] - count, -1)

    # The state, for a live home

    def _state(self) -> list[np.ndarray]:
        scene, suspects = self.scene, self.suspects
        fixed = [scene.home, scene.sensors, scene.witnesses]
        fixed += [suspects.home, suspects.sensors, suspects.silence, suspects.rules]
        deferred, tasks = scene.deferred[: self._deferred.item()], suspects.agenda[: self._tasks.item()]
        return [*fixed, scene.rows[: self.rows], deferred, tasks]

    def snapshot(self) -> tuple[Any, ...]:
        return self.rows, self._deferred.item(), self._tasks.item(), *(a.tobytes() for a in self._state())

    def restore(self, snapshot: tuple[Any, ...]) -> None:
        self.rows, self._deferred[0], self._tasks[0], *saved = snapshot
        self.scene = _with_room(self.scene, rows=self.rows, deferred=self._deferred.item())
        self.suspects = _with_room(self.suspects, agenda=self._tasks.item())._replace(rows=self.scene.rows)
        for array, data in zip(self._state(), saved, strict=True):
            array.view(np.uint8)[:] = np.frombuffer(data, np.uint8)

    def layout(self) -> str:
        """Compilers that agree in this can take one another's snapshots."""
        return repr([self.names, *(array.dtype.descr for array in self._state())])


def _with_room(arrays: Arrays, kept: int = 0, **sizes: int) -> Arrays:
    """With each of the named arrays at least so long. One that has to grow keeps its first `kept` elements."""
    for name, size in sizes.items():
        old: np.ndarray = getattr(arrays, name)
        if size > len(old):
            new = np.zeros((2 * size, *old.shape[1:]), old.dtype)
            new[:kept] = old[:kept]
            arrays = arrays._replace(**{name: new})
    return arrays
