"""The compiler on a whole recording: the checks on each sensor, and what learning needs to know."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fault.sensors.evidence import records, tables
from fault.sensors.evidence.compiler import Compiler, Observer, all_names
from fault.sensors.evidence.notices import Timetable, in_order, notices_of
from fault.sensors.evidence.scene import NEARBY
from fault.sensors.home import HomeState
from fault.sensors.model import Habits, Trigger
from fault.sensors.recording import Recording
from fault.sensors.setup import Setup
from fault.sensors.times import merged

ROWS_AT_ONCE = 16_384
Spans = Mapping[str, np.ndarray]  # by sensor


class Checks(NamedTuple):
    """The evidence on one sensor, in time order."""

    time: np.ndarray
    what: np.ndarray
    p: np.ndarray
    rule: np.ndarray  # an index into Habits.rules

    def take(self, rows: np.ndarray | slice) -> "Checks":
        return Checks(*(column[rows] for column in self))


class Episode(NamedTuple):
    """A recording, with what is known before any sensor is judged."""

    recording: Recording
    home: HomeState
    setup: Setup


def checks_of(episode: Episode, habits: Mapping[str, Habits], muted: Spans) -> tuple[dict[str, Checks], Spans]:
    """The checks on each sensor, and its firings in strange company. While a sensor is `muted` it is no witness."""
    compiler, notices = _compiler(episode, habits, records.MUTED, muted)
    parts, strays = [], []
    for until, cues in _observed(compiler, episode, notices):
        checks = compiler.examine(min(until, episode.recording.end), _until_end(cues, episode))
        parts.append([checks[name].copy() for name in ("sensor", *Checks._fields)])
        strays.append(cues[cues["what"] == records.STRAYED])
    sensor, *columns = map(np.concatenate, zip(*parts, strict=True))
    whole, stray, found = Checks(*columns), np.concatenate(strays), {}
    for number, name in enumerate(compiler.names):
        own = whole.take(np.flatnonzero(sensor == number))
        found[name] = own.take(np.argsort(2 * own.time + (own.what != records.FIRED), kind="stable"))
    return found, {name: stray["since"][stray["subject"] == number] for number, name in enumerate(compiler.names)}


def rehearsal(episode: Episode, habits: Mapping[str, Habits], exempt: Spans) -> tuple[Compiler, np.ndarray]:
    """A healthy recording held to rules: the compiler with its counts, and every silence."""
    compiler, notices = _compiler(episode, habits, records.EXEMPT, exempt, training=True)
    silences = []
    for until, cues in _observed(compiler, episode, notices):
        compiler.examine(min(until, episode.recording.end), _until_end(cues, episode))
        silences.append(compiler.silences.copy())
    return compiler, np.concatenate([*silences, compiler.suspects.silence])


def occurrences(
    episode: Episode, habits: Mapping[str, Habits], triggers: Sequence[Trigger]
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For one stretch after another: the position of each trigger that occurred, when it began and when it ended."""
    names = all_names([*episode.recording.names, *(name for trigger in triggers for name in trigger[1:])], habits)
    scene = tables.scene_of(names, habits, episode.setup, {n: (None, trigger) for n, trigger in enumerate(triggers)})
    for _, cues in _observed(Observer(scene), episode, []):
        rows = np.flatnonzero(cues["what"] == records.TRIGGERED)
        yield cues["subject"][rows], cues["since"][rows], cues["time"][rows] - NEARBY


def survey(episode: Episode) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """For each sensor, the seconds to every sensor: at the start of each of its stays, and at each firing."""
    names = episode.recording.names
    triggers = {number: (None, ("on", name)) for number, name in enumerate(names)}
    observer = Observer(tables.scene_of(names, {}, episode.setup, triggers, survey=True))
    parts = []
    for _, cues in _observed(observer, episode, []):
        rows = np.flatnonzero((cues["what"] == records.STAYED) | (cues["what"] == records.TRIGGERED))
        parts.append((cues["subject"][rows], cues["what"][rows] == records.STAYED, observer.scene.distances[rows]))
    sensor, stayed, distances = map(np.concatenate, zip(*parts, strict=True))
    stays, firings = ([distances[kind & (sensor == own)] for own in range(len(names))] for kind in (stayed, ~stayed))
    return stays, firings


def _compiler(
    episode: Episode, habits: Mapping[str, Habits], starts: int, spans: Spans, training: bool = False
) -> tuple[Compiler, list[np.ndarray]]:
    recording = episode.recording
    names = all_names(recording.names, habits)
    compiler = Compiler(names, habits, episode.setup, training)
    compiler.begin(recording.start)
    timetable = Timetable(names, habits, episode.setup, recording.clock)
    notices = [notices_of(own, starts, names.index(name)) for name, own in spans.items()]
    return compiler, [timetable.between(recording.start, recording.end + 1), *notices]


def _observed(observer: Observer, episode: Episode, more: list[np.ndarray]) -> Iterator[tuple[int, np.ndarray]]:
    """Feed a recording in stretches, and give the end of each with its cues. The last runs on until all is weighed."""
    recording, home = episode.recording, episode.home
    notices = in_order([notices_of(home.dark, records.DARK), notices_of(merged(home.empty), records.EMPTY), *more])
    ends = np.append(np.unique(recording.time[ROWS_AT_ONCE::ROWS_AT_ONCE]), recording.end + NEARBY)
    rows, told = (np.append(0, np.searchsorted(times, ends, "right")) for times in (recording.time, notices["time"]))
    for number, until in enumerate(ends.tolist()):
        part = recording.part(slice(*rows[number : number + 2]))
        observer.extend(part.time, part.sensor, part.says)
        yield until, observer.observe(until, notices[told[number] : told[number + 1]])


def _until_end(cues: np.ndarray, episode: Episode) -> np.ndarray:
    return cues[: np.searchsorted(cues["time"], episode.recording.end, "right")]
