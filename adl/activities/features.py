"""The context of each event, as a row of small whole numbers for the classifier.

Times and counts are on a log scale in one byte, so a year of events fits in memory. The future is described by the
same code as the past, run on the log backwards.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numba
import numpy as np
import pandas as pd

from adl.activities.examples import episode_slices, seconds

NEVER = 1e9  # seconds since something that has not happened
MOST_SENSORS = 100  # quieter sensors than these share one code
NEIGHBOURS = (1, 2, 4, 8, 16, 32)


class Stream(NamedTuple):
    """One episode as arrays. Sensors and rooms are codes below `sensors` and `rooms`."""

    time: np.ndarray
    sensor: np.ndarray
    room: np.ndarray
    sensors: int
    rooms: int

    def backwards(self) -> "Stream":
        return self._replace(time=-self.time[::-1], sensor=self.sensor[::-1], room=self.room[::-1])


def context_features(log: pd.DataFrame, rooms: Mapping[str, str], hindsight: bool) -> np.ndarray:
    """A row per event. `rooms` gives the room of each sensor, busiest first. Only `hindsight` looks ahead."""
    return np.concatenate(
        [
            np.array([column.astype(np.uint8) for column in _columns(log.iloc[rows], rooms, hindsight)]).T
            for rows in episode_slices(log)
        ]
    )


def _columns(log: pd.DataFrame, rooms: Mapping[str, str], hindsight: bool) -> Iterator[np.ndarray]:
    rank = pd.Index(list(rooms)).get_indexer(log["sensor"].cat.categories)[log["sensor"].cat.codes]
    room_codes = np.minimum(pd.factorize(pd.Series(list(rooms.values())))[0], MOST_SENSORS)
    sensor = np.minimum(rank, MOST_SENSORS)
    stream = Stream(seconds(log["time"]), sensor, room_codes[rank], min(len(rooms), MOST_SENSORS), room_codes.max() + 1)
    yield from _present(log, stream)
    if not hindsight:
        yield from _history(stream)
        yield from _silences(stream)
        yield from map(_scaled, _progress(stream))
        return
    yield from _whole_visit(stream)
    mirror = stream.backwards()
    for past, future in zip(_history(stream), _history(mirror), strict=True):
        yield from (past, future[::-1])
    for past, future in zip(_silences(stream), _silences(mirror), strict=True):
        yield from (past, future[::-1], np.minimum(past, future[::-1]))
    for past, future in zip(_progress(stream), _progress(mirror), strict=True):
        yield from map(_scaled, (past, future[::-1], past + future[::-1]))


def _present(log: pd.DataFrame, stream: Stream) -> Iterator[np.ndarray]:
    """The event itself, the clock, and the state of every sensor."""
    number = log["number"].to_numpy()
    level = np.where(np.isnan(number), (log["value"] == "ON").to_numpy(), _scaled(np.abs(np.nan_to_num(number)) * 16))
    yield from (stream.sensor, stream.room, level)
    if log["time"].dtype.kind == "M":
        minute = (log["time"].dt.hour * 60 + log["time"].dt.minute).to_numpy()
        yield from ((minute - 60 * day_start) % 1440 // 6 for day_start in (0, 4, 12))
        yield (log["time"].dt.day_of_week > 4).to_numpy()
    else:
        yield from np.zeros((4, len(log)), np.uint8)
    for sensor in range(stream.sensors):
        own = stream.sensor == sensor
        latest = _latest(own)
        yield from (own, np.where(latest >= 0, level[latest], 0))
    yield from (stream.room == room for room in range(stream.rooms))


def _silences(stream: Stream) -> Iterator[np.ndarray]:
    """How long ago each sensor last spoke."""
    for sensor in range(stream.sensors):
        latest = _earlier(_latest(stream.sensor == sensor), 1, -1)
        yield _scaled(np.where(latest >= 0, stream.time - stream.time[latest], NEVER))


def _history(stream: Stream) -> Iterator[np.ndarray]:
    """The pace of events, how busy each sensor and room has been, and the visits before this one."""
    time = stream.time
    yield from (_scaled(time - _earlier(time, count, -NEVER + time[0])) for count in NEIGHBOURS)
    yield from (_earlier(stream.sensor, count, stream.sensors) for count in (1, 2))
    for sensor in range(stream.sensors):
        yield from (_scaled(8 * _fading_count(time, stream.sensor == sensor, memory)) for memory in (60.0, 600.0))
    yield from (_scaled(_fading_count(time, stream.room == room, 3600.0)) for room in range(stream.rooms))
    for place in (stream.sensor, stream.room):
        first = _visit_starts(place)
        yield _scaled(time - _earlier(time, 1, -NEVER + time[0]))[first]
        for _ in range(2):
            last = np.maximum(first - 1, 0)
            first = _visit_starts(place)[last]
            yield from (place[last], _scaled(time[last] - time[first]), _scaled(last - first))
        yield from (_scaled(_own_gaps(time, place, count)) for count in (1, 2, 4))
    for first, pause, previous_count, _ in _bursts(stream):
        yield from (_scaled(pause[first]), _scaled(previous_count))
    yield from _long_visits(stream)


def _long_visits(stream: Stream) -> Iterator[np.ndarray]:
    """How long before this visit each room last had a long one: washing up follows a stay at the table."""
    time, first = stream.time, _visit_starts(stream.room)
    for room in range(stream.rooms):
        for length in (120, 600):
            latest = _earlier(_latest((stream.room == room) & (time - time[first] > length)), 1, -1)[first]
            yield _scaled(np.where(latest >= 0, time[first] - time[latest], NEVER))


def _whole_visit(stream: Stream) -> Iterator[np.ndarray]:
    """The pauses and the sensors of this visit to a room, from its start to its end, and how far along it is."""
    first, row = _visit_starts(stream.room), np.arange(len(stream.time))
    pause = np.where(first == row, 0, stream.time - _earlier(stream.time, 1, 0))
    pauses = pd.Series(pause).groupby(first)
    yield from (_scaled(8 * pauses.transform(summary).to_numpy()) for summary in ("max", "median", "mean"))
    yield _scaled(np.bincount(first, pause * (pause > 20))[first])
    yield (row - first) * 100 // np.bincount(first)[first]
    yield from (_scaled(np.bincount(first, stream.sensor == sensor)[first]) for sensor in range(stream.sensors))


def _progress(stream: Stream) -> Iterator[np.ndarray]:
    """Seconds and events since this visit or burst began. With the same from its end, that is its whole length."""
    for place in (stream.sensor, stream.room):
        first = _visit_starts(place)
        yield from (stream.time - stream.time[first], np.arange(len(first)) - first)
    for first, _, _, count in _bursts(stream):
        yield from (stream.time - stream.time[first], count)


def _visit_starts(place: np.ndarray) -> np.ndarray:
    """A visit is a run of events in one place. For each event, the row where its visit began."""
    return _latest(place != _earlier(place, 1, -1))


def _bursts(stream: Stream) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]]:
    """A burst is the events of one sensor, one room or the whole home with no long pause, whatever happens elsewhere.

    For each event: the row where its burst began, the pause before the event, the size of the burst before, and the
    number of events since the burst began.
    """
    home = np.zeros_like(stream.room)
    for place, longest_pauses in ((stream.sensor, (60,)), (stream.room, (30, 120, 600)), (home, (60, 600))):
        order = np.argsort(place.astype(np.uint8), kind="stable")
        position = np.empty_like(order)
        position[order] = np.arange(len(order))
        pause = _own_gaps(stream.time, place, 1)
        for longest in longest_pauses:
            first = _latest(pause[order] > longest)
            before = np.maximum(first - 1, 0)
            previous_count = np.where(pause[order][first] < NEVER, before - first[before], 0)
            yield order[first][position], pause, previous_count[position], position - first[position]


def _own_gaps(time: np.ndarray, place: np.ndarray, count: int) -> np.ndarray:
    """Seconds back to the event `count` before, among the events of the same place."""
    order = np.argsort(place.astype(np.uint8), kind="stable")
    gaps = np.empty(len(time))
    same = place[order] == _earlier(place[order], count, -1)
    gaps[order] = np.where(same, time[order] - _earlier(time[order], count, 0), NEVER)
    return gaps


def _scaled(amounts: np.ndarray) -> np.ndarray:
    """Sixteen steps to a doubling, which reaches 18 hours."""
    return np.minimum(16 * np.log2(1 + amounts.astype(np.float32)), 255).astype(np.uint8)


def _latest(marked: np.ndarray) -> np.ndarray:
    """For each row, the latest marked row up to it, or -1."""
    return np.maximum.accumulate(np.where(marked, np.arange(len(marked)), -1))


def _earlier(values: np.ndarray, count: int, missing: float) -> np.ndarray:
    shifted = np.full_like(values, missing)
    shifted[count:] = values[: max(len(values) - count, 0)]
    return shifted


@numba.njit
def _fading_count(time: np.ndarray, marked: np.ndarray, memory: float) -> np.ndarray:
    """A count of the marked events so far, in which each fades with the time constant `memory`."""
    counts = np.empty(len(time), np.float32)
    count = 0.0
    for row in range(len(time)):
        if count > 1e-3:
            count *= np.exp((time[row - 1] - time[row]) / memory)
        count += marked[row]
        counts[row] = count
    return counts
