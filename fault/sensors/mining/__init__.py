"""Mining each sensor's habits from a healthy recording.

Searches propose rules. The evidence compiler then counts them and finds their worst silences, so a rule is learned
under just the terms on which it is later checked.
"""

import numpy as np

from fault.sensors.conduct import Conduct, separate
from fault.sensors.evidence.recorded import Episode, Spans, rehearsal
from fault.sensors.evidence.scene import SLOT
from fault.sensors.evidence.tables import rate_weights
from fault.sensors.mining.company import company_rules
from fault.sensors.mining.daily import best_daily, daily_candidates
from fault.sensors.mining.follows import Candidates
from fault.sensors.model import Busy, Daily, Duration, Follows, Habits, Rate, Trust, weight
from fault.sensors.recording import OFF, ON, READING
from fault.sensors.setup import Setup
from fault.sensors.times import DAY, HOUR, NEVER, SECOND, firsts, latest, merged

LONGEST_VISIT = HOUR
USE_GAP = 2 * SLOT  # changes further apart than this are separate uses


def mine(episode: Episode) -> tuple[dict[str, Habits], dict[str, str]]:
    """The habits of the sensors that can be checked, and for each other sensor the reason why not."""
    recording, setup = episode.recording, episode.setup
    habits, unchecked, least_days = {}, {}, setup.setting("least_days")
    for name in sorted({*recording.names, *setup.sensors["sensor"]}):
        firings = recording.when(name, ON, READING)
        days = int(firsts(recording.clock.local(firings) // DAY).sum())
        if days < least_days or len(firings) < 2:
            unchecked[name] = f"it fired on {days} day{'s' * (days != 1)}, and learning takes {least_days:g}"
        else:
            habits[name] = _first_habits(firings, days, len(recording.when(name, OFF)))
    for name, rule in company_rules(episode, list(habits)).items():
        habits[name].company = rule

    candidates, exempt, uses = Candidates(episode, habits), {}, {}
    for name, own in habits.items():
        changes = recording.when(name, OFF, ON, READING)
        conduct = Conduct(*recording.spells(name)) if own.duration else Conduct(changes, changes)
        own.follows = candidates.best(name, conduct, changes[-1])
        own.daily = daily_candidates(recording.clock.local(conduct.began))
        if own.duration:
            spells = conduct.ended - conduct.began  # one of over a day may span a gap in the log
            own.duration = own.duration._replace(longest=spells[spells <= DAY].max(initial=0))
        exempt[name] = _doubtful_silences(episode, name, changes)
        uses[name] = int(np.count_nonzero(np.diff(changes) > USE_GAP))
    _count_rules(episode, habits, exempt)
    _calibrate(episode, habits, exempt, uses)
    return habits, unchecked


def _first_habits(firings: np.ndarray, days: int, spells: int) -> Habits:
    """The longest silence and spell are filled in later. A sensor that seldom goes off has no duration rule."""
    visit = min(int(np.median(np.diff(firings))) // SECOND * SECOND, LONGEST_VISIT)
    duration = Duration(spells, 0) if 2 * spells >= len(firings) else None
    return Habits(rate=Rate(len(separate(firings)), days, SLOT, SLOT), visit=visit, duration=duration)


def _doubtful_silences(episode: Episode, name: str, changes: np.ndarray) -> np.ndarray:
    """A silence that the log never ends, or that a replacement ends, may be a fault. Nothing is learned from it."""
    recording = episode.recording
    replaced = episode.setup.replacements(recording.clock).get(name, [])
    ends = np.array([*(time for time in replaced if recording.start <= time <= recording.end), NEVER])
    return merged(np.column_stack([latest(changes, ends), ends]) + SLOT)


def _count_rules(episode: Episode, habits: dict[str, Habits], exempt: Spans) -> None:
    """Keep the proposed rules that hold up, with their counts."""
    compiler, _ = rehearsal(episode, habits, exempt)
    counts = iter(compiler.suspects.rules[["met", "chances"]].tolist())
    for name, sensor in zip(compiler.names, compiler.scene.sensors, strict=True):
        if own := habits.get(name):
            own.follows = [Follows(rule.trigger, rule.window, *next(counts)) for rule in own.follows]
            own.follows = [rule for rule in own.follows if weight(rule.met, rule.chances) > 0]
            own.daily = best_daily([Daily(rule.start, rule.length, *next(counts)) for rule in own.daily])
            own.busy = Busy(int(sensor.runs), _rounded(sensor.longest_run)) if sensor.runs else None


def _calibrate(episode: Episode, habits: dict[str, Habits], exempt: Spans, uses: dict[str, int]) -> None:
    """Fill in the longest silences and spells, and how far to trust each sensor's rules."""
    compiler, all_silences = rehearsal(episode, habits, exempt)
    unclosed = compiler.suspects.sensors["longest_unclosed"].max(initial=0)  # if one OFF can be lost, so can any
    for name, own in habits.items():
        silences = all_silences.take(np.flatnonzero(all_silences["sensor"] == compiler.names.index(name)))
        if own.duration:
            longest = max(own.duration.longest, silences["held"].max(), unclosed)
            own.duration = own.duration._replace(longest=_rounded(longest))
        assert own.rate
        active, clock = (max(_rounded(time.max()), HOUR) for time in (silences["slots"] * SLOT, silences["waited"]))
        own.rate = own.rate._replace(active=active, clock=clock)
        own.trust = _trust(own.rate, silences, uses[name], episode.setup)


def _trust(rate: Rate, silences: np.ndarray, uses: int, setup: Setup) -> Trust:
    """Scale the weights so that no healthy silence comes near an alarm."""
    setting, (per_slot, per_wait) = setup.setting, rate_weights(rate, setup)
    rules = min(1, setting("worst_healthy", "neighbours") / max(silences["broken"].max(), 1e-9))
    worst = (rules * silences["broken"] + per_slot * silences["slots"] + per_wait * silences["waited"]).max()
    both = min(1, setting("worst_healthy", "all") / max(worst, 1e-9))
    uses_expected = uses * rate.clock / max(silences["waited"].sum(), HOUR)  # in the longest silence
    full = setting("rate_weight", "active") + setting("rate_weight", "clock")
    return Trust(round(rules * both, 2), round(min(both, setting("use_weight") * uses_expected / (full or 1)), 2))


def _rounded(micros: float) -> int:
    return int(np.ceil(micros / SLOT)) * SLOT
