"""What passes into, between and out of the kernels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fault.sensors.times import NEVER

Record = Any  # one element of an array made by `Layout`, with its fields as attributes
NOBODY = NO_RULE = -1
LONG_AGO = -NEVER


class Layout:
    """A kind of record. The default of each field gives its type: bool, int, float, or that of a numpy scalar."""

    def __init__(self, **defaults: object) -> None:
        fields = [(name, np.asarray(default).dtype) for name, default in defaults.items()]
        self.dtype = np.dtype((np.record, np.dtype(fields, align=True)))
        self.defaults = defaults

    def blank(self, count: int = 1) -> np.ndarray:
        return np.array([tuple(self.defaults.values())], self.dtype).repeat(count)

    def table(self, rows: Sequence[dict[str, Any]]) -> np.ndarray:
        return np.array([tuple((self.defaults | row).values()) for row in rows], self.dtype)

    def columns(self, **columns: Any) -> np.ndarray:
        """Records from columns, as many as the first has. Any later one may be a single value."""
        records = self.blank(len(next(iter(columns.values()))))
        for name, column in columns.items():
            records[name] = column
        return records


ROW = Layout(
    time=0,
    sensor=np.int32(0),
    says=np.int8(0),
    # Noted by the scene when the row comes:
    trusted=False,  # it is an ON or OFF, of a sensor that is a witness now
    excused=False,  # one of the sensor's companions is muted
    dark=False,
    empty=False,
    overrun=False,  # the sensor has kept firing for longer than a witness may
    # Noted by the suspects, for a change:
    was_on=False,
    back=np.int32(0),  # how many rows before it the sensor last changed
)

# A notice, which comes from outside, or a cue, which the scene gives. The scene passes every notice on.
CUE = Layout(time=0, what=np.int32(0), subject=np.int32(0), since=0)
(
    # Notices that start a span, each followed by the one that ends it
    DARK,  # most sensors are unavailable, so none is judged or a witness
    LIGHT,
    EMPTY,  # the resident is away, so no sensor is a witness
    OCCUPIED,
    MUTED,  # the subject is under suspicion, and no witness
    UNMUTED,
    EXEMPT,  # the subject is not judged
    LIABLE,
    OPENS,  # the stretch of day of the rule that is the subject, and of all that are linked to it
    CLOSES,
    # Other notices
    RENEWED,  # an expert says that the subject was replaced
    # Cues
    TRIGGERED,  # the trigger of the rule that is the subject began `since`, and ended NEARBY ago
    ALL_BUT,  # one more slot of activity, for all sensors but the subject
    ONLY,  # the same for the subject
    IN_COMPANY,  # a stay of the subject began `since` in its usual company,
    ASTRAY,  # in other company,
    ON_ITS_OWN,  # or with nothing else firing
    RUNS_ON,  # the subject fires, in a run that is longer than any in training
    STRAYED,  # the subject fired `since` in a stay that began astray, whether or not that counts against it
    STAYED,  # in a survey: a stay of the subject began `since`
) = range(20)

# sensor_health.pl says what each kind of check means.
WHAT = ["fired", "missed", "idle", "held", "unavailable"]
WHAT += ["met", "usual", "stray", "alone", "restless", "rests", "replaced"]
FIRED, MISSED, IDLE, HELD, UNREACHABLE, MET, USUAL, STRAY, ALONE, RESTLESS, RESTS, REPLACED = range(len(WHAT))
CHECK = Layout(
    time=0,
    p=0.0,
    untold=NEVER,  # the time of the sensor's last sign, if that may yet become a FIRED check
    sensor=np.int32(0),
    rule=np.int16(NO_RULE),  # an index into Habits.rules
    what=np.int8(0),
)

# What built up between two signs of a sensor.
SILENCE = Layout(
    sensor=np.int32(0),
    number=np.int32(0),  # among that sensor's silences
    slots=0,  # of others' activity, while it was off
    waited=0,  # the clock time in those slots
    held=0,  # the same while it was on
)
# In training, a window that closed unmet. It is weighed once its rule has been counted.
MISS = Layout(opens=0, closes=0, rule=np.int32(0), silence=np.int32(0))
