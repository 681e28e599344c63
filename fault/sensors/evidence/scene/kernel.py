"""The scene's pass. A row is noted when it comes, and weighed NEARBY later, when the rows just after it are known."""

import numpy as np

from ec.runtime.jit import inlined
from fault.sensors.evidence.records import (
    DARK,
    EMPTY,
    LIGHT,
    MUTED,
    OCCUPIED,
    RUNS_ON,
    UNMUTED,
    Record,
)
from fault.sensors.evidence.scene.company import judge_company, release_strays
from fault.sensors.evidence.scene.state import (
    BREAK,
    NEARBY,
    PAUSE,
    Scene,
    give_cue,
)
from fault.sensors.evidence.scene.witnesses import hear
from fault.sensors.recording import ON
from fault.sensors.times import NEVER


def observe(scene: Scene, rows: int, notices: np.ndarray, until: int) -> int:
    """Take the notices and the first `rows` rows, up to `until`. Gives the count of cues."""
    home, notice = scene.home[0], 0
    home.rows, home.cues = rows, 0
    while True:
        next_notice = notices[notice].time if notice < len(notices) else NEVER
        next_row = scene.rows[home.noted].time if home.noted < rows else NEVER
        next_weighing = scene.rows[home.weighed].time + NEARBY if home.weighed < rows else NEVER
        now = min(next_notice, next_row, next_weighing)
        if now > until:
            home.due = now
            return home.cues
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
            release_strays(scene, now)


@inlined
def _heed(scene: Scene, notice: Record) -> None:
    home, what = scene.home[0], notice.what
    if DARK <= what <= LIGHT:
        home.dark = what == DARK
    elif EMPTY <= what <= OCCUPIED:
        home.empty = what == EMPTY
    elif MUTED <= what <= UNMUTED:
        scene.sensors[notice.subject].muted_until = NEVER if what == MUTED else notice.time
    give_cue(scene, notice.time, what, notice.subject, notice.since)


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
        give_cue(scene, now, RUNS_ON, row.sensor, now)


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
                judge_company(scene, row)
                sensor.fired = time
            sensor.went_on, sensor.overrun = time, row.overrun
    for position in range(first, after):
        if rows[position].trusted:
            hear(scene, rows[position])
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
