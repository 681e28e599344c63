"""Learning one patient's companions, regressions and trees, as a ProbLog file that a person can read and edit."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

import ec
from ec.errors import InputError, Place
from ec.files import replacing
from ec.readers import Source
from ec.syntax.program import Knowledge, read_source
from fault.vitals import facts
from fault.vitals.facts import File, number
from fault.vitals.fitting import (
    companion_groups,
    filled_rows,
    paper_regression_fact,
    regression_facts,
    seen_range,
    without_artefacts,
)
from fault.vitals.model import VERSION
from fault.vitals.paper import tree_rules
from fault.vitals.record import read_record, signal_columns

log = logging.getLogger(__name__)

RAREST_REPEAT = 0.1

HEADER = f"""\
% One patient's vital signs, from `ec vitals learn`. Edit any fact, and `ec vitals check` follows.
% Not a medical device.

vitals_model({VERSION}).
:- setting(regression/3), setting(repeats/2), setting(seen_range/2), setting(usual/2)."""


class TooFewReadings(InputError):
    """No signal has enough readings to learn from."""


def learn(record: Source, *, out: File | None = None, knowledge: Knowledge = (), tz: str | None = None) -> ec.Program:
    """The model of a record, which is also saved to `out` if that is given. An earlier one is kept as `.bak`."""
    earlier = None if out is None else _earlier_model(Path(out))
    program = facts.load_knowledge("vitals", knowledge)
    table = read_record(record, tz=tz)
    names = facts.signal_names(program, signal_columns(table))
    least = int(number(program, "least_readings"))
    readings = pd.DataFrame({name: table[column].where(table[column] > 0) for name, column in names.items()})
    readings = readings.loc[:, readings.count() >= least]
    if readings.empty:
        raise TooFewReadings(f"no signal has the {least} readings that learning needs", hint="zeros do not count")
    clean = readings.apply(without_artefacts)
    correlations = clean.corr(min_periods=least)
    groups = companion_groups(clean, correlations, program)
    seen = {name: seen_range(column) for name, column in clean.items()}
    text = _model_text(readings, clean, correlations, groups, seen, program)
    _summarise(readings, names, groups, seen | facts.normal_ranges(program))
    if unlisted := [names[name] for name in seen if name not in facts.normal_ranges(program)]:
        log.warning(
            "No normal_range is known, so whatever this record shows counts as normal: %s.", ", ".join(unlisted)
        )
    if earlier and earlier != text:
        _save(earlier, Path(f"{out}.bak"))
        log.info("The earlier model, with any edits, is kept as %s.bak.", out)
    if out is not None:
        _save(text, Path(out))
    return ec.parse(text, str(out or "<vital-signs model>"))


def _model_text(
    readings: pd.DataFrame,
    clean: pd.DataFrame,
    correlations: pd.DataFrame,
    groups: dict[str, list[str]],
    seen: dict[str, tuple[float, float]],
    program: ec.Program,
) -> str:
    """The model's file: each kind of fact under a comment that explains it."""
    ranges = seen | facts.normal_ranges(program)
    closest = {name: list(correlations[name].drop(name).abs().dropna().nlargest(2).index) for name in clean}
    sections = {
        "companion(Signal, Companion, Pearson's r). Delete one, and the two no longer vouch for each other.": (
            f"companion({ec.quote(name)}, {ec.quote(other)}, {np.nan_to_num(correlations[name][other]):.3f})."
            for name in clean
            for other in dict.fromkeys(closest[name] + groups[name])
            if other != name
        ),
        "regression(Signal, Weights, tolerance(Below, Above)): the value to expect from good companions, and the\n"
        "% fractions by which healthy readings fall below and above it. With no intercept, it holds at any level.\n"
        "% The shorter ones stand in when a companion has no reading.": regression_facts(clean, groups, program),
        "repeats(Signal, Chance that a healthy reading equals the one before).": (
            f"repeats({ec.quote(name)}, {max(column.dropna().diff().eq(0).mean(), RAREST_REPEAT):.2f})."
            for name, column in readings.items()
        ),
        "seen_range(Signal, Low-High), with a margin. It stands in for a signal that has no normal_range.": (
            f"seen_range({ec.quote(name)}, {low}-{high})." for name, (low, high) in seen.items()
        ),
        "--- For --method paper ---\n\n% usual(Signal, Median) stands in for a missing companion.": (
            f"usual({ec.quote(name)}, {column.median():.5g})." for name, column in clean.items()
        ),
        "paper_regression(Signal, Weights, Intercept), on the two most correlated companions.": (
            paper_regression_fact(clean[[name, *closest[name]]]) for name in clean
        ),
        "grown_on(Signal, a signal that its tree reads, the normal range at the time).": (
            f"grown_on({ec.quote(name)}, {ec.quote(read)}, {ranges[read][0]}-{ranges[read][1]})."
            for name in clean
            for read in (name, *closest[name])
        ),
        "The trees: a rule for each leaf with abnormal rows, weighted by their share.": (
            rule for name in clean for rule in tree_rules(filled_rows(readings[[name, *closest[name]]]), ranges)
        ),
    }
    return "\n\n".join([HEADER, *("\n".join([f"% {title}", *lines]) for title, lines in sections.items())]) + "\n"


def ranges_only() -> ec.Program:
    """The model of a patient of whom nothing is known: the normal ranges hold, and no reading is dismissed."""
    return ec.parse(HEADER, "<vital-signs model>")


def _earlier_model(out: Path) -> str | None:
    if not out.is_file() or not out.stat().st_size:
        return None
    if b"vitals_model(" not in out.read_bytes():
        raise InputError("this is not a vital-signs model, and would be lost", Place(str(out)), "choose another --out")
    return read_source(out).text


def _save(text: str, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(text, "utf-8")


def _summarise(
    readings: pd.DataFrame, names: dict[str, str], groups: dict[str, list[str]], ranges: dict[str, tuple[float, float]]
) -> None:
    for group in dict.fromkeys(tuple(group) for group in groups.values() if len(group) > 1):
        log.info("%s vouch for each other.", ", ".join(names[name] for name in group))
    if alone := [column for name, column in names.items() if len(groups.get(name, ())) < 2]:
        log.info("No good companion, so never dismissed as a fault: %s.", ", ".join(alone))
    for name, column in readings.items():
        low, high = ranges[name]
        if (share := 1 - column.dropna().between(low, high).mean()) > 0.25:
            advice = f"If that is normal for this patient, give your own normal_range({ec.quote(name)}, Low-High)"
            log.warning(
                "%s is outside %g-%g in %.0f%% of this record, and will alarm. %s.",
                *(names[name], low, high, 100 * share, advice),
            )
