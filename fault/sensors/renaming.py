"""Spotting a sensor that only changed its name."""

from collections.abc import Mapping

import numpy as np

from fault.sensors.model import Habits, Rate
from fault.sensors.recording import DAY, HOUR, NEVER, ON, READING, latest
from fault.sensors.scene import Conduct, Scene, separate
from fault.sensors.stages import Alarm, Findings

LEAST_FIRINGS = 3
LEAST_LIKENESS = 0.6


def successor(findings: Findings, all_habits: Mapping[str, Habits], alarm: Alarm) -> str | None:
    """A new sensor that began as this one fell silent, and behaves like it."""
    recording, habits = findings.recording, all_habits.get(str(alarm.sensor), Habits())
    if alarm.fault not in ("silent", "stuck") or alarm.cleared != NEVER or not habits.rate:
        return None
    stopped = int(latest(recording.when(str(alarm.sensor), ON, READING), np.array(alarm.raised), recording.start))
    scene, likeness = None, {}
    for name in sorted(set(recording.names) - set(all_habits)):
        firings = recording.when(name, ON, READING)
        if len(firings) >= LEAST_FIRINGS and -HOUR <= firings[0] - stopped <= habits.rate.clock + DAY:
            scene = scene or Scene(recording, {}, {}, findings.home.dark, findings.home.empty)
            likeness[name] = _likeness(scene, name, habits, habits.rate)
    best = max(likeness, key=likeness.__getitem__, default=None)
    return best if best and likeness[best] >= LEAST_LIKENESS else None


def _likeness(scene: Scene, name: str, habits: Habits, rate: Rate) -> float:
    """How well a sensor keeps another's rules or, if these had too few chances, its pace."""
    conduct, firings = Conduct(scene.recording, name, False), scene.recording.when(name, ON, READING)
    met, expected = 0, 0.0
    for rule in habits.follows:
        began, ended = scene.trigger(rule.trigger)
        since = began >= firings[0]
        met += conduct.judge(began[since] - rule.window, ended[since] + rule.window)[1].sum()
        expected += since.sum() * rule.met / max(rule.chances, 1)
    if expected >= LEAST_FIRINGS:
        return met / expected
    days = max((scene.recording.end - firings[0]) / DAY, 1)
    paces = len(separate(firings)) / days, rate.firings / max(rate.days, 1)
    return min(paces) / max(paces)
