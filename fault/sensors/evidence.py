"""The evidence compiler: from a sensor's rules and a recording to the checks that sensor_health.pl reads."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ec.runtime.jit import launch
from fault.sensors.model import Daily, Follows, Habits, weight
from fault.sensors.recording import DAY, HOUR, NEVER, ON, as_spans, firsts, latest, overlapping, within
from fault.sensors.scene import BREAK, LOOK, NEARBY, SLOT, Conduct, Scene, run_starts
from fault.sensors.setup import Setup

WHAT = (
    "fired",
    "missed",
    "idle",
    "met",
    "held",
    "usual",
    "stray",
    "alone",
    "restless",
    "rests",
    "unavailable",
    "replaced",
)
FIRED, MISSED, IDLE, MET, HELD, USUAL, STRAY, ALONE, RESTLESS, RESTS, UNAVAILABLE, REPLACED = range(len(WHAT))
NO_RULE = -1
GRAIN = 0.25  # weight that builds up with time is passed on in lumps of this size
HEAVIEST = 20  # of one check, so that no probability rounds to 1


class Checks(NamedTuple):
    time: np.ndarray
    what: np.ndarray
    p: np.ndarray
    rule: np.ndarray  # an index into Habits.rules

    @classmethod
    def of(cls, time: np.ndarray, what: object, p: object = 0.0, rule: object = NO_RULE) -> "Checks":
        return cls(
            time, np.full(len(time), what, np.int8), np.full(len(time), p, float), np.full(len(time), rule, np.int16)
        )

    @classmethod
    def joined(cls, parts: list["Checks"]) -> "Checks":
        whole = cls(*map(np.concatenate, zip(*parts, strict=True)))
        return whole.take(np.argsort(whole.time, kind="stable"))

    def take(self, rows: np.ndarray | slice) -> "Checks":
        return Checks(*(column[rows] for column in self))


class Watch:
    """One sensor in a scene."""

    def __init__(self, scene: Scene, name: str, habits: Habits, setup: Setup, blind: object = ()) -> None:
        self.scene, self.name, self.habits, self.setup = scene, name, habits, setup
        recording = scene.recording
        self.conduct = Conduct(recording, name, habits.duration is not None)
        self.lost = recording.lost(name)
        self.blind = np.concatenate([scene.blind, self.lost, as_spans(blind)])
        self.unmended = [as_spans([])]  # while a firm rule stood broken; `broken_rules` fills it in
        self.replaced = setup.replacements(name, recording)
        back = self.lost[self.lost[:, 1] < NEVER, 1]
        self.signs = np.sort(np.concatenate([self.conduct.changes, back]), kind="stable")
        self.resets = np.sort(np.concatenate([self.signs, self.replaced]), kind="stable")  # each starts a new silence

    def broken_rules(self, leave_out: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The time, weight and rule of each miss that adds something, and the times at which a close rule was met.

        In training, `leave_out=1` weighs a miss as if it had not been counted in the rule.
        """
        setting, witnesses = self.setup.setting, self.habits.witnesses
        misses, kept = [np.empty((4, 0), np.int64)], [np.empty(0, np.int64)]
        weights = []
        expecting: list[Follows | Daily] = [*self.habits.follows, *self.habits.daily]
        for number, rule in enumerate(expecting):
            weights.append(weight(rule.met, max(rule.chances - leave_out, rule.met)))
            if isinstance(rule, Follows):
                began, ended = self.scene.trigger(rule.trigger, self.name)
                opens, closes = began - rule.window, ended + max(rule.window, NEARBY)
                witness = witnesses.index(rule.trigger[-1])
            else:
                opens, closes = self.scene.days(self.name, rule.start, rule.length)
                weights[-1] *= setting("daily_weight")
                witness = NO_RULE
            already_on = closes[self.conduct.is_on(opens) & (closes <= self.scene.recording.end)]
            opens, closes, met = self.scene.chances(self.conduct, opens, closes, self.blind)
            misses.append(np.empty((4, len(met) - np.count_nonzero(met)), np.int64))
            misses[-1][0], misses[-1][1], misses[-1][2], misses[-1][3] = opens[~met], closes[~met], number, witness
            if self.is_close(number):
                kept += [closes[met], already_on[~within(already_on, self.blind)]]
                if rule.met >= setting("close_rule", "firm") * (rule.chances + 2):
                    self.unmended.append(_broken_twice(closes, met))
        missed = np.concatenate(misses, axis=1)
        opens, closes, rules, witness_of = missed[:, np.argsort(missed[1], kind="stable")].copy()
        added = np.array(weights, float)[rules]
        silence = np.searchsorted(self.resets, closes, "right")
        gap = max(self.setup.time("visit_gap"), self.habits.visit)
        visit = gap, float(setting("repeat_discount")), np.zeros(len(witnesses) + 1)
        launch(_by_visit, len(added), opens, closes, witness_of, silence, *visit, added)
        return closes[added > 0], added[added > 0], rules[added > 0], np.sort(np.concatenate(kept))

    def is_close(self, number: int) -> bool:
        if number >= len(self.habits.follows):
            return False
        rule, setup = self.habits.follows[number], self.setup
        sure = rule.met >= setup.setting("close_rule", "confidence") * rule.chances
        return sure and rule.window <= setup.time("close_rule", "window")

    @cached_property
    def waiting(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each slot in which others were active, the clock time that it adds to the wait, and whether it was on."""
        time = self.scene.activity(self.name)
        since = np.maximum(np.append(-NEVER, time)[:-1], latest(self.resets, time, self.scene.recording.start))
        waited = np.where(time - since > self.setup.time("longest_pause"), 0, time - since)
        seen = ~within(time, self.blind)
        time = time[seen]
        on = self.conduct.is_on(time) & (latest(self.replaced, time) < latest(self.conduct.began, time))
        return time, waited[seen], on

    def rate_weights(self, waited: np.ndarray) -> np.ndarray:
        rate, setting = self.habits.rate, self.setup.setting
        assert rate
        return (
            setting("rate_weight", "active") * SLOT / rate.active
            + setting("rate_weight", "clock") * waited / rate.clock
        )

    def checks(self) -> Checks:
        """All the evidence on this sensor, in time order."""
        habits, rules = self.habits, self.habits.rules
        time, added, rule, kept = self.broken_rules()
        close = np.array([self.is_close(number) for number in range(len(rules))], bool)[rule]
        against = [Checks.of(time, np.where(close, MISSED, IDLE), _chance(added * habits.trust.rules), rule)]
        time, waited, on = self.waiting
        if habits.rate:
            weights = self.rate_weights(waited[~on]) * habits.trust.rate
            against.append(self._in_lumps(time[~on], weights, IDLE, rules.index(habits.rate)))
        if habits.duration:
            allowed = max(habits.duration.longest, self.setup.may_stay_on(self.name))
            weights = self.setup.setting("duration_weight") * waited[on] / allowed
            against.append(self._in_lumps(time[on], weights, HELD, rules.index(habits.duration)))
        due = self.lost[:, 0] + self.setup.time("unavailable_after")
        due = due[(due < self.lost[:, 1]) & (due <= self.scene.recording.end)]
        against.append(Checks.of(due[~within(due, self.scene.blind)], UNAVAILABLE))

        # Of all firings, only those just before and just after some evidence against the sensor change anything.
        following = np.searchsorted(self.signs, np.concatenate([part.time for part in against]), "right")
        needed = np.zeros(len(self.signs) + 2, bool)
        needed[following] = needed[following + 1] = True
        parts = [Checks.of(self.signs[needed[1:-1]], FIRED), *against, Checks.of(kept[firsts(kept // SLOT)], MET)]
        if habits.company:
            parts.append(self._company(rules.index(habits.company)))
        if habits.busy:
            parts += self._busy(len(rules) - 1)
        whole = Checks.joined([*parts, Checks.of(self.replaced, REPLACED)])
        clearing = (whole.what == MET) | (whole.what == USUAL)
        return whole.take(~(clearing & within(whole.time, np.concatenate(self.unmended))))

    def _in_lumps(self, time: np.ndarray, weights: np.ndarray, what: int, rule: int) -> Checks:
        silence = np.searchsorted(self.resets, time, "right")
        total, first = np.cumsum(weights), firsts(silence)
        total -= (total - weights)[first][np.cumsum(first) - 1]
        lump = np.floor(total / GRAIN + 1e-6) > np.floor((total - weights) / GRAIN + 1e-6)
        time, total = time[lump], total[lump]
        return Checks.of(time, what, _chance(np.where(firsts(silence[lump]), total, np.diff(total, prepend=0))), rule)

    def _company(self, number: int) -> Checks:
        rule = self.habits.company
        assert rule
        firings, begins, stray = self.scene.company(self.name, rule)
        judged = (begins & firsts(firings // LOOK)) | (stray & firsts(firings // HOUR))
        judged &= begins | within(firings, self.scene.empty)
        judged &= ~within(firings, self.scene.blind)
        firings, what = firings[judged], np.where(stray[judged], STRAY, USUAL)
        what[what == STRAY] += self.scene.alone(self.name, firings[what == STRAY])
        time = firings + NEARBY
        if rule.mainstay:
            heard = np.append(self.scene.changes(rule.mainstay), NEVER)
            time = np.where(what == USUAL, time, heard[np.searchsorted(heard, time)])
        allowed = min(self.setup.setting("least_strays") + self.setup.setting("stray_margin") * rule.strays, 1)
        muted = self.scene.muted.get(rule.mainstay or "", as_spans([]))
        known = (time <= self.scene.recording.end) & ~(overlapping(firings, time, muted) & (what != USUAL))
        return Checks.of(time[known], what[known], allowed, number)

    def _busy(self, number: int) -> list[Checks]:
        """A check each hour of a run that has outlasted those in training, and one when it ends."""
        assert self.habits.busy
        allowed = max(self.habits.busy.longest, self.setup.time("may_keep_firing"))
        firings = self.scene.recording.when(self.name, ON)
        began = run_starts(firings)
        over = firings - began > allowed
        firings, began = firings[over], began[over]
        rests = firings[np.roll(firsts(began), -1)] + BREAK
        hourly = _chance(np.array(self.setup.setting("busy_weight") * HOUR / allowed))
        restless = Checks.of(firings[firsts(firings // HOUR)], RESTLESS, hourly, number)
        return [restless, Checks.of(rests[rests <= self.scene.recording.end], RESTS)]


def _broken_twice(closes: np.ndarray, met: np.ndarray) -> np.ndarray:
    """The spans from a rule's second miss running, in a later visit, until it is next met or left alone for days."""
    run = np.cumsum(firsts(met)) - 1
    again = ~met & (closes - closes[firsts(met)][run] > SLOT)
    return np.column_stack([closes, np.minimum(np.append(closes[1:], NEVER)[: len(closes)], closes + 2 * DAY)])[again]


def hours_between(checks: Checks, start: int) -> np.ndarray:
    """The time in which a fault could have begun before each check. It is never quite none."""
    return np.maximum(np.diff(checks.time, prepend=start), NEARBY) / HOUR


def _chance(weights: np.ndarray) -> np.ndarray:
    return -np.expm1(-np.clip(weights, 0, HEAVIEST))


def _by_visit(
    opens: np.ndarray,
    closes: np.ndarray,
    witness: np.ndarray,
    silence: np.ndarray,
    gap: int,
    discount: float,
    repeats: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Discount each miss by its witness's earlier ones, and leave only what it adds to the strongest of its visit."""
    visit_ends, counted = -NEVER, 0.0
    for miss in range(len(weights)):
        if miss and silence[miss] != silence[miss - 1]:
            for other in range(len(repeats)):
                repeats[other] = 0
        full = weights[miss] / (1 + discount * repeats[witness[miss]])
        if witness[miss] == NO_RULE:  # a time of day is no visit
            weights[miss] = full
            repeats[NO_RULE] += 1
            continue
        if opens[miss] > visit_ends:
            counted = 0.0
        weights[miss] = max(full - counted, 0.0)
        if full > counted:
            repeats[witness[miss]] += 1
            visit_ends, counted = max(visit_ends, closes[miss] + gap), full
