"""Mining each sensor's habits from a healthy recording, and how far to trust them."""

from itertools import permutations

import numpy as np

from fault.sensors.evidence import Watch
from fault.sensors.model import Busy, Company, Daily, Duration, Follows, Habits, Rate, Trigger, Trust, weight
from fault.sensors.recording import DAY, HOUR, NEVER, OFF, ON, READING, SECOND, Recording, firsts, latest
from fault.sensors.scene import LOOK, RELIABLE, SLOT, Scene, run_starts, separate
from fault.sensors.setup import Setup

WINDOWS = np.array([30, 90, 300, 900]) * SECOND
LONGEST_VISIT = HOUR
LEAST_MET = 5
LEAST_CONFIDENCE = 0.5
MOST_FOLLOWS, CANDIDATES = 10, 60
LEAST_GAIN = 0.02  # a further rule must add this share to the evidence that a dead sensor would draw
CHOICE_FIRINGS = 25_000  # rules are chosen on the latest firings, then counted on all
DAILY_HOURS, DAILY_CONFIDENCE, MOST_DAILY = (2, 3, 4, 6), 0.9, 4
COMPANY_WINDOWS = (5 * SECOND, 15 * SECOND, 30 * SECOND, 90 * SECOND, 300 * SECOND)
LEAST_JUDGED, RUN = 8, 20
MOST_COMPANIONS, MUTUAL, MUTUAL_FIRINGS = 8, 0.8, 1000
GOOD_ENOUGH, USELESS = 0.12, 0.6  # shares of strays


def mine(
    recording: Recording, setup: Setup, blind: np.ndarray, empty: np.ndarray
) -> tuple[dict[str, Habits], dict[str, str]]:
    """The habits of the sensors that can be checked, and for each other sensor the reason why not."""
    habits: dict[str, Habits] = {}
    unchecked = {}
    least_days = setup.setting("least_days")
    for name in sorted({*recording.names, *setup.sensors["sensor"]}):
        firings = recording.when(name, ON, READING)
        days = int(firsts(recording.clock.local(firings) // DAY).sum())
        if days < least_days or len(firings) < 2:
            unchecked[name] = f"it fired on {days} day{'s' * (days != 1)}, and learning takes {least_days:g}"
            continue
        spells = len(recording.when(name, OFF))
        rate = Rate(len(separate(firings)), days, SLOT, SLOT)
        visit = min(int(np.median(np.diff(firings))) // SECOND * SECOND, LONGEST_VISIT)
        habits[name] = Habits(
            rate=rate, visit=visit, duration=Duration(spells, 0) if 2 * spells >= len(firings) else None
        )

    scene = Scene(recording, {}, {}, blind, empty)
    for name, own in habits.items():
        own.company = _company(scene, name)
    scene = Scene(recording, habits, {}, blind, empty)
    candidates, unclosed = _Candidates(scene), 0
    for name, own in habits.items():
        # A silence that the log never ends, or that a replacement ends, may be a fault. Nothing is learned from it.
        changes = recording.when(name, OFF, ON, READING)
        ends = np.append(setup.replacements(name, recording), NEVER)
        watch = Watch(scene, name, own, setup, np.column_stack([latest(changes, ends) + SLOT, ends + SLOT]))
        own.follows = candidates.best(watch)
        own.daily = _daily(watch)
        if len(firings := recording.when(name, ON)):
            began = run_starts(firings)
            own.busy = Busy(int(firsts(began).sum()), _rounded((firings - began).max()))
        _calibrate(watch)
        unclosed = max(unclosed, _longest_unclosed(watch))
    # A log that loses one sensor's OFF can lose any other's.
    for own in habits.values():
        if own.duration:
            own.duration = own.duration._replace(longest=max(own.duration.longest, unclosed))
    return habits, unchecked


def _company(scene: Scene, name: str) -> Company | None:
    """The company rule with the shortest window that the sensor nearly always keeps, or else the best kept."""
    firings, begins = scene.stays(name)
    firings = firings[begins & firsts(firings // LOOK)]
    others = [other for other in scene.recording.names if other != name]
    if len(firings) < LEAST_JUDGED or not others:
        return None
    distances = scene.distances(firings, others)
    theirs = [scene.distances(scene.trigger(("on", other))[1][-MUTUAL_FIRINGS:], [name])[0] for other in others]
    rules = []
    for window in COMPANY_WINDOWS:
        # A rarely used neighbour is company too, if this sensor is usually beside it.
        mutual = [number for number, gaps in enumerate(theirs) if len(gaps) and np.mean(gaps <= window) >= MUTUAL]
        if rule := _companions(distances <= window, others, mutual, window):
            rules.append(rule)
            if rule.strays <= GOOD_ENOUGH:
                break
    return min((rule for rule in rules if rule.strays < USELESS), key=lambda rule: rule.strays, default=None)


def _companions(beside: np.ndarray, others: list[str], mutual: list[int], window: int) -> Company | None:
    """Enough companions to cover each firing twice, so that losing one does not make the sensor look lost."""
    chosen: list[int] = []
    cover = np.zeros(beside.shape[1], int)
    while len(chosen) < MOST_COMPANIONS:
        gain = 2 * np.count_nonzero(beside & (cover == 0), axis=1) + np.count_nonzero(beside & (cover == 1), axis=1)
        gain[chosen] = 0
        if gain.max() < max(4, 0.01 * len(cover)):
            break
        chosen.append(int(gain.argmax()))
        cover += beside[chosen[-1]]
    if not chosen:
        return None
    chosen += [number for number in mutual if number not in chosen]
    cover = beside[chosen].sum(axis=0)
    # Strays come in runs, and a companion may fail unnoticed: allow for the worst of both.
    in_runs = (np.convolve(cover == 0, np.ones(RUN), "valid").max() - 1) / RUN
    bereft = sorted((float(np.mean(cover == beside[other])), others[other]) for other in chosen)
    mainstay = bereft.pop()[1] if bereft[-1][0] >= RELIABLE else None
    worst = round(float(max(in_runs, bereft[-1][0] if bereft else 0, 0)), 3)
    return Company(
        tuple(others[other] for other in chosen), window, int((cover > 0).sum()), len(cover), worst, mainstay
    )


class _Candidates:
    """Every trigger that is common enough, with its latest occurrences side by side."""

    def __init__(self, scene: Scene) -> None:
        names = sorted(scene.recording.names)
        firings = np.sort(np.concatenate([np.empty(0, np.int64), *(scene.trigger(("on", name))[1] for name in names)]))
        since = firings[-CHOICE_FIRINGS] if len(firings) > CHOICE_FIRINGS else -NEVER
        common = [name for name in names if len(scene.trigger(("on", name))[1]) >= LEAST_MET]
        triggers: list[Trigger] = [(edge, name) for name in common for edge in ("on", "off")]
        triggers += [("then", *pair) for pair in permutations(common, 2)]
        found = {trigger: np.array(scene.trigger(trigger)) for trigger in triggers}
        found = {trigger: times[:, times[1] >= since] for trigger, times in found.items()}
        self.times = {trigger: times for trigger, times in found.items() if times.shape[1] >= LEAST_MET}
        self.triggers = list(self.times)
        began, ended = np.concatenate([np.empty((2, 0), np.int64), *self.times.values()], axis=1)
        owner = np.repeat(np.arange(len(self.times)), [times.shape[1] for times in self.times.values()])
        # Windows that overlap are one visit, so a wide window gives fewer.
        self.visits = np.array([np.bincount(owner, firsts(ended // (2 * window + SLOT // 10))) for window in WINDOWS])
        order = np.argsort(began, kind="stable")
        self.began, self.ended, self.owner = began[order], ended[order], owner[order]
        self.slots = np.unique(ended // (SLOT // 2))

    def best(self, watch: Watch) -> list[Follows]:
        """The few rules that together would draw the most evidence if the sensor were dead."""
        if not self.triggers:
            return []
        last = np.searchsorted(self.began, watch.conduct.changes[-1], "right")
        began, ended, owner = self.began[:last], self.ended[:last], self.owner[:last]
        weights = np.zeros(self.visits.shape)
        for row, window in enumerate(WINDOWS):
            fair, kept = watch.conduct.judge(began - window, ended + window)
            counts = np.bincount(owner * 3 + fair + (fair & kept), minlength=3 * len(self.triggers))
            missed, met = counts[1::3], counts[2::3]
            sure = (met >= LEAST_MET) & (met >= LEAST_CONFIDENCE * (met + missed))
            weights[row] = np.log((met + missed + 1) / (missed + 1)) * sure
        weights[:, [watch.name in trigger[1:] for trigger in self.triggers]] = 0
        worth = weights * self.visits
        windows, top = worth.argmax(axis=0), np.argsort(-worth.max(axis=0), kind="stable")[:CANDIDATES]
        drawn = np.zeros((len(top), len(self.slots)), np.float32)
        for row, number in enumerate(top):
            slots = np.unique(np.searchsorted(self.slots, self.times[self.triggers[number]][1] // (SLOT // 2)))
            drawn[row, slots] = min(weights[windows[number], number], worth[windows[number], number] / len(slots))
        rules: list[Follows] = []
        so_far = np.zeros(len(self.slots), np.float32)
        while len(rules) < MOST_FOLLOWS:
            gain = np.maximum(drawn, so_far).sum(axis=1) - so_far.sum()
            if gain.max() <= LEAST_GAIN * so_far.sum():
                break
            so_far = np.maximum(so_far, drawn[gain.argmax()])
            trigger, window = self.triggers[top[gain.argmax()]], int(WINDOWS[windows[top[gain.argmax()]]])
            began, ended = watch.scene.trigger(trigger, watch.name)
            met = watch.scene.chances(watch.conduct, began - window, ended + window, watch.blind).met
            rules.append(Follows(trigger, window, int(met.sum()), len(met)))
        return [rule for rule in rules if weight(rule.met, rule.chances) > 0]


def _daily(watch: Watch) -> list[Daily]:
    """The shortest stretches of the day, not overlapping, in which the sensor nearly always fires."""
    hours = watch.scene.recording.clock.local(watch.conduct.began) // HOUR
    hours -= hours[0] // 24 * 24
    fired = np.bincount(hours, minlength=(hours[-1] // 24 + 2) * 24).cumsum()
    rules: list[Daily] = []
    free = np.ones(24, bool)
    for length in DAILY_HOURS:
        any_in = np.append(fired[length - 1 :], np.repeat(fired[-1], length - 1)) > np.append(0, fired[:-1])
        days = any_in.reshape(-1, 24).sum(axis=0)
        for start in np.argsort(-days, kind="stable").tolist():
            taken = np.arange(start, start + length) % 24
            if len(rules) == MOST_DAILY or days[start] < max(LEAST_MET, 0.8 * (hours[-1] // 24)):
                break
            if free[taken].all():
                windows = watch.scene.days(watch.name, start * HOUR, length * HOUR)
                met = watch.scene.chances(watch.conduct, *windows, watch.blind).met
                if met.sum() >= max(LEAST_MET, DAILY_CONFIDENCE * len(met)):
                    rules.append(Daily(start * HOUR, length * HOUR, int(met.sum()), len(met)))
                    free[taken] = False
    return sorted(rules)


def _calibrate(watch: Watch) -> None:
    """Fill in the longest silence and spell, and scale the weights so that no healthy silence comes near an alarm."""
    habits, setting = watch.habits, watch.setup.setting

    def totals(time: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        return np.bincount(np.searchsorted(watch.resets, time, "right"), amounts, len(watch.resets) + 1)

    time, waited, on = watch.waiting
    if habits.duration:
        spells = watch.conduct.ended - watch.conduct.began  # one of over a day may span a gap in the log
        longest = max(totals(time[on], waited[on]).max(), spells[spells <= DAY].max(initial=0))
        habits.duration = habits.duration._replace(longest=_rounded(longest))
    time, waited = time[~on], waited[~on]
    clock = totals(time, waited)
    assert habits.rate
    active = totals(time, np.full(len(time), SLOT)).max()
    habits.rate = habits.rate._replace(active=max(_rounded(active), HOUR), clock=max(_rounded(clock.max()), HOUR))

    broken = totals(*watch.broken_rules(leave_out=1)[:2])
    rules = min(1, setting("worst_healthy", "neighbours") / max(broken.max(), 1e-9))
    worst = (rules * broken + totals(time, watch.rate_weights(waited))).max()
    both = min(1, setting("worst_healthy", "all") / max(worst, 1e-9))
    uses = np.count_nonzero(np.diff(watch.conduct.changes) > 2 * SLOT) * habits.rate.clock / max(clock.sum(), HOUR)
    full = setting("rate_weight", "active") + setting("rate_weight", "clock")
    habits.trust = Trust(round(rules * both, 2), round(min(both, setting("use_weight") * uses / (full or 1)), 2))


def _longest_unclosed(watch: Watch) -> int:
    """The longest spell that ended in another ON."""
    began, ended = watch.conduct.began, watch.conduct.ended
    unclosed = np.append(ended[:-1] == began[1:], False)[: len(began)] & (ended > began)
    time, waited, on = watch.waiting
    spells = np.bincount(np.searchsorted(began, time[on], "right") - 1, waited[on], len(began))
    return _rounded(spells[unclosed].max(initial=0))


def _rounded(micros: float) -> int:
    return int(np.ceil(micros / SLOT)) * SLOT
