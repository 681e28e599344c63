"""The events that home_state.pl reads, a stamp at a time. `fault.sensors.home` makes the same for a recording."""

from collections.abc import Collection

from adl.live.memory import Remembering
from fault.sensors.home import LIFE_GRAIN, STIR_GRAIN
from fault.sensors.recording import NEVER, OFF, ON, READING
from fault.sensors.setup import Setup

Rows = list[tuple[str, int]]  # a sensor, and what it says


class Household(Remembering):
    VALUES = ("doors", "last_sensor", "last_time", "last_life", "taken")
    DICTS = ("stirred",)

    def __init__(self, setup: Setup) -> None:
        self.exits, self.seats, self.lively = map(setup.those, ("exit_door", "rest_place", "shows_life"))
        rooms = dict(zip(setup.sensors["sensor"], setup.sensors["room"], strict=True))
        by_door = {rooms.get(name) for name in self.exits}
        self.stirs = {
            name: "stir(by_door)"
            if rooms.get(name) in by_door or "unknown" in {rooms.get(name), *by_door}
            else "stir(inside)"
            for name in self.lively - self.exits
        }
        self.paired_within = setup.time("paired_within") if len(self.lively | self.exits) != 1 else None
        self.doors, self.last_sensor, self.last_time, self.last_life = 0, "", -NEVER, -NEVER
        self.taken: tuple[str, ...] = ()  # the seats
        self.stirred: dict[str, tuple[int, int]] = {}  # the grain of time and the count of doors at each kind's last

    def events(self, time: int, rows: Rows, unreliable: Collection[str]) -> list[str]:
        events, doors, seated = [], self.doors, bool(self.taken)
        for name, says in rows:
            if name in self.seats and says <= READING:
                self.taken = (*(seat for seat in self.taken if seat != name), *[name] * (says == ON))
            if says > ON or name in unreliable:
                continue
            if name in self.exits:
                events.append("door")
                self.doors += 1
            elif name in self.stirs and (says != OFF or name in self.seats):
                stir, key = self.stirs[name], (time // STIR_GRAIN, doors)
                if self.stirred.get(stir) != key:
                    self.stirred[stir] = key
                    events.append(stir)
            else:
                continue
            paired = self.paired_within is None or (
                name != self.last_sensor and time - self.last_time <= self.paired_within
            )
            if paired and time // LIFE_GRAIN != self.last_life:
                self.last_life = time // LIFE_GRAIN
                events.append("life")
            self.last_sensor, self.last_time = name, time
        if seated != bool(self.taken):
            events.append("unseated" if seated else "seated")
        return events
