"""The first stage: running home_state.pl, for absences, outages and welfare."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

import ec
from fault.sensors.recording import MINUTE, NEVER, OFF, ON, SECOND, Recording, as_spans, firsts, within
from fault.sensors.setup import Setup

EVENTS = ["begin", "door", "stir(by_door)", "stir(inside)", "life", "seated", "unseated", "leave", "return"]
EVENTS += ["unreachable(Share)", "now"]  # `now` only lets time run to the end
STIR_GRAIN, LIFE_GRAIN = 10 * SECOND, MINUTE  # only the first such event in this time is passed on


class HomeState(NamedTuple):
    """Spans, as rows of start and end. One that is still open ends at NEVER."""

    out: np.ndarray
    away: np.ndarray
    told_away: np.ndarray
    dark: np.ndarray
    outage: np.ndarray
    welfare: np.ndarray

    @property
    def empty(self) -> np.ndarray:
        return np.concatenate([self.away, self.told_away])

    @property
    def absences(self) -> np.ndarray:
        """Each assumed absence from its departure on, and each that an expert gave."""
        lasted = np.isin(self.out[:, 1], self.away[:, 1])
        return merged(np.concatenate([self.out[lasted], self.told_away]))


def merged(spans: np.ndarray) -> np.ndarray:
    spans = spans[np.argsort(spans[:, 0])]
    ends = np.maximum.accumulate(spans[:, 1])
    apart = np.flatnonzero(spans[1:, 0] > ends[:-1])
    return np.column_stack([spans[np.append(0, apart + 1), 0], ends[np.append(apart, -1)]]) if len(spans) else spans


def home_states(
    recordings: Sequence[Recording], setup: Setup, unreliable: Sequence[Mapping[str, np.ndarray]] = ()
) -> list[HomeState]:
    """The state of each recording. A sensor's firings in its `unreliable` spans are left out."""
    clock = recordings[0].clock
    roles = {role: setup.those(role) for role in ("exit_door", "rest_place", "shows_life")}
    parts = [
        _events(recording, setup, roles, unreliable[episode] if unreliable else {}).assign(episode=episode)
        for episode, recording in enumerate(recordings)
    ]
    events = pd.concat(parts, ignore_index=True)
    events = events.assign(
        time=clock.stamps(events["time"].to_numpy()), event=pd.Categorical.from_codes(events["event"], EVENTS)
    )
    queries = [f"holdsAt({fluent}, T)" for fluent in HomeState._fields]
    rows = ec.run(setup.program, events, queries=queries, mode="filter")
    rows = rows.assign(time=clock.micros(rows["time"]), holds=rows["probability"] >= 0.5)
    spans = {}
    for key, group in rows.groupby(["episode", "fluent"]):
        edges = np.flatnonzero(np.diff(group["holds"], prepend=False, append=False))
        spans[key] = as_spans(np.append(group["time"], NEVER)[edges])
    return [
        HomeState(*(spans.get((episode, fluent), as_spans([])) for fluent in HomeState._fields))
        for episode in range(len(recordings))
    ]


def _events(
    recording: Recording, setup: Setup, roles: dict[str, set[str]], unreliable: Mapping[str, np.ndarray]
) -> pd.DataFrame:
    believed = recording.says <= ON
    for name, spans in unreliable.items():
        rows = recording.rows(name)
        believed[rows[within(recording.time[rows], spans)]] = False
    door = believed & recording.among(roles["exit_door"])
    rising = recording.among(roles["rest_place"]) & (recording.says == OFF)
    stir = believed & ~door & recording.among(roles["shows_life"]) & ((recording.says == ON) | rising)

    rooms = dict(zip(setup.sensors["sensor"], setup.sensors["room"], strict=True))
    by_door = {rooms.get(name) for name in roles["exit_door"]}
    inside = recording.among({name for name, room in rooms.items() if room not in {*by_door, "unknown"}})
    inside &= "unknown" not in by_door
    doors = recording.time[door]
    found = {"begin": np.array([recording.start]), "now": np.array([recording.end]), "door": doors}
    for where, rows in (("stir(inside)", stir & inside), ("stir(by_door)", stir & ~inside)):
        times = recording.time[rows]
        found[where] = times[firsts(times // STIR_GRAIN) | firsts(np.searchsorted(doors, times))]

    times, sensors = recording.time[stir | door], recording.sensor[stir | door]
    paired = firsts(sensors) & (np.diff(times, prepend=-NEVER) <= setup.time("paired_within"))
    life = times if len(roles["shows_life"] | roles["exit_door"]) == 1 else times[paired]
    found["life"] = life[firsts(life // LIFE_GRAIN)]

    seats = [name for name in roles["rest_place"] if len(recording.when(name, OFF, ON))]
    seated = merged(np.concatenate([as_spans([]), *(np.column_stack(recording.spells(name)) for name in seats)]))
    seated = seated[seated[:, 1] > seated[:, 0]]
    away = merged(setup.told_away(recording.clock))
    away = np.maximum(away[away[:, 1] > recording.start], recording.start)
    found |= {"seated": seated[:, 0], "unseated": seated[:, 1], "leave": away[:, 0], "return": away[:, 1]}

    lost = np.concatenate([as_spans([]), *map(recording.lost, recording.names)])
    changes = found["unreachable(Share)"] = np.unique(lost)
    count = np.searchsorted(np.sort(lost[:, 0]), changes, "right") - np.searchsorted(
        np.sort(lost[:, 1]), changes, "right"
    )
    time = np.concatenate(list(found.values()))
    event = np.repeat([EVENTS.index(event) for event in found], [len(times) for times in found.values()])
    share = np.append(np.zeros(len(time) - len(changes)), count / max(len(setup.sensors), 2))
    order = np.argsort(time, kind="stable")
    order = order[time[order] <= recording.end]
    return pd.DataFrame({"time": time[order], "event": event[order], "Share": share[order]})
