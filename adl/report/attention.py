"""What needs attention, in plain words, the most pressing first."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from adl.barthel.gaps import IN_WORDS
from adl.report.assessment import Assessment
from adl.report.vitals import lost_signals

RECENT = pd.Timedelta(days=7)
CAUSES = IN_WORDS | {"spurious": "firing with nobody there", "outage": "all sensors down"}
FAULTS = {
    "silent": "has been silent",
    "stuck": "has been stuck on",
    "moved": "seems to have been moved",
    "spurious": "has been firing with nobody there",
    "unavailable": "has been unavailable",
}


class Point(NamedTuple):
    kind: str
    heading: str
    text: str
    sensor: str | None = None  # the one to repair


def points(assessment: Assessment) -> list[Point]:
    finders = (_welfare, _vitals, _declines, _help, _disagreements, _early_signs, _repairs, _no_score)
    return [point for finder in finders for point in finder(assessment)]


def summary(assessment: Assessment, page: Path) -> str:
    """The top of the page, for the terminal."""
    lines = [f"{point.heading}: {point.text}" for point in points(assessment)] or ["Nothing seen needs attention."]
    return "\n".join([*lines, "", f"{date(assessment.day)}: {total_in_words(assessment)}", f"The report is {page}"])


def total_in_words(assessment: Assessment) -> str:
    total, items = assessment.totals.set_index("period").loc[assessment.day], assessment.scoring.knowledge.items
    if not total.assessed:
        return "no item could be assessed."
    if pd.notna(total.total):
        return f"total {total.total} of {assessment.scale} ({total.band})."
    between = f"between {total.low} and {total.high} of {assessment.scale}"
    return f"total {between}, from {total.assessed} of {len(items)} items. {independence(assessment)}"


def independence(assessment: Assessment) -> str:
    """What a wide range of totals leaves unsaid."""
    levels, items = assessment.latest.level.dropna(), assessment.scoring.knowledge.items
    count = sum(level == items[item].top for item, level in levels.items())
    if len(levels) == 1:
        return f"{'Independent' if count else 'Not independent'} in the one item assessed."
    return f"Independent in {({0: 'none', len(levels): 'each'}).get(count, count)} of the {len(levels)} items assessed."


def date(when: object) -> str:
    stamp = pd.Timestamp(when)
    return f"{stamp.day} {stamp:%b %Y}"


def moment(when: object) -> str:
    return f"{date(when)}, {pd.Timestamp(when):%H:%M}" if isinstance(when, pd.Timestamp | str) else f"time {when}"


def listed(words: Iterable[str]) -> str:
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def _titles(assessment: Assessment, items: Iterable[str]) -> str:
    return listed(assessment.scoring.knowledge.items[item].title.lower() for item in items)


def _welfare(assessment: Assessment) -> Iterator[Point]:
    last_day = pd.Timestamp(assessment.scoring.scores.period.iloc[-1]).date()
    for gap in assessment.health[assessment.health.cause == "welfare"].itertuples():
        if pd.isna(gap.end):
            text = f"There has been no sign of life since {moment(gap.start)}."
            yield Point("welfare", "Check on the resident", text)
        elif last_day - gap.end.date() <= RECENT:
            text = f"Nothing stirred from {moment(gap.start)} to {moment(gap.end)}."
            yield Point("silence", "Unexplained silence", text)


def _vitals(assessment: Assessment) -> Iterator[Point]:
    if assessment.vitals and len(alarms := assessment.vitals.findings.query("verdict == 'alarm'")):
        signals = listed(alarms.signal.astype("str").unique())
        yield Point("vitals", "Vital signs", f"Alarms on {signals}; the last at {moment(alarms.time.max())}.")
    for signal, since in lost_signals(assessment.vitals).items() if assessment.vitals else ():
        text = f"“{signal}” has given no usable reading since {moment(since)}. Check the resident, then the sensor."
        yield Point("repair", "A vital sign is lost", text, signal)


def standing_declines(assessment: Assessment) -> pd.DataFrame:
    """The declines that no later improvement has made good."""
    changes = assessment.changes
    now = changes.groupby("item").after.transform("last")
    return changes[(changes.change == "decline") & (now < changes.before)]


def _declines(assessment: Assessment) -> Iterator[Point]:
    declines = standing_declines(assessment)
    if len(declines):
        steps = [f"{_titles(assessment, rows.item)} since {date(since)}" for since, rows in declines.groupby("since")]
        yield Point("decline", "Lasting decline", f"Less independent in {'; '.join(reversed(steps))}.")


def _help(assessment: Assessment) -> Iterator[Point]:
    """Items below independence with no lasting decline behind them: new, or so from the start."""
    latest, items = assessment.latest, assessment.scoring.knowledge.items
    below = [item for item, level in latest.level.dropna().items() if level < items[item].top]
    if below := [item for item in below if item not in set(standing_declines(assessment).item)]:
        yield Point("dependent", "Not independent", f"On {date(assessment.day)}: {_titles(assessment, below)}.")


def _disagreements(assessment: Assessment) -> Iterator[Point]:
    scores = assessment.scoring.scores
    recent = scores[pd.to_datetime(scores.period) > pd.Timestamp(assessment.day) - RECENT]
    differ = recent[(recent.sensor_level != recent.reported_level).fillna(False)]
    for row in differ.drop_duplicates("item", keep="last").itertuples():
        text = f"For {_titles(assessment, [row.item])} on {date(row.period)}, {row.note}."
        yield Point("disagreement", "Report and sensors disagree", text)


def _early_signs(assessment: Assessment) -> Iterator[Point]:
    items = assessment.scoring.knowledge.items
    for item, row in assessment.latest.query("status == 'assessed'").iterrows():
        if row.level == items[item].top and row.soft != str(row.level) and "report" not in row.source:
            how = "slowly or unsteadily" if "wearables" in row.source else "in company as well as alone"
            text = f"{items[item].title} is still independent, but is done {how} (soft score {row.soft})."
            yield Point("early_sign", "Early sign", text)


def _repairs(assessment: Assessment) -> Iterator[Point]:
    """The gaps that are still open. Those that bear on a score come first."""
    gaps = assessment.health[assessment.health.end.isna()].rename(columns={"items": "affected"})
    for gap in sorted(gaps.itertuples(), key=lambda gap: not gap.affected):
        since = f"since {moment(gap.start)}"
        if gap.cause == "outage":
            yield Point("outage", "The sensors are down", f"Nothing has been heard {since}.")
        elif gap.cause == "overlong":
            text = f"“{gap.sensor}” has been on {since}: the resident has not got up, or it has stuck."
            yield Point("welfare", "Check on the resident", text)
        elif gap.cause == "away":
            yield Point("away", "Away", f"The resident is assumed away {since}. Days away get no score.")
        elif pd.notna(gap.sensor):
            effect = gap.affected and f"This bears on {_titles(assessment, gap.affected.split(', '))}."
            text = f"“{gap.sensor}” {FAULTS.get(gap.cause, gap.cause)} {since}. {effect or 'No score depends on it.'}"
            yield Point("repair", "Check a sensor", text, gap.sensor)


def _no_score(assessment: Assessment) -> Iterator[Point]:
    scores, last_day = assessment.scoring.scores, assessment.scoring.scores.period.iloc[-1]
    if not (scores.status == "assessed").any():
        text = "No item could be assessed on any day. The report says what each one needs."
        yield Point("no_score", "No score", text)
    elif pd.Timestamp(last_day) - pd.Timestamp(assessment.day) > pd.Timedelta(days=1):
        text = f"The sensors have given no score since {date(assessment.day)}.{_why_no_score(assessment)}"
        yield Point("no_score", "Old scores", text)


def _why_no_score(assessment: Assessment) -> str:
    """What befell the whole home after the last day with a score, or else the commonest note on its items."""
    health, scores = assessment.health, assessment.scoring.scores
    later = health[health.sensor.isna() & (health.end.isna() | (health.end.dt.strftime("%Y-%m-%d") > assessment.day))]
    if len(later):
        return f" Since then: {listed(later.cause.replace(CAUSES).unique())}."
    sensed = assessment.latest.sensor_level.dropna().index
    notes = scores.note[(scores.period > assessment.day) & scores.item.isin(sensed)].dropna()
    return f" The commonest reason: {notes.value_counts().idxmax()}." if len(notes) else ""
