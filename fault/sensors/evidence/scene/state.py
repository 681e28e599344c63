"""The scene's measures of time, and all that it keeps."""

from typing import NamedTuple

import numpy as np

from ec.runtime.jit import inlined
from fault.sensors.evidence.records import (
    LONG_AGO,
    NOBODY,
    Layout,
)
from fault.sensors.times import HOUR, MINUTE, NEVER, SECOND

PAUSE = MINUTE  # firings closer together than this are one
NEARBY = 30 * SECOND  # the furthest that company is looked for ahead
AT_ONCE = 5 * SECOND
STILL_ON = 2 * MINUTE  # a companion that went on this recently, and is still on, is right there
PASSAGE = MINUTE  # the longest time between the two sensors of a `then`
SLOT = 5 * MINUTE  # the unit of active time
BREAK = 90 * MINUTE  # ends a run of firings
SOLO = HOUR  # a sensor that has been the only one to fire for this long is no witness
LOOK = 2 * MINUTE  # a sensor's company is judged at most once in this time
MOST_DEFERRED = 1000  # strays of one sensor that wait for its mainstay
FAR = 2**15 - 1  # seconds, in a survey
EDGES = ("on", "off", "then")
GOES_ON, GOES_OFF, PASSES = range(len(EDGES))

HOME = Layout(
    rows=0, noted=0, weighed=0, cues=0, deferred=0,  # how many of each there are
    due=NEVER,  # when a row is next to be weighed
    dark=False, empty=False,
    releasing=False,  # a deferred cue may be due
    solo=NOBODY, solo_since=0,  # the only witness to have changed lately
    last=NOBODY, last_on=LONG_AGO, other_on=LONG_AGO,  # the last witness to go on, when, and when another did before
    slot=LONG_AGO, lone=NOBODY,  # the present slot, and the only witness to have fired in it
)  # fmt: skip
SENSOR = Layout(
    # From its rules
    companions_from=0, companions_to=0, window=0, mainstay=NOBODY,
    reliable=False,  # it seldom strays, so a stray firing is not believed
    restless_after=NEVER, overrun_after=NEVER,  # the lengths of run that count against it, and that end its word
    # As of the rows noted
    muted_until=LONG_AGO, heard=LONG_AGO,
    deferred=0, awaited=False,  # how many of its strays wait for its mainstay, and whether any waits for it
    run_began=LONG_AGO, run_last=LONG_AGO, runs=0, longest_run=0,
    # As of the rows weighed
    changed=LONG_AGO, went_on=LONG_AGO, fired=LONG_AGO,  # its last ON or OFF, ON, and ON after a PAUSE
    seen=LONG_AGO, seen_on=False,  # its last trusted row
    astray=False, doubted=False, overrun=False,
    distance=0,  # from the stamp being weighed
)  # fmt: skip
# A sensor is two witnesses: number 2 * sensor leaves out its doubted rows, and the next does not.
WITNESS = Layout(
    triggers_from=0, triggers_to=0, heard=LONG_AGO, heard_before=LONG_AGO, went_on=LONG_AGO, on_since=NEVER
)
TRIGGER = Layout(edge=GOES_ON, origin=0, rule=0)  # `origin` is the witness at which a passage starts


class Scene(NamedTuple):
    home: np.ndarray
    sensors: np.ndarray
    companions: np.ndarray
    witnesses: np.ndarray
    triggers: np.ndarray
    rows: np.ndarray
    deferred: np.ndarray  # cues that wait for a mainstay
    cues: np.ndarray
    distances: np.ndarray  # in a survey, for each cue, the seconds to each sensor; otherwise it has no columns


@inlined
def give_cue(scene: Scene, time: int, what: int, subject: int, since: int) -> None:
    home = scene.home[0]
    cue = scene.cues[home.cues]
    cue.time, cue.what, cue.subject, cue.since = time, what, subject, since
    home.cues += 1
