"""The kernel for what the sensors saw of one another: whose word counts, in whose company each fired, and triggers.

A row is `_note`d when it comes. It is `_weigh`ed NEARBY later, when the rows just after it are known too.
"""

from typing import NamedTuple

import numpy as np

from ec.runtime.jit import inlined
from fault.sensors.evidence import records as said
from fault.sensors.evidence.records import LONG_AGO, NOBODY, Layout, Record
from fault.sensors.recording import ON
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


def observe(scene: Scene, rows: int, notices: np.ndarray, until: int) -> tuple[int, int]:
    """Take the notices and the first `rows` rows, up to `until`. Gives the count of cues, and when more may come."""
    home, notice = scene.home[0], 0
    home.rows, home.cues = rows, 0
    while True:
        next_notice = notices[notice].time if notice < len(notices) else NEVER
        next_row = scene.rows[home.noted].time if home.noted < rows else NEVER
        next_weighing = scene.rows[home.weighed].time + NEARBY if home.weighed < rows else NEVER
        now = min(next_notice, next_row, next_weighing)
        if now > until:
            return home.cues, now
        if now == next_notice:
            _heed(scene, notices[notice])
            notice += 1
            continue
        while home.noted < rows and scene.rows[home.noted].time == now:
            _note(scene, scene.rows[home.noted])
            home.noted += 1
        if now == next_weighing:
            _weigh(scene, now - NEARBY)
        if home.releasing:
            _release(scene, now)


@inlined
def _cue(scene: Scene, time: int, what: int, subject: int, since: int) -> None:
    home = scene.home[0]
    cue = scene.cues[home.cues]
    cue.time, cue.what, cue.subject, cue.since = time, what, subject, since
    home.cues += 1


@inlined
def _heed(scene: Scene, notice: Record) -> None:
    home, what = scene.home[0], notice.what
    if said.DARK <= what <= said.LIGHT:
        home.dark = what == said.DARK
    elif said.EMPTY <= what <= said.OCCUPIED:
        home.empty = what == said.EMPTY
    elif said.MUTED <= what <= said.UNMUTED:
        scene.sensors[notice.subject].muted_until = NEVER if what == said.MUTED else notice.time
    _cue(scene, notice.time, what, notice.subject, notice.since)


@inlined
def _note(scene: Scene, row: Record) -> None:
    home, sensor, now = scene.home[0], scene.sensors[row.sensor], row.time
    row.trusted = row.says <= ON and not (home.dark or home.empty or sensor.muted_until > now)
    if row.trusted:
        home.releasing |= sensor.awaited
        sensor.heard, sensor.awaited = now, False
    if row.says != ON:
        return
    row.dark, row.empty, row.excused = home.dark, home.empty, False
    for position in range(sensor.companions_from, sensor.companions_to):
        row.excused |= scene.sensors[scene.companions[position]].muted_until > now
    if now - sensor.run_last > BREAK:
        sensor.run_began = now
        sensor.runs += 1
    run = now - sensor.run_began
    sensor.run_last, sensor.longest_run, row.overrun = now, max(sensor.longest_run, run), run > sensor.overrun_after
    if run > sensor.restless_after:
        _cue(scene, now, said.RUNS_ON, row.sensor, now)


@inlined
def _weigh(scene: Scene, time: int) -> None:
    """The rows of a stamp are simultaneous, so each step is taken for all of them before the next."""
    home, rows = scene.home[0], scene.rows
    first = after = home.weighed
    while after < home.rows and rows[after].time == time:
        row, after = rows[after], after + 1
        if row.says == ON:
            sensor = scene.sensors[row.sensor]
            if time - sensor.went_on > PAUSE:
                _judge_company(scene, row)
                sensor.fired = time
            sensor.went_on, sensor.overrun = time, row.overrun
    for position in range(first, after):
        if rows[position].trusted:
            _hear(scene, rows[position])
    for position in range(first, after):
        _remember(home, scene.sensors[rows[position].sensor], rows[position])
    home.weighed = after


@inlined
def _remember(home: Record, sensor: Record, row: Record) -> None:
    if row.says <= ON:
        sensor.changed = row.time
    if row.trusted:
        sensor.seen, sensor.seen_on = row.time, row.says == ON
    if row.trusted and row.says == ON:
        if row.sensor != home.last:
            home.last, home.other_on = row.sensor, home.last_on
        home.last_on = row.time


# Company


def _judge_company(scene: Scene, row: Record) -> None:
    """A firing begins a stay if two other sensors have fired since its own last changed."""
    home, sensor, time = scene.home[0], scene.sensors[row.sensor], row.time
    begins = sensor.fired == LONG_AGO or (home.other_on > sensor.changed and home.last_on > sensor.changed + NEARBY)
    looks = begins and time // LOOK != sensor.fired // LOOK
    if looks and scene.distances.shape[1]:
        _survey(scene, time)
        _cue(scene, time + NEARBY, said.STAYED, row.sensor, time)
    if sensor.companions_from == sensor.companions_to:
        return
    if begins:
        _measure(scene, time)
        sensor.astray = True
        for position in range(sensor.companions_from, sensor.companions_to):
            sensor.astray &= scene.sensors[scene.companions[position]].distance > sensor.window
    stray = sensor.astray and not row.excused
    sensor.doubted = stray and sensor.reliable
    if stray:
        _cue(scene, time + NEARBY, said.STRAYED, row.sensor, time)
    if row.dark:
        return
    if looks and not sensor.astray:
        _cue(scene, time + NEARBY, said.IN_COMPANY, row.sensor, time)
    elif stray and (looks or ((begins or row.empty) and time // HOUR != sensor.fired // HOUR)):
        _defer(scene, said.ON_ITS_OWN if _is_alone(scene, row) else said.ASTRAY, row)


@inlined
def _defer(scene: Scene, what: int, row: Record) -> None:
    home, sensor = scene.home[0], scene.sensors[row.sensor]
    if sensor.deferred < MOST_DEFERRED:
        cue = scene.deferred[home.deferred]
        cue.what, cue.subject, cue.since = what, row.sensor, row.time
        home.deferred, home.releasing = home.deferred + 1, True
        sensor.deferred += 1


@inlined
def _release(scene: Scene, now: int) -> None:
    """A stray counts at once, unless its sensor has a mainstay: then when that is heard, and not if it was muted."""
    home, waiting = scene.home[0], 0
    for position in range(home.deferred):
        cue = scene.deferred[position]
        sensor = scene.sensors[cue.subject]
        if sensor.mainstay != NOBODY and scene.sensors[sensor.mainstay].muted_until > cue.since:
            sensor.deferred -= 1
        elif sensor.mainstay == NOBODY or scene.sensors[sensor.mainstay].heard == now:
            sensor.deferred -= 1
            _cue(scene, now, cue.what, cue.subject, cue.since)
        else:
            scene.deferred[waiting], scene.sensors[sensor.mainstay].awaited = cue, True
            waiting += 1
    home.deferred, home.releasing = waiting, False


def _measure(scene: Scene, time: int) -> None:
    """Set each sensor's `distance`: how long before this time it changed, or how soon after."""
    home = scene.home[0]
    for number in range(len(scene.sensors)):
        other = scene.sensors[number]
        other.distance = 0 if other.seen_on and time - other.seen <= STILL_ON else time - other.seen
    for position in range(home.weighed, home.noted):
        row = scene.rows[position]
        if row.trusted:
            other = scene.sensors[row.sensor]
            other.distance = 0 if other.seen_on else min(other.distance, row.time - time)


def _survey(scene: Scene, time: int) -> None:
    """Write down the distances for the next cue."""
    _measure(scene, time)
    for other in range(len(scene.sensors)):
        scene.distances[scene.home[0].cues, other] = min(-(-scene.sensors[other].distance // SECOND), FAR)


@inlined
def _is_alone(scene: Scene, firing: Record) -> bool:
    """Whether no other sensor went on at about the same moment."""
    home = scene.home[0]
    alone = (home.other_on if home.last == firing.sensor else home.last_on) < firing.time - AT_ONCE
    for position in range(home.weighed, home.noted):
        row = scene.rows[position]
        if row.trusted and row.says == ON and row.sensor != firing.sensor:
            alone &= row.time > firing.time + AT_ONCE
    return alone


# Witnesses


@inlined
def _hear(scene: Scene, row: Record) -> None:
    """A sensor that goes on and on is no witness. A doubted one is only about its mainstay, which may be the cause."""
    home, sensor, time = scene.home[0], scene.sensors[row.sensor], row.time
    if row.sensor != home.solo:
        home.solo, home.solo_since = row.sensor, time
    if sensor.overrun or time - home.solo_since > SOLO:
        return
    for number in range(2 * row.sensor + sensor.doubted, 2 * row.sensor + 2):
        _testify(scene, scene.witnesses[number], row)
    if sensor.doubted:
        return
    if time // SLOT != home.slot:
        home.slot, home.lone = time // SLOT, row.sensor
        _cue(scene, time + NEARBY, said.ALL_BUT, row.sensor, time)
    elif home.lone != NOBODY and home.lone != row.sensor:
        _cue(scene, time + NEARBY, said.ONLY, home.lone, time)
        home.lone = NOBODY


@inlined
def _testify(scene: Scene, witness: Record, row: Record) -> None:
    time, on = row.time, row.says == ON
    if time - (witness.went_on if on else witness.on_since) > PAUSE:
        for position in range(witness.triggers_from, witness.triggers_to):
            trigger = scene.triggers[position]
            began, happens = time, on != (trigger.edge == GOES_OFF)
            if trigger.edge == PASSES:
                began = _heard_before(scene.witnesses[trigger.origin], time)
                happens = on and time - began < PASSAGE and began > _heard_before(witness, time)
            if happens:
                if scene.distances.shape[1]:
                    _survey(scene, time)
                _cue(scene, time + NEARBY, said.TRIGGERED, trigger.rule, began)
    witness.went_on, witness.on_since = (time, time) if on else (witness.went_on, NEVER)
    witness.heard_before, witness.heard = _heard_before(witness, time), time


@inlined
def _heard_before(witness: Record, time: int) -> int:
    return witness.heard if witness.heard < time else witness.heard_before
