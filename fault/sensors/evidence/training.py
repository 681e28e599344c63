"""The compiler on a recording, for learning: what the searches need to know, and how proposed rules fare."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ec.runtime.jit import launch
from fault.sensors.evidence import records, tables
from fault.sensors.evidence.compiler import Compiler, Observer, all_names
from fault.sensors.evidence.recorded import Episode, Spans, examined, observed, of_kind
from fault.sensors.evidence.scene.state import NEARBY
from fault.sensors.evidence.suspects.windows import weigh_misses
from fault.sensors.model import Daily, Follows, Habits, Trigger


def occurrences(
    episode: Episode, habits: Mapping[str, Habits], triggers: Sequence[Trigger]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each occurrence of one of the triggers: its position among them, when it began and when it ended."""
    names = all_names([*episode.recording.names, *(name for trigger in triggers for name in trigger[1:])], habits)
    scene = tables.scene_of(names, habits, episode.setup, {n: (None, trigger) for n, trigger in enumerate(triggers)})
    cues = np.concatenate([of_kind(cues, records.TRIGGERED) for _, cues in observed(Observer(scene), episode, [])])
    return cues["subject"], cues["since"], cues["time"] - NEARBY


def survey(episode: Episode) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """For each sensor, the seconds to every sensor: at the start of each of its stays, and at each firing."""
    names = episode.recording.names
    triggers = {number: (None, ("on", name)) for number, name in enumerate(names)}
    observer = Observer(tables.scene_of(names, {}, episode.setup, triggers, survey=True))
    parts = []
    for _, cues in observed(observer, episode, []):
        rows = np.flatnonzero((cues["what"] == records.STAYED) | (cues["what"] == records.TRIGGERED))
        parts.append((cues["subject"][rows], cues["what"][rows] == records.STAYED, observer.scene.distances[rows]))
    sensor, stayed, distances = map(np.concatenate, zip(*parts, strict=True))
    stays, firings = ([distances[kind & (sensor == own)] for own in range(len(names))] for kind in (stayed, ~stayed))
    return stays, firings


class Silences(NamedTuple):
    """For each time between two signs of a sensor: the totals of a SILENCE, and the weight of the rules it broke."""

    slots: np.ndarray
    waited: np.ndarray
    held: np.ndarray
    broken: np.ndarray


class Rehearsal:
    """A healthy recording held to proposed rules. A sensor is not judged while it is `exempt`."""

    def __init__(self, episode: Episode, proposed: Mapping[str, Habits], exempt: Spans) -> None:
        compiler = Compiler(all_names(episode.recording.names, proposed), proposed, episode.setup, training=True)
        silences, misses = [], []
        for _ in examined(compiler, episode, records.EXEMPT, exempt):
            found = compiler.suspects
            silences.append(found.silences[: found.home[0].silences].copy())
            misses.append(found.misses[: found.home[0].misses].copy())
        self.names, self.setup = compiler.names, episode.setup
        self._proposed = tables.expectations(self.names, proposed)
        self._silences, self._misses = np.concatenate([*silences, found.silence]), np.concatenate(misses)
        self._counts = found.rules[["met", "chances"]].tolist()
        self.runs = dict(zip(self.names, compiler.scene.sensors[["runs", "longest_run"]].tolist(), strict=True))
        self.longest_unclosed = found.sensors["longest_unclosed"].max(initial=0)  # of the spells that ended in an ON

    def counted(self, name: str) -> list[Follows | Daily]:
        """A sensor's proposed rules, with their counts."""
        rules = zip(self._proposed, self._counts, strict=True)
        return [rule._replace(met=met, chances=chances) for (own, rule), (met, chances) in rules if own == name]

    def silences(self, name: str, habits: Habits) -> Silences:
        """Those of a sensor whose habits have some of its counted rules."""
        first = next((number for number, (own, _) in enumerate(self._proposed) if own == name), 0)
        counted, renumbered = [rule[:2] for rule in self.counted(name)], np.full(len(self._proposed), -1)
        for number, rule in enumerate(habits.expectations):  # a rule is known by its trigger or start, and its length
            renumbered[first + counted.index(rule[:2])] = number
        misses = self._misses.take(np.flatnonzero(renumbered[self._misses["rule"]] >= 0))
        misses["rule"] = renumbered[misses["rule"]]
        misses, weights = misses.take(np.lexsort((misses["rule"], misses["closes"]))), np.empty(len(misses))
        suspects = tables.suspects_of([name], {name: habits}, self.setup, training=True)
        launch(weigh_misses, 10 * len(misses), suspects, misses, weights)
        own = self._silences.take(np.flatnonzero(self._silences["sensor"] == self.names.index(name)))
        slots, waited, held = (np.bincount(own["number"], own[column]) for column in ("slots", "waited", "held"))
        return Silences(slots, waited, held, np.bincount(misses["silence"], weights, len(slots)))
