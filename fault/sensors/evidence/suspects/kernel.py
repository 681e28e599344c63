"""The suspects' pass. A row takes effect at once. A cue puts a task on the agenda, which orders a moment's checks."""

import numpy as np

from ec.runtime.jit import inlined
from fault.sensors.evidence.records import (
    ALL_BUT,
    CLOSES,
    DARK,
    EMPTY,
    EXEMPT,
    IN_COMPANY,
    LIABLE,
    LIGHT,
    MET,
    NO_RULE,
    OCCUPIED,
    ON_ITS_OWN,
    ONLY,
    OPENS,
    RENEWED,
    REPLACED,
    RESTLESS,
    RESTS,
    RUNS_ON,
    TRIGGERED,
    UNREACHABLE,
    USUAL,
    Record,
)
from fault.sensors.evidence.scene.state import BREAK
from fault.sensors.evidence.suspects.agenda import drop_first_task, plan
from fault.sensors.evidence.suspects.silence import end_silence, read_row, wait
from fault.sensors.evidence.suspects.state import (
    COMPANY,
    JUDGE,
    KEEP,
    KEEPS_ON,
    RENEW,
    RUN_ENDS,
    STILL_LOST,
    WAIT,
    Suspects,
    chance,
    check,
)
from fault.sensors.evidence.suspects.windows import judge, keep_hours, open_window
from fault.sensors.times import HOUR, NEVER


def examine(suspects: Suspects, rows: int, cues: np.ndarray, until: int) -> int:
    """Take the cues and the first `rows` rows, and do the tasks up to `until`. Gives the count of checks."""
    home, cue = suspects.home[0], 0
    home.checks = home.silences = home.misses = 0
    while True:
        next_cue = cues[cue].time if cue < len(cues) else NEVER
        next_row = suspects.rows[home.read].time if home.read < rows else NEVER
        next_task = suspects.agenda[0].time if home.tasks else NEVER
        if next_task < min(next_cue, next_row, until + 1):
            _do_first_task(suspects)
        elif next_row < next_cue:
            read_row(suspects, home.read)
            home.read += 1
        elif cue < len(cues):
            _heed(suspects, cues[cue])
            cue += 1
        else:
            home.due = next_task
            return home.checks


@inlined
def _heed(suspects: Suspects, cue: Record) -> None:
    home, now, what, subject = suspects.home[0], cue.time, cue.what, cue.subject
    if what == TRIGGERED:
        open_window(suspects, cue)
    elif ALL_BUT <= what <= ONLY:
        plan(suspects, now, WAIT, subject, now, what)
    elif IN_COMPANY <= what <= ON_ITS_OWN:
        plan(suspects, now, COMPANY, subject, cue.since, USUAL + what - IN_COMPANY)
    elif OPENS <= what <= CLOSES:
        keep_hours(suspects, cue)
    elif DARK <= what <= LIGHT:
        home.dark_until = NEVER if what == DARK else now
    elif EMPTY <= what <= OCCUPIED:
        home.empty_until = NEVER if what == EMPTY else now
    elif EXEMPT <= what <= LIABLE:
        suspects.sensors[subject].exempt_until = NEVER if what == EXEMPT else now
    elif what == RENEWED:
        suspects.sensors[subject].replaced = now
        end_silence(suspects, now, subject)
        plan(suspects, now, RENEW, subject, now, 0)
    elif what == RUNS_ON:
        sensor = suspects.sensors[subject]
        if now // HOUR != sensor.restless_hour:
            plan(suspects, now, KEEPS_ON, subject, now, 0)
        if sensor.runs_until < now:
            plan(suspects, now + BREAK, RUN_ENDS, subject, now, 0)
        sensor.restless_hour, sensor.runs_until = now // HOUR, now + BREAK


@inlined
def _do_first_task(suspects: Suspects) -> None:
    home, task = suspects.home[0], suspects.agenda[0]
    now, what, number, since, detail = task.time, task.what, task.subject, task.since, task.detail
    drop_first_task(suspects)
    if what == JUDGE:
        judge(suspects, number, since, now, detail)
        return
    sensor = suspects.sensors[number]
    if what == WAIT:
        for other in range(len(suspects.sensors)):
            if (other == number) == (detail == ONLY):
                wait(suspects, now, other)
    elif what == KEEP:
        check(suspects, now, number, MET, 0.0, NO_RULE)
    elif what == COMPANY:
        check(suspects, now, number, detail, sensor.strays, sensor.company)
    elif what == STILL_LOST and sensor.lost_since == since and home.dark_until <= now:
        check(suspects, now, number, UNREACHABLE, 0.0, NO_RULE)
    elif what == KEEPS_ON:
        check(suspects, now, number, RESTLESS, chance(sensor.per_restless_hour), sensor.busy)
    elif what == RUN_ENDS and sensor.runs_until > now:
        plan(suspects, sensor.runs_until, RUN_ENDS, number, now, 0)
    elif what == RUN_ENDS:
        check(suspects, now, number, RESTS, 0.0, NO_RULE)
    elif what == RENEW:
        check(suspects, now, number, REPLACED, 0.0, NO_RULE)
