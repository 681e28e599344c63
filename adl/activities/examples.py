"""Labelled events to learn from."""

import logging
from collections.abc import Iterator

import numpy as np
import pandas as pd

from adl.activities.counting import occurring
from adl.activities.timeline import episode_slices
from adl.home import plain_name, require_one_episode
from ec.errors import InputError
from ec.readers import Source, read_labels, read_log

logger = logging.getLogger(__name__)

OTHER = "other"
MOST_ACTIVITIES = 100


def read_examples(
    log: Source, labels: Source | None = None, *, home: Source | None = None, tz: str | None = None
) -> pd.DataFrame:
    """The log with an `activity` column. Days that no label touches are left out: unlabelled is not `other`."""
    if labels is None and isinstance(log, pd.DataFrame):
        raise InputError("there are no labels to learn from", hint="give a table of start, end and activity")
    events = read_log(log, home=home, tz=tz)
    spans = _in_time_of(events, read_labels(log if labels is None else labels, tz=tz))
    if "episode" not in events:
        require_one_episode(spans, "labels")
    spans = spans.assign(activity=_one_spelling(spans["activity"]))
    events = events.assign(activity=activities_at(events, spans))
    if (events["activity"] == OTHER).all():
        raise InputError(
            "no label covers any event of the log",
            hint="give --labels LABELS.csv with start, end and activity, for the same dates as the log",
        )
    kept = np.concatenate(
        [_on_labelled_days(events["time"].iloc[rows], own) for rows, own in _by_episode(events, spans)]
    )
    if not kept.all():
        logger.info("Left out %s events on days that have no label.", f"{(~kept).sum():,}")
        events = events[kept].reset_index(drop=True)
    events["activity"] = occurring(events["activity"].array)
    if (count := len(events["activity"].cat.categories)) < 2:
        raise InputError(f"every event is {events['activity'].iloc[0]}", hint="label at least two activities")
    if count > MOST_ACTIVITIES:
        raise InputError(
            f"the labels name {count} activities, and the limit is {MOST_ACTIVITIES}",
            hint="give every occurrence of an activity the same name",
        )
    return events


def _one_spelling(names: pd.Series) -> pd.Series:
    """`Cook dinner` and `cook_dinner` are one activity, under its commonest spelling."""
    commonest = {plain_name(name): name for name in reversed(names.value_counts().index)} | {OTHER: OTHER}
    return names.map({name: commonest[plain_name(name)] for name in names.unique()})


def activities_at(log: pd.DataFrame, spans: pd.DataFrame) -> pd.Categorical:
    """The activity of each event. A span includes both its ends; where spans overlap, the later start wins."""
    names = pd.Index(sorted({OTHER, *spans["activity"]}))
    codes = np.full(len(log), names.get_loc(OTHER), np.int32)
    spans = spans.sort_values(["start", "end"], ascending=[True, False], kind="stable")
    for rows, own in _by_episode(log, spans):
        times = pd.Index(log["time"].iloc[rows])
        firsts, stops = times.searchsorted(own["start"]), times.searchsorted(own["end"], "right")
        for first, stop, code in zip(firsts, stops, names.get_indexer(own["activity"]), strict=True):
            codes[rows][first:stop] = code
    return pd.Categorical.from_codes(codes, names)


def _by_episode(log: pd.DataFrame, spans: pd.DataFrame) -> Iterator[tuple[slice, pd.DataFrame]]:
    """The rows of each episode, with its labels. Labels with no episode are of every one."""
    apart = "episode" in spans and "episode" in log
    labelled = spans.groupby(spans["episode"].astype("str")).indices if apart else {}
    for rows in episode_slices(log):
        yield rows, spans.take(labelled.get(str(log["episode"].iloc[rows.start]), [])) if apart else spans


def _in_time_of(log: pd.DataFrame, spans: pd.DataFrame) -> pd.DataFrame:
    """The labels with times that compare with the log's."""
    if spans.empty or log.empty:
        raise InputError(
            "the log has no events" if log.empty else "there are no labels to learn from",
            hint="" if log.empty else "give --labels LABELS.csv with start, end and activity",
        )
    if (log["time"].dtype.kind in "iu") != (spans["start"].dtype.kind in "iu"):
        raise InputError("of the log and the labels, one has dates and the other has whole numbers for times")
    if log["time"].dtype.kind in "iu":
        return spans
    zone = log["time"].dt.tz
    if (zone is None) != (spans["start"].dt.tz is None):
        raise InputError(
            "of the log and the labels, only one says what zone its times are in",
            hint="name the home's zone with --tz, such as --tz Europe/Berlin",
        )
    if zone is None:
        return spans
    return spans.assign(start=spans["start"].dt.tz_convert(zone), end=spans["end"].dt.tz_convert(zone))


def _on_labelled_days(times: pd.Series, spans: pd.DataFrame) -> np.ndarray:
    """On integer time, a whole episode is one day."""
    if times.dtype.kind in "iu":
        return np.full(len(times), not spans.empty)

    def days(stamps: pd.Series) -> np.ndarray:
        return stamps.dt.tz_localize(None).to_numpy().astype("datetime64[D]")

    day = days(times)
    firsts = np.flatnonzero(np.r_[True, day[1:] != day[:-1]])
    begun = np.searchsorted(np.sort(days(spans["start"])), day[firsts], "right")
    return (begun > np.searchsorted(np.sort(days(spans["end"])), day[firsts])).repeat(np.diff(firsts, append=len(day)))
