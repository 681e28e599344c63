"""Cutting the evidence into periods, each with its window, as events for barthel_day.pl."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from adl.barthel.gaps import on_everything
from adl.barthel.knowledge import Knowledge
from adl.barthel.wearable import ALL_CHANCES, CHANCES

DAY = 86400
PERIOD = ["episode", "day"]
PAYLOAD = ["P0", "P1", "P2", "P3"]


class Windows(NamedTuple):
    """In every table, `number` is the row of `periods` whose window holds the row."""

    periods: pd.DataFrame  # episode, day, period, away, seen
    episodes: pd.DataFrame
    reports: pd.DataFrame
    gaps: pd.DataFrame  # a row per item that the gap bears on


def day_of(times: pd.Series) -> pd.Series:
    """Local days since 1970. On integer time a whole recording is one period, day 0."""
    return pd.Series(0, times.index) if times.dtype.kind == "i" else (_seconds(times) // DAY).astype(int)


def _seconds(times: pd.Series) -> pd.Series:
    if times.dtype.kind == "i":
        return times
    return (times.dt.tz_localize(None) - pd.Timestamp(0).as_unit("us")).dt.total_seconds()


def cut(
    spans: pd.DataFrame,
    episodes: pd.DataFrame,
    reports: pd.DataFrame,
    gaps: pd.DataFrame,
    affects: pd.DataFrame,
    knowledge: Knowledge,
) -> Windows:
    """`spans` has the `first` and `last` time of each recording."""
    first, last = day_of(spans["first"]), day_of(spans["last"])
    periods = spans.assign(day=first).loc[spans.index.repeat(last - first + 1), PERIOD]
    periods["day"] += periods.groupby(level=0).cumcount().to_numpy()
    periods = periods.reset_index(drop=True).rename_axis("number")
    on_ticks = spans["first"].dtype.kind == "i"
    periods["period"] = periods.episode if on_ticks else periods.day.to_numpy().astype("datetime64[D]").astype(str)

    days = pd.Series({name: item.window_days for name, item in knowledge.items.items()})
    numbers = periods[PERIOD].reset_index()
    episodes, reports = (_in_windows(table, days, numbers) for table in (episodes, reports))
    periods["seen"] = periods.index.isin(episodes.number[episodes.age == 0])
    periods["away"] = periods.index.isin(_whole_days(gaps[gaps.cause == "away"], numbers))
    return Windows(periods, episodes, reports, _gaps_in_windows(gaps, affects, days, numbers, knowledge))


def _in_windows(table: pd.DataFrame, days: pd.Series, numbers: pd.DataFrame) -> pd.DataFrame:
    table = table[table.item.isin(days.index)].reset_index(drop=True)
    table = table.loc[table.index.repeat(table.item.map(days).astype(int))]
    table = table.assign(age=table.groupby(level=0).cumcount()).reset_index(drop=True)
    table["day"] = day_of(table.time) + table.age
    return table.merge(numbers, on=PERIOD).sort_values(["number", "time"], kind="stable", ignore_index=True)


def _whole_days(gaps: pd.DataFrame, numbers: pd.DataFrame) -> pd.Series:
    pairs = gaps.merge(numbers, on="episode")
    from_midnight = _seconds(pairs.start) <= pairs.day * DAY
    return pairs.number[from_midnight & (pairs.open | (_seconds(pairs.end) >= (pairs.day + 1) * DAY))]


def _gaps_in_windows(
    gaps: pd.DataFrame, affects: pd.DataFrame, days: pd.Series, numbers: pd.DataFrame, knowledge: Knowledge
) -> pd.DataFrame:
    least = {kind: knowledge.setting("day", "least_gap", kind) for kind in ("fault", "absence")}
    gaps = gaps.assign(least=np.where(gaps.cause.isin(["away", "welfare"]), least["absence"], least["fault"]))
    gaps = gaps[_seconds(gaps.end) - _seconds(gaps.start) >= gaps.least]
    whole_home = gaps[on_everything(gaps)].merge(pd.DataFrame({"item": affects.item.unique()}), how="cross")
    pairs = pd.concat([gaps[~on_everything(gaps)].merge(affects, on="sensor"), whole_home]).merge(numbers, on="episode")
    pause = pairs.item.map(knowledge.pairs("day", "usual_pause")).astype(float)
    pairs = pairs[~((pairs.cause == "silent") & ~pairs.open & (_seconds(pairs.end) - _seconds(pairs.start) < pause))]
    if gaps.start.dtype.kind == "i":
        return pairs
    closes = (pairs.day + 1) * DAY
    opens = closes - pairs.item.map(days).astype(float) * DAY
    return pairs[np.minimum(_seconds(pairs.end), closes) - np.maximum(_seconds(pairs.start), opens) >= pairs.least]


def window_events(windows: Windows) -> pd.DataFrame:
    """One recording for each period, numbered as `periods` is: its window's evidence, a tick apart, then `assess`."""
    periods, episodes, reports, gaps = windows
    ambient, worn = episodes[episodes.source == "ambient"], episodes[episodes.source == "wearables"]
    typical = worn.groupby(["number", "item"], as_index=False)[ALL_CHANCES].mean()
    unclear = (ambient.company == "unclear").groupby([ambient.number, ambient.item]).mean().reset_index(name="X")
    gaps = gaps.drop_duplicates(["number", "item"])
    parts = [
        ambient[["number"]].assign(event="did(" + ambient.item + "," + ambient.company + ")"),
        unclear[["number", "X"]].assign(event="unclear_share(" + unclear.item + ",X)"),
        *(
            typical[["number", *columns]]
            .set_axis(["number", *PAYLOAD], axis=1)
            .assign(event=f"worn({scale}," + typical.item + ",P0,P1,P2,P3)")
            for scale, columns in CHANCES.items()
        ),
        reports[["number"]].assign(event="reported(" + reports.item + "," + reports.level.astype("str") + ")"),
        gaps[["number"]].assign(event="gap(" + gaps.item + ")"),
        pd.DataFrame({"number": periods.index[periods.seen], "event": "seen_today"}),
        pd.DataFrame({"number": periods.index[periods.away], "event": "away_today"}),
        pd.DataFrame({"number": periods.index, "event": "assess"}),
    ]
    events = pd.concat([part for part in parts if len(part)]).sort_values("number", kind="stable", ignore_index=True)
    events = events.rename(columns={"number": "episode"}).astype({"event": "category"})
    return events.assign(time=events.groupby("episode").cumcount())
