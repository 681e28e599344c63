"""Ranking homes by what their reports say needs attention, in the order that fleet.pl gives."""

import datetime as dt
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

import ec
from adl.barthel.summary import POINTS
from adl.fleet.folders import REPORTS, readable
from adl.fleet.job import Outcome
from adl.fleet.records import RANKING
from adl.report import attention
from adl.report.attention import Point
from adl.report.handover import PAGE
from ec.errors import InputError

# What each concern is called. Most are kinds of a report's points.
CONCERNS = {
    "welfare": "Welfare alarm",
    "stopped": "Readings stopped",
    "vitals": "Vital signs",
    "silence": "Recent alarm",
    "decline": "Decline",
    "failed": "Not assessed",
    "outage": "Sensors down",
    "old": "Out of date",
    "repair": "Repair",
    "no_score": "No score",
    "dependent": "Needs help",
    "early_sign": "Early sign",
    "disagreement": "Disagreement",
    "earlier": "Earlier alarm",
    "away": "Away or quiet",
}
SCORE = ("total", "low", "high", "assessed")
COUNTS = ("welfare_alarms", "decline", "sensors_to_repair", *SCORE)
COLUMNS = ["rank", "home", "status", "concern", *COUNTS[:3], "day", *SCORE, "last_reading"]
COLUMNS += ["declined_items", "sensors", "attention", "problem", "notes", "report"]
HOUR = 3600


class Ranking:
    def __init__(self, knowledge: Sequence[Path]) -> None:
        self._program = ec.bundled(RANKING, knowledge)
        places: dict[Any, Any] = {fact[0]: fact[1] for fact in self._program.facts("place", 2)}
        for name in [*places, *CONCERNS]:
            if name not in CONCERNS or not isinstance(places.get(name), int | float):
                hint = f"each of these needs a fact place(Concern, Number): {', '.join(CONCERNS)}"
                raise InputError(f"{RANKING} cannot rank the concern {name}", hint=hint)
        self.order: list[str] = sorted(CONCERNS, key=places.__getitem__)
        self.quiet_after, self.old_after = self._duration("quiet_after"), self._duration("old_after")

    def _duration(self, name: str) -> float:
        match self._program.facts(name, 1):
            case [*_, (int(seconds) | float(seconds),)] if seconds > 0:
                return seconds
        raise InputError(f"{RANKING} needs a fact {name}(Duration)", hint=f"such as {name}(12 h).")


@dataclass(frozen=True)
class Entry:
    """One home in the triage. With a `problem`, it has no findings."""

    folder: str
    problem: str | None
    findings: dict[str, Any] | None
    has_report: bool
    points: list[Point]
    notes: list[str]
    amounts: dict[str, float]  # of each concern that it has, the most pressing first

    @property
    def name(self) -> str:
        return readable(self.folder)

    @property
    def concern(self) -> str | None:
        return next(iter(self.amounts), None)

    @property
    def sensors(self) -> list[str]:
        return sorted({point.sensor for point in self.points if point.kind == "repair" and point.sensor})

    def row(self, scale: int) -> dict[str, Any]:
        row = {
            "home": self.name,
            "status": "failed" if self.problem else "assessed",
            "concern": self.concern,
            "attention": " ".join(f"{point.heading}: {point.text}" for point in self.points) or None,
            "problem": self.problem,
            "notes": "\n".join(self.notes) or None,
        }
        if not self.findings:
            return row
        return row | {
            **{name: self.findings[name] for name in ("day", *SCORE)},
            "last_reading": pd.Timestamp(self.findings["last_reading"]).isoformat(timespec="seconds"),
            "welfare_alarms": sum(point.kind in ("welfare", "stopped", "silence") for point in self.points),
            "decline": sum(self.findings["levels_lost"].values()) * POINTS[scale],
            "declined_items": ", ".join(self.findings["levels_lost"]) or None,
            "sensors_to_repair": len(self.sensors),
            "sensors": ", ".join(self.sensors) or None,
            "report": f"{REPORTS}/{self.name}/{PAGE}",
        }


@dataclass(frozen=True)
class Triage:
    entries: list[Entry]  # the most pressing first
    order: list[str]  # of the concerns
    as_of: pd.Timestamp | None
    scale: int

    def table(self) -> pd.DataFrame:
        rows = [{"rank": rank, **entry.row(self.scale)} for rank, entry in enumerate(self.entries, 1)]
        types = dict.fromkeys(COLUMNS, "str") | dict.fromkeys(COUNTS, "Int64") | {"rank": "int64"}
        return pd.DataFrame(rows, columns=COLUMNS).astype(types)


def moment_named(when: object, zone: dt.tzinfo | None) -> pd.Timestamp | None:
    """A time as the user gave it: ISO 8601, or `now`."""
    if when is None:
        return None
    try:
        stamp = pd.Timestamp.now(zone) if when == "now" else pd.Timestamp(dt.datetime.fromisoformat(str(when)))
    except ValueError:
        raise InputError(f"cannot read the time {when}", hint="write it like 2025-03-01T06:00, or now") from None
    return stamp if stamp.tz else stamp.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")


def triage(
    outcomes: list[Outcome], notes: dict[Path, list[str]], ranking: Ranking, as_of: pd.Timestamp | None, scale: int
) -> Triage:
    """`notes` are on each home's files. With no `as_of`, it is the time of the fleet's newest reading."""
    if as_of is None:
        ends = [pd.Timestamp(one.findings["last_reading"]) for one in outcomes if one.findings and not one.problem]
        as_of = max((end for end in ends if not _in_future(end)), key=_seconds, default=None)
    entries = [_entry(outcome, notes.get(outcome.folder, []), ranking, as_of) for outcome in outcomes]
    entries.sort(key=lambda entry: ([-entry.amounts.get(name, 0) for name in ranking.order], entry.folder))
    return Triage(entries, ranking.order, as_of, scale)


def _entry(outcome: Outcome, notes: list[str], ranking: Ranking, as_of: pd.Timestamp | None) -> Entry:
    findings = outcome.findings
    points = [Point(**point) for point in findings["points"]] if findings else []
    if outcome.problem or not findings:
        # A file that goes bad must not take an alarm off the top of the list.
        alarms = [point for point in points if point.kind == "welfare"]
        points = [point._replace(text=f"When it was last assessed: {point.text}") for point in alarms]
        findings, amounts = None, {"welfare": float(len(points)), "failed": 1.0}
    else:
        points += _late(findings, _behind(findings, as_of), {point.kind for point in points}, ranking)
        amounts, notes = _amounts(findings, points, ranking, as_of), [*findings["notes"], *notes]
    places = {name: place for place, name in enumerate(ranking.order)}
    points.sort(key=lambda point: places.get(point.kind, len(places)))
    amounts = {name: amounts[name] for name in ranking.order if amounts.get(name)}
    return Entry(outcome.folder.name, outcome.problem, findings, bool(outcome.findings), points, notes, amounts)


def _behind(findings: dict[str, Any], as_of: pd.Timestamp | None) -> float:
    """The seconds from a home's last reading to the as-of time."""
    last = findings["last_reading"]
    return max(0, _seconds(as_of) - _seconds(last)) if as_of and not _in_future(pd.Timestamp(last)) else 0


def _amounts(
    findings: dict[str, Any], points: list[Point], ranking: Ranking, as_of: pd.Timestamp | None
) -> dict[str, float]:
    """How much a home has of each concern: seconds of an open alarm, levels lost, or else a count."""
    amounts: dict[str, float] = dict(Counter(point.kind for point in points))
    last, behind = findings["last_reading"], _behind(findings, as_of)
    if "welfare" in amounts and findings["alarm_since"]:
        amounts["welfare"] += behind + _seconds(last) - _seconds(findings["alarm_since"])
    if "stopped" in amounts:
        amounts["stopped"] = behind
    for kind, when in [("silence", last), ("vitals", findings["vitals_alarm"])]:
        if as_of and when and _seconds(as_of) - _seconds(when) >= ranking.old_after:
            amounts["earlier"] = amounts.get("earlier", 0) + amounts.pop(kind, 0)
    return amounts | {"decline": sum(findings["levels_lost"].values())}


def _late(findings: dict[str, Any], behind: float, kinds: set[str], ranking: Ranking) -> list[Point]:
    """What no home's own report can say, since it cannot know that time has gone on."""
    last = pd.Timestamp(findings["last_reading"])
    when = attention.moment(last)
    if _in_future(last):
        return [Point("old", "Check the clock", f"The last reading is in the future: {when}.")]
    if behind >= ranking.old_after:
        text = f"The last reading was {behind // (24 * HOUR):.0f} days earlier, on {when}. Nothing is known since."
        return [Point("old", "Out of date", text)]
    quiet = f"There has been no reading for {behind / HOUR:.0f} hours, since {when}."
    if findings["alarm_due"]:
        overdue = behind > 0 and _seconds(last) + behind >= _seconds(findings["alarm_due"])
    else:
        overdue = not findings["has_sensors"] and behind >= ranking.quiet_after
    if "welfare" in kinds:
        return []
    if overdue:
        return [Point("stopped", "Check on the resident and the hub", f"{quiet} Nothing shows that they are away.")]
    if behind >= ranking.quiet_after and "away" not in kinds:
        why = "No welfare alarm is due yet." if findings["alarm_due"] else "The resident seems to have gone out."
        return [Point("away", "Quiet", f"{quiet} {why}")]
    return []


def _in_future(stamp: pd.Timestamp) -> bool:
    """A stamp with no zone may be from far to the east of this machine."""
    return _seconds(stamp) > time.time() + (1 if stamp.tz else 14) * HOUR


def _seconds(stamp: pd.Timestamp | str) -> float:
    """A stamp with no zone is taken to be in this machine's."""
    return pd.Timestamp(stamp).to_pydatetime(warn=False).timestamp()
