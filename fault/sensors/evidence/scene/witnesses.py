"""The chances that a sensor's rows give the others to fire: triggers, and slots of activity."""

from ec.runtime.jit import inlined
from fault.sensors.evidence.records import (
    ALL_BUT,
    NOBODY,
    ONLY,
    TRIGGERED,
    Record,
)
from fault.sensors.evidence.scene.company import survey
from fault.sensors.evidence.scene.state import (
    GOES_OFF,
    NEARBY,
    PASSAGE,
    PASSES,
    PAUSE,
    SLOT,
    SOLO,
    Scene,
    give_cue,
)
from fault.sensors.recording import ON
from fault.sensors.times import NEVER


@inlined
def hear(scene: Scene, row: Record) -> None:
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
        give_cue(scene, time + NEARBY, ALL_BUT, row.sensor, time)
    elif home.lone != NOBODY and home.lone != row.sensor:
        give_cue(scene, time + NEARBY, ONLY, home.lone, time)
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
                    survey(scene, time)
                give_cue(scene, time + NEARBY, TRIGGERED, trigger.rule, began)
    witness.went_on, witness.on_since = (time, time) if on else (witness.went_on, NEVER)
    witness.heard_before, witness.heard = _heard_before(witness, time), time


@inlined
def _heard_before(witness: Record, time: int) -> int:
    return witness.heard if witness.heard < time else witness.heard_before
