"""The kernel that holds each sensor to its rules: from its own rows and the scene's cues to checks.

A row takes effect at once. A cue puts a task on the agenda, which keeps the checks of one moment in a fixed order.
"""

from math import expm1
from typing import NamedTuple

import numpy as np

from ec.runtime.jit import inlined
from fault.sensors.evidence import records as said
from fault.sensors.evidence.records import LONG_AGO, NO_RULE, Layout, Record
from fault.sensors.evidence.scene import BREAK, NEARBY, SLOT
from fault.sensors.recording import ON, READING, UNAVAILABLE
from fault.sensors.times import DAY, HOUR, NEVER

GRAIN = 0.25  # weight that builds up with time is passed on in lumps of this size
HEAVIEST = 20.0  # of one check, so that no probability rounds to 1
STANDS_BROKEN = 2 * DAY  # at most, after a firm rule's last miss

HOME = Layout(
    # From the settings
    start=0, discount=0.0, longest_pause=0, unavailable_after=0,
    training=False,  # count every rule's chances, and give silences and misses in place of checks
    read=0, tasks=0, checks=0, silences=0, misses=0,  # how many of each there are
    dark_until=LONG_AGO, empty_until=LONG_AGO,
)  # fmt: skip
SUSPECT = Layout(
    # From its rules. Each of the next line is a position in Habits.rules
    rate=NO_RULE, duration=NO_RULE, company=NO_RULE, busy=NO_RULE,
    rules_from=0, rules_to=0, trust=1.0, visit_gap=0,
    per_slot=0.0, per_wait=0.0, per_hold=0.0, per_restless_hour=0.0,  # weights
    strays=0.0,  # the share of stays that it may begin in other company
    # What it has done. With no duration rule, each change is a pulse, and it is never on
    on=False, began=LONG_AGO, ended=LONG_AGO, last_row=-1, replaced=LONG_AGO,
    lost_since=NEVER, lost_until=LONG_AGO, exempt_until=LONG_AGO,
    runs_until=LONG_AGO, restless_hour=LONG_AGO,
    spell=0, longest_unclosed=0,  # the time held in its last spell, and in the longest that ended in another ON
    # The case against it
    accused=False, untold=NEVER,
    idle_told=0.0, held_told=0.0,
    waiting_since=0, slots=0, met_slot=LONG_AGO,
    visit_ends=LONG_AGO, visit_weight=0.0,
)  # fmt: skip
# A follows or a daily rule.
RULE = Layout(
    sensor=0, weight=0.0, window=0, close=False, firm=False,
    least_slots=0, linked=NO_RULE,  # if it is daily: the activity that it takes, and the next rule on the same stretch
    tally=0,  # the rule that counts the repeats for all with this witness, or all that are daily
    repeats=0, repeats_in=0,  # and the number of the silence that they are in
    opens=NEVER, was_on=False, slots_before=0,  # of the present stretch
    first_miss=NEVER, broken_until=LONG_AGO,
    met=0, chances=0,
)  # fmt: skip
TASK = Layout(time=0, what=0, subject=0, since=0, detail=0)
JUDGE, WAIT, STILL_LOST, KEEP, COMPANY, RESTLESS, RESTS, RENEW = range(8)
FAIR, ALREADY_ON = 1, 2  # bits of a JUDGE's detail: the sensor was not on before the window, and was as it opened


class Suspects(NamedTuple):
    home: np.ndarray
    sensors: np.ndarray
    silence: np.ndarray  # each sensor's present one
    rules: np.ndarray
    rows: np.ndarray
    agenda: np.ndarray  # a heap of tasks
    checks: np.ndarray
    silences: np.ndarray
    misses: np.ndarray


def examine(suspects: Suspects, rows: int, cues: np.ndarray, until: int) -> tuple[int, int]:
    """Take the cues and the first `rows` rows, and do the tasks up to `until`.

    Gives the count of checks, and when the next task is due.
    """
    home, cue = suspects.home[0], 0
    home.checks = home.silences = home.misses = 0
    while True:
        next_cue = cues[cue].time if cue < len(cues) else NEVER
        next_row = suspects.rows[home.read].time if home.read < rows else NEVER
        next_task = suspects.agenda[0].time if home.tasks else NEVER
        if next_task < min(next_cue, next_row, until + 1):
            _do_first_task(suspects)
        elif next_row < next_cue:
            _read(suspects, home.read)
            home.read += 1
        elif cue < len(cues):
            _heed(suspects, cues[cue])
            cue += 1
        else:
            return home.checks, next_task


def _check(suspects: Suspects, time: int, number: int, what: int, p: float, rule: int) -> None:
    """Of all a sensor's signs, only those just before and just after some evidence against it change anything."""
    home, sensor = suspects.home[0], suspects.sensors[number]
    if home.training:
        return
    if said.MISSED <= what <= said.UNREACHABLE:
        if sensor.untold != NEVER:
            _write(suspects, sensor.untold, number, said.FIRED, 0.0, NO_RULE)
        sensor.accused, sensor.untold = True, NEVER
    elif said.MET <= what <= said.USUAL:  # while a firm rule stands broken, other good conduct clears nothing
        for position in range(sensor.rules_from, sensor.rules_to):
            if suspects.rules[position].broken_until > time:
                return
    _write(suspects, time, number, what, p, rule)


@inlined
def _write(suspects: Suspects, time: int, number: int, what: int, p: float, rule: int) -> None:
    home = suspects.home[0]
    check = suspects.checks[home.checks]
    check.time, check.sensor, check.what, check.p, check.rule = time, number, what, p, rule
    check.untold = suspects.sensors[number].untold
    home.checks += 1


@inlined
def _chance(weight: float) -> float:
    return -expm1(-min(weight, HEAVIEST))


# Rows


@inlined
def _read(suspects: Suspects, position: int) -> None:
    row = suspects.rows[position]
    sensor, now, lost = suspects.sensors[row.sensor], row.time, row.says == UNAVAILABLE
    if lost and sensor.lost_since == NEVER:
        sensor.lost_since, sensor.lost_until = now, NEVER
        _plan(suspects, now + suspects.home[0].unavailable_after, STILL_LOST, row.sensor, now, 0)
    elif not lost and sensor.lost_since != NEVER:
        sensor.lost_since, sensor.lost_until = NEVER, now
        _sign(suspects, now, row.sensor)
    if row.says > READING:
        return
    row.was_on, row.back, sensor.last_row = sensor.on, position - sensor.last_row, position
    if sensor.on:
        sensor.ended = now
    sensor.on = row.says == ON and sensor.duration != NO_RULE
    if sensor.on and sensor.ended == now:
        sensor.longest_unclosed = max(sensor.longest_unclosed, sensor.spell)
    if sensor.on or sensor.duration == NO_RULE:
        sensor.began, sensor.spell = now, 0
    _sign(suspects, now, row.sensor)


@inlined
def _sign(suspects: Suspects, now: int, number: int) -> None:
    """The sensor has shown that it is there."""
    sensor = suspects.sensors[number]
    _end_silence(suspects, now, number)
    if sensor.accused:
        sensor.accused = False
        _write(suspects, now, number, said.FIRED, 0.0, NO_RULE)
    else:
        sensor.untold = now


@inlined
def _end_silence(suspects: Suspects, now: int, number: int) -> None:
    home, sensor, silence = suspects.home[0], suspects.sensors[number], suspects.silence[number]
    if home.training and (silence.slots or silence.held):
        suspects.silences[home.silences] = silence
        home.silences += 1
    silence.slots, silence.waited, silence.held, silence.number = 0, 0, 0, silence.number + 1
    sensor.waiting_since, sensor.idle_told, sensor.held_told = now, 0.0, 0.0


@inlined
def _was_on(suspects: Suspects, sensor: Record, time: int) -> bool:
    on, position = sensor.on, sensor.last_row
    while position >= 0 and suspects.rows[position].time > time:
        on = suspects.rows[position].was_on
        position -= suspects.rows[position].back
    return on


# Cues


@inlined
def _heed(suspects: Suspects, cue: Record) -> None:
    home, now, what, subject = suspects.home[0], cue.time, cue.what, cue.subject
    if what == said.TRIGGERED:
        _open_window(suspects, cue)
    elif said.ALL_BUT <= what <= said.ONLY:
        _plan(suspects, now, WAIT, subject, now, what)
    elif said.IN_COMPANY <= what <= said.ON_ITS_OWN:
        _plan(suspects, now, COMPANY, subject, cue.since, said.USUAL + what - said.IN_COMPANY)
    elif said.OPENS <= what <= said.CLOSES:
        _keep_hours(suspects, cue)
    elif said.DARK <= what <= said.LIGHT:
        home.dark_until = NEVER if what == said.DARK else now
    elif said.EMPTY <= what <= said.OCCUPIED:
        home.empty_until = NEVER if what == said.EMPTY else now
    elif said.EXEMPT <= what <= said.LIABLE:
        suspects.sensors[subject].exempt_until = NEVER if what == said.EXEMPT else now
    elif what == said.RENEWED:
        suspects.sensors[subject].replaced = now
        _end_silence(suspects, now, subject)
        _plan(suspects, now, RENEW, subject, now, 0)
    elif what == said.RUNS_ON:
        sensor = suspects.sensors[subject]
        if now // HOUR != sensor.restless_hour:
            _plan(suspects, now, RESTLESS, subject, now, 0)
        if sensor.runs_until < now:
            _plan(suspects, now + BREAK, RESTS, subject, now, 0)
        sensor.restless_hour, sensor.runs_until = now // HOUR, now + BREAK


@inlined
def _open_window(suspects: Suspects, cue: Record) -> None:
    """The sensor should fire within its window of the trigger, before or after."""
    home, rule = suspects.home[0], suspects.rules[cue.subject]
    sensor = suspects.sensors[rule.sensor]
    opens, closes = cue.since - rule.window, cue.time + max(rule.window - NEARBY, 0)
    if sensor.began < opens or rule.close or home.training:  # to have met any other rule counts for nothing
        fair = opens >= home.start and not _was_on(suspects, sensor, opens - 1)
        already_on = rule.close and _was_on(suspects, sensor, opens)
        _plan(suspects, closes, JUDGE, cue.subject, opens, FAIR * fair + ALREADY_ON * already_on)


@inlined
def _keep_hours(suspects: Suspects, cue: Record) -> None:
    """A stretch of the day is a chance to fire if others were active in it."""
    number = cue.subject
    while number != NO_RULE:
        rule = suspects.rules[number]
        sensor = suspects.sensors[rule.sensor]
        if cue.what == said.OPENS:
            rule.opens, rule.slots_before = cue.time, sensor.slots
            rule.was_on = _was_on(suspects, sensor, cue.time - 1)
        elif rule.opens != NEVER and not rule.was_on and sensor.slots - rule.slots_before >= rule.least_slots:
            _plan(suspects, cue.time, JUDGE, number, rule.opens, FAIR)
        number = rule.linked


# Tasks


@inlined
def _do_first_task(suspects: Suspects) -> None:
    home, task = suspects.home[0], suspects.agenda[0]
    now, what, number, since, detail = task.time, task.what, task.subject, task.since, task.detail
    _drop_first_task(suspects)
    if what == JUDGE:
        _judge(suspects, number, since, now, detail)
        return
    sensor = suspects.sensors[number]
    if what == WAIT:
        for other in range(len(suspects.sensors)):
            if (other == number) == (detail == said.ONLY):
                _wait(suspects, now, other)
    elif what == KEEP:
        _check(suspects, now, number, said.MET, 0.0, NO_RULE)
    elif what == COMPANY:
        _check(suspects, now, number, detail, sensor.strays, sensor.company)
    elif what == STILL_LOST and sensor.lost_since == since and home.dark_until <= now:
        _check(suspects, now, number, said.UNREACHABLE, 0.0, NO_RULE)
    elif what == RESTLESS:
        _check(suspects, now, number, said.RESTLESS, _chance(sensor.per_restless_hour), sensor.busy)
    elif what == RESTS and sensor.runs_until > now:
        _plan(suspects, sensor.runs_until, RESTS, number, now, 0)
    elif what == RESTS:
        _check(suspects, now, number, said.RESTS, 0.0, NO_RULE)
    elif what == RENEW:
        _check(suspects, now, number, said.REPLACED, 0.0, NO_RULE)


@inlined
def _blind_until(home: Record, sensor: Record) -> int:
    return max(home.dark_until, sensor.lost_until, sensor.exempt_until)


@inlined
def _judge(suspects: Suspects, number: int, opens: int, now: int, detail: int) -> None:
    """A rule's window has closed."""
    home, rule = suspects.home[0], suspects.rules[number]
    sensor = suspects.sensors[rule.sensor]
    blind_until, met = _blind_until(home, sensor), sensor.began >= opens
    fair = detail & FAIR != 0 and blind_until <= opens and not (rule.least_slots > 0 and home.empty_until > opens)
    kept = (fair and met) or (detail & ALREADY_ON != 0 and blind_until <= now)
    if rule.close and kept and now // SLOT != sensor.met_slot:
        sensor.met_slot = now // SLOT
        _plan(suspects, now, KEEP, rule.sensor, now, 0)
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
        what = said.MISSED if rule.close else said.IDLE
        _check(suspects, now, rule.sensor, what, _chance(weight * sensor.trust), number - sensor.rules_from)


@inlined
def _weigh_miss(suspects: Suspects, rule: Record, opens: int, closes: int, silence: int) -> float:
    """Discount a miss by its witness's earlier ones, and give only what it adds to the strongest of its visit."""
    sensor, tally = suspects.sensors[rule.sensor], suspects.rules[rule.tally]
    if tally.repeats_in != silence:
        tally.repeats, tally.repeats_in = 0, silence
    weight = rule.weight / (1 + suspects.home[0].discount * tally.repeats)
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


@inlined
def _wait(suspects: Suspects, now: int, number: int) -> None:
    """Others have been active in one more slot."""
    home, sensor, silence = suspects.home[0], suspects.sensors[number], suspects.silence[number]
    waited = now - sensor.waiting_since if now - sensor.waiting_since <= home.longest_pause else 0
    sensor.waiting_since = now
    sensor.slots += 1
    if _blind_until(home, sensor) > now:
        return
    if sensor.on and sensor.replaced < sensor.began:
        silence.held += waited
        sensor.spell += waited
        weight = sensor.per_hold * silence.held
        if _lumps(weight) > _lumps(sensor.held_told):
            _check(suspects, now, number, said.HELD, _chance(weight - sensor.held_told), sensor.duration)
            sensor.held_told = weight
    else:
        silence.slots += 1
        silence.waited += waited
        weight = sensor.per_slot * silence.slots + sensor.per_wait * silence.waited
        if _lumps(weight) > _lumps(sensor.idle_told):
            _check(suspects, now, number, said.IDLE, _chance(weight - sensor.idle_told), sensor.rate)
            sensor.idle_told = weight


@inlined
def _lumps(weight: float) -> int:
    return int(weight / GRAIN + 1e-6)


# The agenda. `heapq` works on lists, which a kernel cannot have.


@inlined
def _is_before(one: Record, other: Record) -> bool:
    if one.time != other.time:
        return one.time < other.time
    return (one.what, one.subject, one.since) < (other.what, other.subject, other.since)


def _plan(suspects: Suspects, time: int, what: int, subject: int, since: int, detail: int) -> None:
    home, agenda = suspects.home[0], suspects.agenda
    position, task = home.tasks, agenda[home.tasks + 1]  # it waits just past the end
    task.time, task.what, task.subject, task.since, task.detail = time, what, subject, since, detail
    while position and _is_before(task, agenda[(position - 1) // 2]):
        agenda[position] = agenda[(position - 1) // 2]
        position = (position - 1) // 2
    agenda[position] = task
    home.tasks += 1


@inlined
def _drop_first_task(suspects: Suspects) -> None:
    home, agenda = suspects.home[0], suspects.agenda
    home.tasks -= 1
    position, child, task = 0, 1, agenda[home.tasks]
    while child < home.tasks:
        child += child + 1 < home.tasks and _is_before(agenda[child + 1], agenda[child])
        if not _is_before(agenda[child], task):
            break
        agenda[position] = agenda[child]
        position, child = child, 2 * child + 1
    agenda[position] = task
