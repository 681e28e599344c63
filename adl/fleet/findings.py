"""The little that the triage needs of an assessment, as plain JSON values."""

from pathlib import Path
from typing import Any

import pandas as pd

from adl.barthel import Scoring
from adl.report import Assessment
from adl.report.attention import points, standing_declines
from ec.syntax.program import Program
from fault.sensors import Rules
from fault.sensors.home import home_states
from fault.sensors.recording import Recording
from fault.sensors.setup import Setup
from fault.sensors.times import NEVER

LOOK_AHEAD = pd.Timedelta(days=60)
DRAFTED = "There is no sensors.csv, so what each sensor is was guessed from its name."


def findings_of(assessment: Assessment, rules: Path | None, warnings: list[str]) -> dict[str, Any]:
    total = assessment.totals.set_index("period").loc[assessment.day]
    highest = standing_declines(assessment).groupby("item").before.max()
    lost = (highest - assessment.changes.groupby("item").after.last()).dropna()
    last, health = assessment.scoring.recording.time.max(), assessment.health
    alarms = health.start[health.cause.isin(["welfare", "overlong"]) & health.end.isna()]
    items = assessment.scoring.knowledge.items
    return {
        "title": assessment.name,
        "last_reading": last.isoformat(),
        "alarm_since": alarms.min().isoformat() if len(alarms) else None,
        "has_sensors": assessment.scoring.sensors is not None,
        "alarm_due": _alarm_due(assessment.scoring, rules, last),
        "vitals_alarm": _last_vitals_alarm(assessment),
        "day": assessment.day if total.assessed else None,
        **{name: int(total[name]) if pd.notna(total[name]) else None for name in ("total", "low", "high", "assessed")},
        "items": len(items),
        "levels_lost": {str(item): int(levels) for item, levels in lost.items()},
        "points": [point._asdict() for point in points(assessment)],
        "notes": list(dict.fromkeys([*warnings, *[DRAFTED] * assessment.drafted])),
    }


def _last_vitals_alarm(assessment: Assessment) -> str | None:
    """None too if the record of vital signs has no dates."""
    last = assessment.vitals.findings.query("verdict == 'alarm'").time.max() if assessment.vitals else None
    return last.isoformat() if isinstance(last, pd.Timestamp) else None


def _alarm_due(scoring: Scoring, rules: Path | None, last: pd.Timestamp) -> str | None:
    """When home_state.pl would raise a welfare alarm, should no reading follow. Never, if the resident has gone out.

    With this kept, the passing of time needs no new assessment.
    """
    if scoring.sensors is None:
        return None
    setup = Setup(scoring.sensors, Rules.of(rules).own if rules else Program(), scoring.knowledge.extra)
    recording = Recording.of(setup.applied(scoring.recording), last + LOOK_AHEAD)
    alarms = home_states([recording], setup)[0].welfare
    lasting = recording.clock.stamps(alarms[alarms[:, 1] == NEVER, 0])
    return lasting.iloc[0].isoformat() if len(lasting) else None
