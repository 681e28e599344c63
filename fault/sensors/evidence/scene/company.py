"""In whose company each sensor starts to fire."""

from ec.runtime.jit import inlined
from fault.sensors.evidence.records import (
    ASTRAY,
    IN_COMPANY,
    LONG_AGO,
    NOBODY,
    ON_ITS_OWN,
    STAYED,
    STRAYED,
    Record,
)
from fault.sensors.evidence.scene.state import (
    AT_ONCE,
    FAR,
    LOOK,
    MOST_DEFERRED,
    NEARBY,
    STILL_ON,
    Scene,
    give_cue,
)
from fault.sensors.recording import ON
from fault.sensors.times import HOUR, SECOND


def judge_company(scene: Scene, row: Record) -> None:
    """A firing begins a stay if two other sensors have fired since its own last changed."""
    home, sensor, time = scene.home[0], scene.sensors[row.sensor], row.time
    begins = sensor.fired == LONG_AGO or (home.other_on > sensor.changed and home.last_on > sensor.changed + NEARBY)
    looks = begins and time // LOOK != sensor.fired // LOOK
    if looks and scene.distances.shape[1]:
        survey(scene, time)
        give_cue(scene, time + NEARBY, STAYED, row.sensor, time)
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
        give_cue(scene, time + NEARBY, STRAYED, row.sensor, time)
    if row.dark:
        return
    if looks and not sensor.astray:
        give_cue(scene, time + NEARBY, IN_COMPANY, row.sensor, time)
    elif stray and (looks or ((begins or row.empty) and time // HOUR != sensor.fired // HOUR)):
        _defer(scene, ON_ITS_OWN if _is_alone(scene, row) else ASTRAY, row)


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


@inlined
def _defer(scene: Scene, what: int, row: Record) -> None:
    home, sensor = scene.home[0], scene.sensors[row.sensor]
    if sensor.deferred < MOST_DEFERRED:
        cue = scene.deferred[home.deferred]
        cue.what, cue.subject, cue.since = what, row.sensor, row.time
        home.deferred, home.releasing = home.deferred + 1, True
        sensor.deferred += 1


@inlined
def release_strays(scene: Scene, now: int) -> None:
    """A stray counts at once, unless its sensor has a mainstay: then when that is heard, and not if it was muted."""
    home, waiting = scene.home[0], 0
    for position in range(home.deferred):
        cue = scene.deferred[position]
        sensor = scene.sensors[cue.subject]
        if sensor.mainstay != NOBODY and scene.sensors[sensor.mainstay].muted_until > cue.since:
            sensor.deferred -= 1
        elif sensor.mainstay == NOBODY or scene.sensors[sensor.mainstay].heard == now:
            sensor.deferred -= 1
            give_cue(scene, now, cue.what, cue.subject, cue.since)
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


def survey(scene: Scene, time: int) -> None:
    """Write down the distances for the next cue."""
    _measure(scene, time)
    for other in range(len(scene.sensors)):
        scene.distances[scene.home[0].cues, other] = min(-(-scene.sensors[other].distance // SECOND), FAR)
