"""The checks on one sensor, as they fall due. `fault.sensors.evidence` makes the same for a recording."""

from bisect import bisect_left, bisect_right
from math import expm1, floor
from operator import itemgetter

from adl.live.memory import Remembering
from fault.sensors.evidence import GRAIN, HEAVIEST, HELD, IDLE, MET, MISSED, NO_RULE, RESTLESS, RESTS, USUAL
from fault.sensors.model import Habits, weight
from fault.sensors.recording import DAY, HOUR, NEVER
from fault.sensors.scene import BREAK, NEARBY, PASSAGE, SLOT, SOLO
from fault.sensors.setup import Setup

# The order of checks that share a time. Up to LOST they count against the sensor.
SIGN, BROKEN, WAITED, LOST, KEPT, COMPANY, BUSY, NEW = range(8)
Check = tuple[int, int, float]  # order, what, probability
_SPELLS_KEPT = 64  # at least


class Suspect(Remembering):
    """`checks` collects those of the present time; with the first, the suspect puts itself on the list `due`."""

    VALUES = (
        *("reset", "replaced", "blind_until", "active", "idle", "held", "visit", "repeats", "met_slot", "days"),
        *("broken", "run", "endless", "restless_hour"),
    )
    LISTS = ("began", "ended")

    def __init__(self, name: str, habits: Habits, setup: Setup, due: "list[Suspect]") -> None:
        self.name, self.habits, self.due, setting = name, habits, due, setup.setting
        self.weights = [weight(rule.met, max(rule.chances, rule.met)) for rule in habits.follows]
        self.weights += [weight(r.met, max(r.chances, r.met)) * setting("daily_weight") for r in habits.daily]
        self.witnesses = [habits.witnesses.index(rule.trigger[-1]) for rule in habits.follows] + [NO_RULE] * len(
            habits.daily
        )
        sure, brief = setting("close_rule", "confidence"), setup.time("close_rule", "window")
        self.close = {
            n for n, rule in enumerate(habits.follows) if rule.met >= sure * rule.chances and rule.window <= brief
        }
        firm = setting("close_rule", "firm")
        self.firm = {n for n in self.close if habits.follows[n].met >= firm * (habits.follows[n].chances + 2)}
        self.visit_gap, self.discount = max(setup.time("visit_gap"), habits.visit), setting("repeat_discount")
        self.longest_pause = setup.time("longest_pause")
        self.per_slot = self.per_wait = self.per_hold = 0.0
        if rate := habits.rate:
            self.per_slot = setting("rate_weight", "active") * SLOT / rate.active * habits.trust.rate
            self.per_wait = setting("rate_weight", "clock") / rate.clock * habits.trust.rate
        if habits.duration:
            self.per_hold = setting("duration_weight") / max(habits.duration.longest, setup.may_stay_on(name))
        self.strays = (
            min(setting("least_strays") + setting("stray_margin") * habits.company.strays, 1) if habits.company else 0.0
        )
        self.longest_run = max(habits.busy.longest, setup.time("may_keep_firing")) if habits.busy else NEVER
        self.hourly = _chance(setting("busy_weight") * HOUR / self.longest_run)
        spans = [2 * rule.window + PASSAGE + NEARBY for rule in habits.follows] + [
            r.length + HOUR for r in habits.daily
        ]
        self.reach = max(spans, default=0)
        self.checks: list[Check] = []

        self.began: list[int] = [-NEVER]  # the recent spells of being on; with no duration rule, pulses
        self.ended: list[int] = [-NEVER]
        self.reset = self.replaced = self.active = self.blind_until = self.met_slot = -NEVER
        self.idle = self.held = (0.0, 0.0)  # the weight of this silence, and how much of it has been passed on
        self.visit = (-NEVER, 0.0)  # when it ends, and the weight counted for it
        self.repeats: tuple[int, ...] = ()  # the witness of each miss that has counted in this silence
        self.days = ((0, 0),) * len(habits.daily)  # for each rule, a day and the slots of activity seen in its stretch
        self.broken: tuple[tuple[int, int, int], ...] = ()  # firm rules: number, first miss, and until when it counts
        self.run = (-NEVER, -NEVER)  # the first and last firing with no break
        self.endless, self.restless_hour = False, -NEVER

    def check(self, order: int, what: int, chance: float = 0.0) -> None:
        if not self.checks:
            self.due.append(self)
        self.checks.append((order, what, chance))

    def take_checks(self, time: int) -> list[Check]:
        """While a firm rule stands broken, other good conduct clears nothing."""
        checks, self.checks = sorted(self.checks, key=itemgetter(0)), []
        if self.broken and any(until > time for *_, until in self.broken):
            return [check for check in checks if check[1] not in (MET, USUAL)]
        return checks

    def keeps_firing(self, time: int) -> bool:
        """Note that it went on. Says whether its run has outlasted those in training."""
        if not self.habits.busy:
            return False
        first = time if time - self.run[1] > BREAK else self.run[0]
        self.run, self.endless = (first, time), time - first > self.habits.busy.longest + SOLO
        if time - first > self.longest_run and time // HOUR != self.restless_hour:
            self.restless_hour = time // HOUR
            self.check(BUSY, RESTLESS, self.hourly)
        return time - first > self.longest_run

    def rests(self, since: int) -> None:
        if self.run[1] == since:
            self.check(BUSY, RESTS)

    def changes(self, time: int, on: bool) -> None:
        began, ended = self.began, self.ended
        if ended[-1] == NEVER:
            ended[-1] = time
        if on or not self.per_hold:
            began.append(time)
            ended.append(NEVER if self.per_hold else time)
            if not len(began) % _SPELLS_KEPT:
                stale = max(bisect_left(began, time - self.reach) - 1, 0)
                del began[:stale], ended[:stale]

    def starts_afresh(self, time: int) -> None:
        """A new silence begins."""
        self.reset, self.repeats = time, ()
        self.idle = self.held = (0.0, 0.0)

    def judge(self, number: int, opens: int, closes: int, dark_until: int) -> None:
        """The window of a follows or daily rule has closed."""
        began, ended, blind_until = self.began, self.ended, max(self.blind_until, dark_until)
        following = bisect_left(began, opens)
        fair, met = ended[following - 1] < opens and blind_until <= opens, following < len(began)
        if number in self.close:
            already_on = ended[bisect_right(began, opens) - 1] > opens and blind_until <= closes
            if (already_on or (fair and met)) and closes // SLOT != self.met_slot:
                self.met_slot = closes // SLOT
                self.check(KEPT, MET)
        if fair and number in self.firm and (self.broken or not met):
            first = next((since for rule, since, _ in self.broken if rule == number), closes)
            again = (number, first, closes + 2 * DAY if closes - first > SLOT else -NEVER)
            self.broken = (*(each for each in self.broken if each[0] != number), *[again] * (not met))
        if fair and not met:
            self._misses(number, opens, closes)

    def _misses(self, number: int, opens: int, closes: int) -> None:
        witness = self.witnesses[number]
        added = full = self.weights[number] / (1 + self.discount * self.repeats.count(witness))
        if witness != NO_RULE:
            ends, counted = self.visit
            counted = 0.0 if opens > ends else counted
            added = full - counted
            self.visit = (max(ends, closes + self.visit_gap), full) if added > 0 else (ends, counted)
        if added > 0:
            self.repeats += (witness,)
            self.check(BROKEN, MISSED if number in self.close else IDLE, _chance(added * self.habits.trust.rules))

    def waits(self, time: int, blind: bool) -> None:
        """Others have been active in one more slot."""
        waited, self.active = time - max(self.active, self.reset), time
        if blind or self.blind_until > time:
            return
        waited = 0 if waited > self.longest_pause else waited
        if self.ended[-1] == NEVER and self.replaced < self.began[-1]:
            self.held = self._lump(HELD, self.per_hold * waited, *self.held)
        elif self.habits.rate:
            self.idle = self._lump(IDLE, self.per_slot + self.per_wait * waited, *self.idle)

    def _lump(self, what: int, more: float, total: float, passed: float) -> tuple[float, float]:
        if floor((total + more) / GRAIN + 1e-6) > floor(total / GRAIN + 1e-6):
            self.check(WAITED, what, _chance(total + more - passed))
            passed = total + more
        return total + more, passed

    def busy_stretches(self, local: int) -> list[tuple[int, int]]:
        """Count a slot of activity. Gives the rules whose stretch has now seen enough, each with its local start."""
        found = []
        for position, rule in enumerate(self.habits.daily):
            day, within = divmod(local - rule.start, DAY)
            if within < rule.length:
                slots = self.days[position][1] + 1 if self.days[position][0] == day else 1
                self.days = (*self.days[:position], (day, slots), *self.days[position + 1 :])
                if slots == max(rule.length // HOUR, 1):
                    found.append((position, day * DAY + rule.start))
        return found


def _chance(weight: float) -> float:
    return -expm1(-min(weight, HEAVIEST))
