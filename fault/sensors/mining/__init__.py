"""Mining each sensor's habits from a healthy recording.

Searches propose rules. The evidence compiler then counts them and finds their worst silences, so a rule is learned
under just the terms on which it is later checked.
"""

import numpy as np

from fault.sensors.conduct import Conduct, separate
from fault.sensors.evidence.recorded import Episode
from fault.sensors.evidence.scene.state import SLOT
from fault.sensors.evidence.tables import rate_weights
from fault.sensors.evidence.training import Rehearsal, Silences
from fault.sensors.mining.company import company_rules
from fault.sensors.mining.daily import best_daily, daily_candidates
from fault.sensors.mining.follows import follows_candidates
from fault.sensors.model import Busy, Daily, Duration, Follows, Habits, Rate, Trust, weight
from fault.sensors.recording import OFF, ON, READING, Recording
from fault.sensors.setup import Setup
from fault.sensors.times import DAY, HOUR, NEVER, SECOND, firsts, latest, merged

LONGEST_VISIT = HOUR
USE_GAP = 2 * SLOT  # changes further apart than this are separate uses


def mine(episode: Episode) -> tuple[dict[str, Habits], dict[str, str]]:
    """The habits of the sensors that can be checked, and for each other sensor the reason why not."""
    recording, setup = episode.recording, episode.setup
    habits, unchecked, exempt, uses, least_days = {}, {}, {}, {}, setup.setting("least_days")
    for name in sorted({*recording.names, *setup.sensors["sensor"]}):
        rows = recording.only(name)
        firings, changes = rows.times(ON, READING), rows.times(OFF, ON, READING)
        days = int(firsts(recording.clock.local(firings) // DAY).sum())
        if days < least_days or len(firings) < 2:
            unchecked[name] = f"it fired on {days} day{'s' * (days != 1)}, and learning takes {least_days:g}"
            continue
        habits[name] = _first_habits(rows, firings, days)
        exempt[name] = _doubtful_silences(episode, name, changes)
        uses[name] = int(np.count_nonzero(np.diff(changes) > USE_GAP))
    for name, rule in company_rules(episode, list(habits)).items():
        habits[name].company = rule
    for name, rules in follows_candidates(episode, habits).items():
        habits[name].follows = rules

    rehearsal = Rehearsal(episode, habits, exempt)
    for name, own in habits.items():
        _keep_what_holds(name, own, rehearsal)
        _calibrate(own, rehearsal.silences(name, own), uses[name], rehearsal.longest_unclosed, setup)
    return habits, unchecked


def _first_habits(rows: Recording, firings: np.ndarray, days: int) -> Habits:
    """What a sensor's own rows show. One that seldom goes off has no duration rule."""
    visit = min(int(np.median(np.diff(firings))) // SECOND * SECOND, LONGEST_VISIT)
    habits = Habits(rate=Rate(len(separate(firings)), days, SLOT, SLOT), visit=visit)
    spells = int(np.count_nonzero(rows.says == OFF))
    latches = 2 * spells >= len(firings)
    conduct = Conduct.of(rows, latches)
    if latches:
        lengths = conduct.ended - conduct.began  # one of over a day may span a gap in the log
        habits.duration = Duration(spells, lengths[lengths <= DAY].max(initial=0))
    habits.daily = daily_candidates(rows.clock.local(conduct.began))
    return habits


def _doubtful_silences(episode: Episode, name: str, changes: np.ndarray) -> np.ndarray:
    """A silence that the log never ends, or that a replacement ends, may be a fault. Nothing is learned from it."""
    recording = episode.recording
    replaced = episode.setup.replacements(recording.clock).get(name, [])
    ends = np.array([*(time for time in replaced if recording.start <= time <= recording.end), NEVER])
    return merged(np.column_stack([latest(changes, ends), ends]) + SLOT)


def _keep_what_holds(name: str, habits: Habits, rehearsal: Rehearsal) -> None:
    counted, (runs, longest_run) = rehearsal.counted(name), rehearsal.runs[name]
    habits.follows = [
        rule._replace(sure=(rule.met + 1) / (rule.chances + 2) >= rehearsal.setup.setting("sure_rule"))
        for rule in counted
        if isinstance(rule, Follows) and weight(rule.met, rule.chances) > 0
    ]
    habits.daily = best_daily([rule for rule in counted if isinstance(rule, Daily)])
    habits.busy = Busy(runs, _rounded(longest_run)) if runs else None


def _calibrate(habits: Habits, silences: Silences, uses: int, unclosed: int, setup: Setup) -> None:
    """Fill in the longest silence and spell, and scale the weights so that no healthy silence comes near an alarm."""
    if habits.duration:  # a log that loses one sensor's OFF can lose any other's
        longest = max(habits.duration.longest, silences.held.max(), unclosed)
        habits.duration = habits.duration._replace(longest=_rounded(longest))
    assert habits.rate
    active, clock = (max(_rounded(times.max()), HOUR) for times in (silences.slots * SLOT, silences.waited))
    habits.rate = habits.rate._replace(active=active, clock=clock)

    setting, (per_slot, per_wait) = setup.setting, rate_weights(habits.rate, setup)
    rules = min(1, setting("worst_healthy", "neighbours") / max(silences.broken.max(), 1e-9))
    worst = (rules * silences.broken + per_slot * silences.slots + per_wait * silences.waited).max()
    both = min(1, setting("worst_healthy", "all") / max(worst, 1e-9))
    uses_expected = uses * clock / max(silences.waited.sum(), HOUR)  # in the longest silence
    full = setting("rate_weight", "active") + setting("rate_weight", "clock")
    rate = min(both, setting("use_weight") * uses_expected / (full or 1))
    witnessed = min(max([0, *(rule.met for rule in habits.follows if rule.sure)]) / habits.rate.firings, 1)
    habits.trust = Trust(round(rules * both, 2), round(rate * (1 - setting("witnessed_relief") * witnessed), 2))


def _rounded(micros: float) -> int:
    return int(np.ceil(micros / SLOT)) * SLOT
