"""When nearly all sensors go on at once, the first of them has already been believed, and is taken back."""

from bisect import bisect_left, bisect_right
from math import ceil
from typing import Any

import numpy as np

from adl.live.stages import Stages
from ec.live.sensors import Switchboard
from ec.live.window import Window
from fault.sensors.recording import BURST_SENSORS, BURST_SHARE, BURST_TIME, ON, in_bursts


class BurstWindow(Window):
    model: Stages

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.hindsight = BURST_TIME // self.model.scale
        self._many = max(BURST_SENSORS, ceil(BURST_SHARE * len(self.model.suspects)))

    def _earliest_change(self) -> int:
        earliest, times, stamps = super()._earliest_change(), self.times, self.stamps
        for time in self._added:
            first, last = bisect_left(times, time - self.hindsight), bisect_right(times, time + self.hindsight)
            if sum(map(len, stamps[first:last])) >= self._many:
                found = self._bursts(first, last) - self.model.bursts
                self.model.bursts = {row for row in self.model.bursts if row[0] >= times[0]} | found
                earliest = min([earliest, *(when for when, _ in found)])
        return earliest

    def _bursts(self, first: int, last: int) -> set[tuple[int, str]]:
        model, stamps = self.model, self.stamps[first:last]
        if len({row[0] for stamp in stamps for row in stamp}) < self._many:
            return set()
        board = Switchboard(model.board.wiring)
        rows = [
            (time, name)
            for time, stamp in zip(self.times[first:last], stamps, strict=True)
            for sensor, value, _ in board.wired(stamp)
            if value == "ON" and (name := model.name(sensor))
        ]
        times, names = np.array([row[0] * model.scale for row in rows]), np.array([row[1] for row in rows])
        found = in_bursts(times, names, np.full(len(rows), ON), len(model.suspects))
        return {row for row, is_in in zip(rows, found, strict=True) if is_in}
