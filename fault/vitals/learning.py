"""Learning one patient's companions, regressions and trees, as a ProbLog file that a person can read and edit."""

import logging
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

import ec
from ec.errors import InputError, Place
from ec.files import replacing
from ec.readers import Source
from ec.syntax.program import read_source
from fault.vitals import facts
from fault.vitals.facts import ExtraKnowledge, File, number
from fault.vitals.model import LARGEST_GROUP, VERSION
from fault.vitals.paper import tree_rules
from fault.vitals.record import read_record, signal_columns
from fault.vitals.series import log_ratio, recent_median, without_wander

log = logging.getLogger(__name__)

ARTEFACT = 0.3  # a reading this far from those around it is not learned from
TOLERATED = 0.997  # the share of training gaps, on each side, that a tolerance covers
RAREST_REPEAT = 0.1

HEADER = f"""\
% One patient's vital signs, from `ec vitals learn`. Edit any fact, and `ec vitals check` follows.
% Not a medical device.

vitals_model({VERSION}).
:- setting(regression/3), setting(repeats/2), setting(seen_range/2), setting(usual/2)."""


class TooFewReadings(InputError):
    """No signal has enough readings to learn from."""


def learn(
    record: Source, *, out: File | None = None, knowledge: ExtraKnowledge = (), tz: str | None = None
) -> ec.Program:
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
    clean = readings.apply(_without_artefacts)
    correlations = clean.corr(min_periods=least)
    groups = _groups(clean, correlations, program)
    seen = {name: _seen_range(column) for name, column in clean.items()}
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
        "% The shorter ones stand in when a companion has no reading.": _regressions(clean, groups, program),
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
            _paper_regression(clean[[name, *closest[name]]]) for name in clean
        ),
        "grown_on(Signal, a signal that its tree reads, the normal range at the time).": (
            f"grown_on({ec.quote(name)}, {ec.quote(read)}, {ranges[read][0]}-{ranges[read][1]})."
            for name in clean
            for read in (name, *closest[name])
        ),
        "The trees: a rule for each leaf with abnormal rows, weighted by their share.": (
            rule for name in clean for rule in tree_rules(_filled(readings[[name, *closest[name]]]), ranges)
        ),
    }
    text = "\n\n".join([HEADER, *("\n".join([f"% {title}", *lines]) for title, lines in sections.items())]) + "\n"
    _summarise(readings, names, groups, ranges)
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


def _without_artefacts(column: pd.Series) -> pd.Series:
    present = column.dropna()
    around = pd.Series(recent_median(present.to_numpy(), 9), present.index).shift(-4).fillna(present)
    return column.where((np.log(present / around).abs() < ARTEFACT).reindex(column.index, fill_value=False))


def _seen_range(column: pd.Series) -> tuple[float, float]:
    return float(f"{0.9 * column.quantile(0.005):.4g}"), float(f"{1.1 * column.quantile(0.995):.4g}")


def _groups(clean: pd.DataFrame, correlations: pd.DataFrame, program: ec.Program) -> dict[str, list[str]]:
    """The group of each signal: the best pairs join first."""
    quantity = facts.mapping(program, "measures")
    same, unlisted = (number(program, "least_correlation", kind) for kind in ("same_quantity", "unlisted"))
    loosest, steady = (number(program, "ratio_spread", kind) for kind in ("loosest", "steady"))
    groups = {name: [name] for name in clean}
    strength = correlations.fillna(0)
    for first, second in sorted(combinations(clean, 2), key=lambda pair: -strength.loc[pair]):
        joined = list(dict.fromkeys(groups[first] + groups[second]))
        if (
            len(joined) > LARGEST_GROUP
            or len({quantity[name] for name in joined if name in quantity}) > 1
            or len(clean[joined].dropna()) < number(program, "least_readings")
        ):
            continue
        ratio = np.log(clean[first] / clean[second])
        spread = (ratio - ratio.median()).abs().quantile(0.75)
        listed = first in quantity and second in quantity
        correlated = strength[first][second] >= (same if listed else unlisted)
        if (correlated and spread <= loosest) or (listed and spread <= steady):
            groups |= dict.fromkeys(joined, joined)
    return groups


def _tolerance_bounds(program: ec.Program, signal: str) -> tuple[float, float]:
    quantity = facts.mapping(program, "measures").get(signal)
    quantity = quantity if quantity in facts.mapping(program, "tolerance_bounds") else "other"
    bounds = facts.last_argument(program, "tolerance_bounds", quantity)
    return facts.span(bounds, facts.place_of(program, "tolerance_bounds", quantity))


def _regressions(clean: pd.DataFrame, groups: dict[str, list[str]], program: ec.Program) -> Iterator[str]:
    wander = number(program, "wander"), int(number(program, "wander_readings"))
    for name, group in groups.items():
        bounds = _tolerance_bounds(program, name)
        others = [other for other in group if other != name]
        for companions in (chosen for size in range(len(others), 0, -1) for chosen in combinations(others, size)):
            rows = clean[[name, *companions]].dropna().to_numpy()
            weights = _proportional_fit(rows[:, 1:] / rows[:, :1])
            gaps = without_wander(log_ratio(rows[:, 0], rows[:, 1:] @ weights), *wander)
            below, above = np.clip([np.quantile(-gaps, TOLERATED), np.quantile(gaps, TOLERATED)], *bounds)
            yield f"regression({ec.quote(name)}, {_terms(weights, companions)}, tolerance({below:.3f}, {above:.3f}))."


def _proportional_fit(ratios: np.ndarray) -> np.ndarray:
    """Weights that bring each row of ratios near 1, by least absolute error, so that stray rows do not pull."""
    trust = np.ones(len(ratios))
    for _ in range(10):
        weights = np.linalg.lstsq(ratios * trust[:, None], trust)[0]
        trust = np.maximum(abs(ratios @ weights - 1), 0.005) ** -0.5
    return weights


def _paper_regression(rows: pd.DataFrame) -> str:
    filled = _filled(rows).to_numpy()
    *weights, intercept = np.linalg.lstsq(np.column_stack([filled[:, 1:], np.ones(len(filled))]), filled[:, 0])[0]
    name, *companions = rows.columns
    return f"paper_regression({ec.quote(name)}, {_terms(np.array(weights), tuple(companions))}, {intercept:.5g})."


def _filled(rows: pd.DataFrame) -> pd.DataFrame:
    """The complete rows; or if those are few, all where the first signal reads, with usual values in the holes."""
    own = rows.dropna(subset=rows.columns[0])
    complete = own.dropna()
    return complete if 2 * len(complete) > len(own) else own.fillna(rows.median())


def _terms(weights: np.ndarray, companions: tuple[str, ...]) -> str:
    terms = (f"{weight:.5g}*{ec.quote(name)}" for weight, name in zip(weights, companions, strict=True))
    return f"[{', '.join(terms)}]"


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
