"""Running the stages: the home's state, then sensor_health.pl for each sensor, with suspects muted as witnesses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

import ec
from fault.sensors.evidence import WHAT, Checks, Watch, hours_between
from fault.sensors.home import HomeState, home_states
from fault.sensors.model import Habits
from fault.sensors.recording import NEVER, OFF, ON, Clock, Recording, as_spans, within
from fault.sensors.scene import Scene
from fault.sensors.setup import Setup

ROUNDS = 3  # of muting suspects and judging the rest again
LOOK_BACK = 3000  # checks before an alarm in which its onset is sought
CHECKS_AT_ONCE = 1_000_000


class Course(NamedTuple):
    """The evidence on one sensor, and the probability of any fault after each check, from the past alone."""

    checks: Checks
    hours: np.ndarray
    faulty: np.ndarray

    def stretches(self, above: float, below: float) -> np.ndarray:
        """Rows of the check at which the probability reached `above`, and the one at which it next fell `below`."""
        decisive = np.flatnonzero((self.faulty >= above) | (self.faulty < min(below, above)))
        edges = np.flatnonzero(np.diff(self.faulty[decisive] >= above, prepend=False, append=False))
        return as_spans(np.append(decisive, len(self.faulty))[edges])

    def times(self, rows: np.ndarray) -> np.ndarray:
        return np.append(self.checks.time, NEVER)[rows]


class Alarm(NamedTuple):
    sensor: str | None
    fault: str
    onset: int
    raised: int
    cleared: int
    probability: float


@dataclass
class Findings:
    """What the stages make of one recording."""

    recording: Recording
    home: HomeState
    courses: dict[str, Course] = field(default_factory=dict)
    muted: dict[str, np.ndarray] = field(default_factory=dict)
    strays: dict[str, np.ndarray] = field(default_factory=dict)  # firings in strange company
    alarms: list[Alarm] = field(default_factory=list)


def run_stages(recordings: Sequence[Recording], habits: Mapping[str, Habits], setup: Setup) -> list[Findings]:
    found = [Findings(*pair) for pair in zip(recordings, home_states(recordings, setup), strict=True)]
    unsettled = found
    for _ in range(ROUNDS):
        _judge(unsettled, habits, setup)
        unsettled = [one for one in unsettled if _mute_suspects(one, habits, setup)]
    _raise_alarms(found, setup)

    # A spurious sensor must not pass for a sign of life.
    spurious = [(one, spans) for one in found if (spans := _spurious_spans(one))]
    if spurious:
        states = home_states([one.recording for one, _ in spurious], setup, [spans for _, spans in spurious])
        for (one, _), state in zip(spurious, states, strict=True):
            one.home = state
    for one in found:
        one.alarms += home_alarms(one.home, setup)
    return found


def home_alarms(home: HomeState, setup: Setup) -> list[Alarm]:
    alarms = []
    for fault, spans in (("outage", home.outage), ("welfare", home.welfare)):
        waited = setup.time(f"{fault}_after")
        alarms += [Alarm(None, fault, raised - waited, raised, cleared, 1.0) for raised, cleared in spans.tolist()]
    return alarms


def _judge(found: list[Findings], habits: Mapping[str, Habits], setup: Setup) -> None:
    """Compile each sensor's evidence, and filter whatever has changed since the last round."""
    batch: list[tuple[Findings, str, Checks, np.ndarray]] = []

    def flush() -> None:
        streams = [(checks, hours) for _, _, checks, hours in batch]
        answers = ask(setup, batch[0][0].recording.clock, streams, "faulty", "filter")
        for (one, name, checks, hours), answer in zip(batch, answers, strict=True):
            one.courses[name] = Course(checks, hours, answer.get("faulty=true", np.zeros(len(hours))))
        batch.clear()

    for one in found:
        scene = Scene(one.recording, habits, one.muted, one.home.dark, one.home.empty)
        for name in sorted({*habits, *one.recording.names}):
            if name in habits and (company := habits[name].company):
                firings, _, stray = scene.company(name, company)
                one.strays[name] = firings[stray]
            if name not in habits and not len(one.recording.lost(name)):
                continue
            checks = Watch(scene, name, habits.get(name, Habits()), setup).checks()
            if name not in one.courses or not all(map(np.array_equal, checks, one.courses[name].checks)):
                batch.append((one, name, checks, hours_between(checks, one.recording.start)))
        if sum(len(hours) for *_, hours in batch) > CHECKS_AT_ONCE:
            flush()
    if batch:
        flush()


def ask(
    setup: Setup, clock: Clock, streams: Sequence[tuple[Checks, np.ndarray]], fluent: str, mode: str
) -> list[dict[str, np.ndarray]]:
    """For each stream of checks, the probability of each value of a fluent after each check."""
    sizes = [len(hours) for _, hours in streams]
    if not sum(sizes):
        return [{} for _ in streams]
    # Checks that share a stamp are set a microsecond apart, since each is a step of its own.
    times = [
        np.maximum.accumulate(one.time - np.arange(len(one.time))) + np.arange(len(one.time)) for one, _ in streams
    ]
    what = np.concatenate([checks.what for checks, _ in streams])
    events = pd.DataFrame(
        {
            "episode": np.repeat(np.arange(len(streams)), sizes),
            "time": clock.stamps(np.concatenate(times)),
            "event": pd.Categorical.from_codes(what, [f"check({word}, Hours, P)" for word in WHAT]),
            "Hours": np.concatenate([hours for _, hours in streams]),
            "P": np.concatenate([checks.p for checks, _ in streams]),
        },
        copy=False,
    )
    answers = ec.prepare(setup.program, events, queries=[f"holdsAt({fluent}, T)"], mode=mode).columns(events)
    parts = {name: np.split(column.to_numpy(), np.cumsum(sizes)) for name, column in answers.items()}
    return [{name: columns[number] for name, columns in parts.items()} for number in range(len(streams))]


def _mute_suspects(one: Findings, habits: Mapping[str, Habits], setup: Setup) -> bool:
    """Mute each suspect, but not while a witness of its own was newly suspected first. Say whether that matters."""
    suspicions = []
    for name, course in one.courses.items():
        spans = course.times(course.stretches(setup.setting("suspect_above"), setup.setting("clear_below")))
        known = within(spans[:, 0], one.muted.get(name, as_spans([])))
        suspicions += [(start, end, name, old) for (start, end), old in zip(spans.tolist(), known, strict=True)]
    muted: set[tuple[str, int, int]] = set()
    fresh: list[tuple[str, int]] = []
    for start, end, name, old in sorted(suspicions):
        witnesses = habits[name].witnesses if name in habits and not old else []
        start = max([start, *(until for other, until in fresh if other in witnesses)])
        if start < end:
            muted.add((name, start, end))
            fresh += [] if old else [(name, end)]
    before = {(name, *span) for name, spans in one.muted.items() for span in spans.tolist()}
    one.muted = {name: as_spans(sorted(span[1:] for span in muted if span[0] == name)) for name, *_ in muted}

    def matters(name: str, *span: int) -> bool:
        """A silent sensor is no witness anyway, but others may have strayed for want of its company."""
        strays = [one.strays[other] for other, own in habits.items() if own.company and name in own.company.companions]
        return any(within(times, as_spans(span)).any() for times in (one.recording.when(name, OFF, ON), *strays))

    return bool(before - muted) or any(matters(*span) for span in muted - before)


def hindsight(
    setup: Setup, clock: Clock, cases: Sequence[tuple[Course, int, int]]
) -> list[dict[str, tuple[float, int]]]:
    """For the checks of each course from one row up to another: each health's probability at the end, and its onset."""
    cases = [(course, max(first, 0), after) for course, first, after in cases]
    streams = [(course.checks.take(slice(first, after)), course.hours[first:after]) for course, first, after in cases]
    verdicts = []
    for (course, first, _), answer in zip(cases, ask(setup, clock, streams, "health=Health", "smooth"), strict=True):
        verdict = {}
        for name, probability in answer.items():
            if not name.startswith("health="):  # a query in a user's file
                continue
            # It began after the last check at which it was less than half as probable as it is at the end.
            before = first + np.flatnonzero(np.append(True, probability < probability[-1] / 2))[-1] - 1
            verdict[name.removeprefix("health=")] = float(probability[-1]), int(course.checks.time[max(before, 0)])
        verdicts.append(verdict)
    return verdicts


def start_of_case(course: Course, row: int, setup: Setup) -> int:
    """The row from which to look into the trouble at `row`: well before any alarm that is open then."""
    troubled = course.stretches(setup.setting("alarm_above"), setup.setting("clear_below"))
    return min([row, *troubled[troubled[:, 1] > row, 0].tolist()]) - LOOK_BACK


def _raise_alarms(found: list[Findings], setup: Setup) -> None:
    raised, cases = [], []
    for one in found:
        for name, course in one.courses.items():
            for first, after in course.stretches(setup.setting("alarm_above"), setup.setting("clear_below")):
                # Judge it at its height, before the checks that clear it.
                peak = course.faulty[first:after]
                last = first + np.flatnonzero(peak >= peak.max() - 1e-3)[-1]
                raised.append((one, name, course.times(np.array([first, after])).tolist()))
                cases.append((course, start_of_case(course, first, setup), last + 1))
    for (one, name, times), verdict in zip(raised, hindsight(setup, found[0].recording.clock, cases), strict=True):
        fault = max(verdict.keys() - {"ok"}, key=lambda health: (verdict[health][0], health))
        probability, onset = verdict[fault]
        onset = max([onset, *(earlier.cleared for earlier in one.alarms if earlier.sensor == name)])
        one.alarms.append(Alarm(name, fault, min(onset, times[0]), times[0], times[1], probability))


def _spurious_spans(one: Findings) -> dict[str, np.ndarray]:
    names = {alarm.sensor for alarm in one.alarms if alarm.sensor and alarm.fault in ("spurious", "moved")}
    return {name: one.muted[name] for name in names if name in one.muted}
