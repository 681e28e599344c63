"""The follows and daily rules: a window opens, and when it closes it was met, missed or no fair chance."""

import numpy as np

from ec.runtime.jit import inlined
from fault.sensors.evidence.records import (
    IDLE,
    LONG_AGO,
    MISSED,
    NO_RULE,
    OPENS,
    Record,
)
from fault.sensors.evidence.scene.state import NEARBY, SLOT
from fault.sensors.evidence.suspects.agenda import plan
from fault.sensors.evidence.suspects.silence import is_on_at
from fault.sensors.evidence.suspects.state import (
    ALREADY_ON,
    FAIR,
    JUDGE,
    KEEP,
    STANDS_BROKEN,
    Suspects,
    blind_until,
    chance,
    check,
)
from fault.sensors.times import NEVER


@inlined
def open_window(suspects: Suspects, cue: Record) -> None:
    """The sensor should fire within its window of the trigger, before or after."""
    home, rule = suspects.home[0], suspects.rules[cue.subject]
    sensor = suspects.sensors[rule.sensor]
    opens, closes = cue.since - rule.window, cue.time + max(rule.window - NEARBY, 0)
    if sensor.began < opens or rule.close or home.training:  # to have met any other rule counts for nothing
        fair = opens >= home.start and not is_on_at(suspects, sensor, opens - 1)
        already_on = rule.close and is_on_at(suspects, sensor, opens)
        plan(suspects, closes, JUDGE, cue.subject, opens, FAIR * fair + ALREADY_ON * already_on)


@inlined
def keep_hours(suspects: Suspects, cue: Record) -> None:
    """A stretch of the day is a chance to fire if others were active in it."""
    number = cue.subject
    while number != NO_RULE:
        rule = suspects.rules[number]
        sensor = suspects.sensors[rule.sensor]
        if cue.what == OPENS:
            rule.opens, rule.slots_before = cue.time, sensor.slots
            rule.was_on = is_on_at(suspects, sensor, cue.time - 1)
        elif rule.opens != NEVER and not rule.was_on and sensor.slots - rule.slots_before >= rule.least_slots:
            plan(suspects, cue.time, JUDGE, number, rule.opens, FAIR)
        number = rule.linked


@inlined
def judge(suspects: Suspects, number: int, opens: int, now: int, detail: int) -> None:
    """A rule's window has closed."""
    home, rule = suspects.home[0], suspects.rules[number]
    sensor = suspects.sensors[rule.sensor]
    blind, met = blind_until(home, sensor), sensor.began >= opens
    fair = detail & FAIR != 0 and blind <= opens and not (rule.least_slots > 0 and home.empty_until > opens)
    kept = (fair and met) or (detail & ALREADY_ON != 0 and blind <= now)
    if rule.close and kept and now // SLOT != sensor.met_slot:
        sensor.met_slot = now // SLOT
        plan(suspects, now, KEEP, rule.sensor, now, 0)
    if not fair:
        return
    rule.chances += 1
    rule.met += met
    if rule.firm:  # it stands broken from its second miss running, in a later visit, until it is next met
        rule.first_miss = NEVER if met else min(rule.first_miss, now)
        rule.broken_until = now + STANDS_BROKEN if now - rule.first_miss > SLOT else LONG_AGO
    if not met:
        _miss(suspects, number, opens, now)


@inlined
def _miss(suspects: Suspects, number: int, opens: int, now: int) -> None:
    home, rule = suspects.home[0], suspects.rules[number]
    sensor, silence = suspects.sensors[rule.sensor], suspects.silence[rule.sensor].number
    if home.training:
        miss = suspects.misses[home.misses]
        miss.opens, miss.closes, miss.rule, miss.silence = opens, now, number, silence
        home.misses += 1
        return
    weight = _weigh_miss(suspects, rule, opens, now, silence)
    if weight > 0:
        what = MISSED if rule.close else IDLE
        check(suspects, now, rule.sensor, what, chance(weight), number - sensor.rules_from)


@inlined
def _weigh_miss(suspects: Suspects, rule: Record, opens: int, closes: int, silence: int) -> float:
    """Discount a miss by its witness's earlier ones, and give only what it adds to the strongest of its visit."""
    sensor, tally = suspects.sensors[rule.sensor], suspects.rules[rule.tally]
    if tally.repeats_in != silence:
        tally.repeats, tally.repeats_in = 0, silence
    weight = rule.weight / (1 + rule.discount * tally.repeats)
    if rule.least_slots:  # a time of day is no visit
        tally.repeats += 1
        return weight
    if opens > sensor.visit_ends:
        sensor.visit_weight = 0.0
    added = max(weight - sensor.visit_weight, 0.0)
    if added > 0:
        tally.repeats += 1
        sensor.visit_ends, sensor.visit_weight = max(sensor.visit_ends, closes + sensor.visit_gap), weight
    return added


def weigh_misses(suspects: Suspects, misses: np.ndarray, weights: np.ndarray) -> None:
    for position in range(len(misses)):
        miss = misses[position]
        weights[position] = _weigh_miss(suspects, suspects.rules[miss.rule], miss.opens, miss.closes, miss.silence)
