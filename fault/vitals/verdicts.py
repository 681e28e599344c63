"""Judging a record: readings become events, the engine weighs them, and its answers become verdicts."""

import logging
import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

import ec
from ec.errors import InputError
from ec.readers import Source
from fault.vitals import facts
from fault.vitals.facts import ExtraKnowledge, File, number
from fault.vitals.model import load_model, vouching_regressions
from fault.vitals.paper import PaperSigns
from fault.vitals.record import read_record, signal_columns, with_rows
from fault.vitals.signs import Signs, events_table

log = logging.getLogger(__name__)

VERDICTS = ("alarm", "fault", "no_signal")  # in order of precedence
ALARM, FAULT, NO_SIGNAL = range(3)
NORMAL = -1
ANSWER = re.compile(rf"verdict\((?P<signal>.*)\)=(?P<value>(?P<verdict>{'|'.join(VERDICTS)})(\(.*\))?)")


@dataclass(frozen=True)
class Case:
    """A record, made ready for the engine. Time counts the rows of each episode."""

    record: pd.DataFrame
    names: dict[str, str]  # the knowledge's name for each column
    program: ec.Program
    events: pd.DataFrame
    starts: np.ndarray  # the first row of each episode, then the number of rows
    expected: np.ndarray  # signal, row


class Weighed(NamedTuple):
    probability: np.ndarray  # verdict, signal, row
    likeliest: np.ndarray  # verdict, signal, row: a position in `values`
    values: list[str]  # of the fluent verdict(S), such as alarm(high)

    @property
    def reasons(self) -> list[str]:
        """The first argument of each of `values`."""
        return [value.partition("(")[2].removesuffix(")").split(",")[0] for value in self.values]


def check(
    record: Source,
    model: ec.Program | File,
    *,
    method: str = "default",
    mode: str = "smooth",
    knowledge: ExtraKnowledge = (),
    tz: str | None = None,
) -> pd.DataFrame:
    """A row for each reading that is not normal: `[episode,] time, signal, verdict, probability, expected, value,
    reason`. With `mode="filter"` a verdict uses no later reading, as at the bedside."""
    case = prepare(read_record(record, tz=tz), load_model(model, method, knowledge), method)
    unchecked = _warn_of_gaps(case, method)
    verdicts = verdict_table(case, weigh(case, mode))
    verdicts.attrs["unchecked"] = unchecked
    return verdicts


def prepare(record: pd.DataFrame, program: ec.Program, method: str) -> Case:
    names = facts.signal_names(program, signal_columns(record))
    signs = PaperSigns(program) if method == "paper" else Signs(program, vouching_regressions(program, names))
    episodes = pd.factorize(record["episode"])[0] if "episode" in record else np.zeros(len(record), int)
    starts = np.append(np.flatnonzero(np.diff(episodes, prepend=-1)), len(record))
    values = {name: record[column].to_numpy() for name, column in names.items()}
    expected = np.full((len(names), len(record)), np.nan)
    found = []
    for rows in map(slice, starts, starts[1:]):
        events, predictions = signs.measure({name: column[rows] for name, column in values.items()})
        found.append(events)
        for index, name in enumerate(names):
            expected[index, rows] = predictions.get(name, np.nan)
    return Case(record, names, program + ec.parse(signs.facts(), "<groups>"), events_table(found), starts, expected)


def _warn_of_gaps(case: Case, method: str) -> list[str]:
    """Say what cannot be judged, so that silence is not taken for health. Gives the signals that have no range."""
    learned = list(facts.mapping(case.program, "usual"))
    known = learned if method == "paper" else facts.normal_ranges(case.program)
    if not any(name in known for name in case.names):
        hint = f"the model has {', '.join(learned) or 'none'}; the record has {', '.join(case.names.values())}"
        raise InputError("none of this record's signals is known", hint=hint)
    if absent := [name for name in learned if name not in case.names]:
        log.warning("In the model but not in the record: %s.", ", ".join(absent))
    if unknown := [column for name, column in case.names.items() if name not in known]:
        log.warning("Not checked, since the model does not have them: %s.", ", ".join(unknown))
    return unknown


def weigh(case: Case, mode: str) -> Weighed:
    """The probability of each verdict on each reading."""
    if mode not in ("smooth", "filter"):
        raise InputError(f"there is no mode {mode} for vital signs", hint="the modes are smooth and filter")
    episodes = np.repeat(np.arange(len(case.starts) - 1), np.diff(case.starts))
    rows = pd.DataFrame({"episode": episodes, "time": np.arange(len(episodes)) - case.starts[episodes]})
    answers = ec.prepare(case.program, case.events, mode=mode).columns(rows)

    probability = np.zeros((len(VERDICTS), len(case.names), len(case.record)))
    likeliest, highest = np.zeros(probability.shape, np.int16), np.zeros(probability.shape, np.float32)
    signals = {ec.quote(name): index for index, name in enumerate(case.names)}
    values: dict[str, int] = {}
    for answer, column in answers.items():
        found = ANSWER.fullmatch(str(answer))
        if found and found["signal"] in signals:
            where, series = (VERDICTS.index(found["verdict"]), signals[found["signal"]]), column.to_numpy()
            possible = np.flatnonzero(series > 0)
            probability[where][possible] = np.minimum(probability[where][possible] + series[possible], 1)
            better = possible[series[possible] > highest[where][possible]]
            likeliest[where][better] = values.setdefault(found["value"], len(values))
            highest[where][better] = series[better]
    return Weighed(probability, likeliest, list(values))


def decide(case: Case, weighed: Weighed) -> np.ndarray:
    """The verdict on each signal and row. An alarm comes first."""
    cutoffs = number(case.program, "alarm_above"), number(case.program, "fault_above"), 0.5
    passes = [probability > cutoff for probability, cutoff in zip(weighed.probability, cutoffs, strict=True)]
    return np.select(passes, np.arange(len(VERDICTS), dtype=np.int8), NORMAL)


def verdict_table(case: Case, weighed: Weighed) -> pd.DataFrame:
    decided = decide(case, weighed)
    rows, signals = np.nonzero(decided.T != NORMAL)
    verdicts = decided[signals, rows]
    columns = list(case.names.values())
    usual = facts.mapping(case.program, "usual")
    fallback = np.array([usual.get(name, np.nan) for name in case.names], float)[signals]
    expected = case.expected[signals, rows]
    table = case.record.drop(columns=columns).take(rows).reset_index(drop=True)
    return table.assign(
        signal=pd.Categorical.from_codes(signals, columns),
        verdict=pd.Categorical.from_codes(verdicts, VERDICTS),
        probability=weighed.probability[verdicts, signals, rows],
        expected=np.where(np.isnan(expected) & (verdicts != NO_SIGNAL), fallback, expected),
        value=case.record[columns].to_numpy()[rows, signals],
        reason=pd.Categorical(weighed.reasons).take(weighed.likeliest[verdicts, signals, rows]),
    )


def stretches(record: Source, verdicts: pd.DataFrame, *, tz: str | None = None) -> pd.DataFrame:
    """The verdicts of `check`, with like ones on consecutive rows joined: `[episode,] start, end, signal, verdict,
    reason, readings, probability, lowest, highest`. The probability is the highest in the stretch."""
    located = with_rows(verdicts, read_record(record, tz=tz)).sort_values("signal", kind="stable")
    episode = ["episode"] if "episode" in located else []
    same = located[[*episode, "signal", "verdict", "reason"]]
    fresh = (same != same.shift()).any(axis=1) | (located["stamp"].diff() > 1)
    joined = located.groupby(fresh.cumsum()).agg(
        **{key: (key, "first") for key in episode},
        start=("time", "first"),
        end=("time", "last"),
        signal=("signal", "first"),
        verdict=("verdict", "first"),
        reason=("reason", "first"),
        readings=("row", "size"),
        probability=("probability", "max"),
        lowest=("value", "min"),
        highest=("value", "max"),
    )
    return joined.sort_values([*episode, "start"], kind="stable", ignore_index=True)
