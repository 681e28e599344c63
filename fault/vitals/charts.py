"""Pictures of signals with their verdicts, and of ROC curves."""

import altair as alt
import numpy as np
import pandas as pd

from ec.readers import Source
from fault.vitals.record import read_record, signal_columns, with_rows
from fault.vitals.weighing import VERDICTS

COLUMNS = 450  # a longer record is drawn by the extremes of this many stretches, so that no spike is lost
INK = "#333333"
COLOURS = alt.Scale(domain=VERDICTS, range=["#d55e00", "#0072b2", "#999999"])
SHAPES = alt.Scale(domain=VERDICTS, range=["triangle-up", "cross", "square"])


def chart(record: Source, verdicts: pd.DataFrame, *, width: int = 820, tz: str | None = None) -> alt.VConcatChart:
    """A panel for each signal, with the verdicts of `check` marked by shape and colour."""
    table = read_record(record, tz=tz)
    marks = with_rows(verdicts, table)
    parts = table.groupby("episode", observed=True, sort=False) if "episode" in table else [(None, table)]
    panels = []
    for episode, part in parts:
        here = marks[marks["row"].between(part.index[0], part.index[-1])]
        for signal in signal_columns(table):
            title = signal if episode is None else f"{episode}: {signal}"
            panel = _panel(part["time"], part[signal], here[here["signal"] == signal], title)
            panels.append(panel.properties(width=width, height=90))
    heading = alt.Title("Vital signs", subtitle="Not a medical device", anchor="start")
    return alt.vconcat(*panels, title=heading, spacing=8).configure_legend(orient="top", title=None)


def _panel(times: pd.Series, values: pd.Series, marks: pd.DataFrame, title: str) -> alt.LayerChart:
    stamped = pd.api.types.is_datetime64_any_dtype(times)
    if stamped:  # the record's own clock, drawn as UTC so that the viewer's zone does not shift it
        times = times.dt.tz_localize(None).dt.as_unit("ms").astype("int64")
    readings = values.replace(0, np.nan)
    column = pd.Series(np.arange(len(times)) * COLUMNS // len(times), times.index)
    present = readings.dropna().groupby(column)
    empty = column.drop_duplicates().loc[lambda first: ~first.isin(present.size().index)].index
    drawn = empty.union(present.idxmin()).union(present.idxmax())
    line = pd.DataFrame({"time": times[drawn], "value": readings[drawn]})

    # One mark for each verdict and stretch, at its most unusual reading. Where there is none, at the foot.
    foot = readings.min() if readings.count() else 0
    marks = marks.assign(column=column[marks["row"]].to_numpy(), value=marks["value"].replace(0, np.nan))
    marks = marks.sort_values("value", key=lambda value: -(value - readings.median()).abs())
    marks = marks.drop_duplicates(["column", "verdict"]).sort_values("verdict", ascending=False)
    points = pd.DataFrame(
        {
            "time": times[marks["row"]].to_numpy(),
            "value": marks["value"].fillna(foot - 0.15 * np.nan_to_num(readings.max() - foot)).to_numpy(),
            "verdict": marks["verdict"].astype(str).to_numpy(),
        }
    )
    domain = [int(times.iloc[0]), int(times.iloc[-1])]
    if stamped:
        axis = alt.Axis(format="%d %b %H:%M", tickCount=6, grid=False)
        x = alt.X("time:T", title=None, scale=alt.Scale(type="utc", domain=domain), axis=axis)
    else:
        x = alt.X("time:Q", title=None, scale=alt.Scale(domain=domain), axis=alt.Axis(grid=False))
    y = alt.Y("value:Q", title=title, scale=alt.Scale(zero=False), axis=alt.Axis(tickCount=4))
    alone = line[line["value"].notna() & line["value"].shift().isna() & line["value"].shift(-1).isna()]
    verdict = alt.Color("verdict:N", scale=COLOURS), alt.Shape("verdict:N", scale=SHAPES)
    return alt.LayerChart(
        layer=[
            alt.Chart(line).mark_line(strokeWidth=0.8, color=INK).encode(x, y),
            alt.Chart(alone).mark_circle(size=10, color=INK).encode(x, y),
            alt.Chart(points).mark_point(filled=True, opacity=0.9, size=45).encode(x, y, *verdict),
        ]
    )


def roc_chart(roc: pd.DataFrame) -> alt.FacetChart:
    """The curves of `evaluate`, a panel for each kind of fault. The axis stretches the low false-positive rates."""
    rates = alt.Axis(values=[0, 0.01, 0.05, 0.2, 0.5, 1], format=".0%")
    methods = alt.Scale(domain=list(dict.fromkeys(roc["method"])))
    curves = alt.Chart(roc.reset_index(names="point")).mark_line(strokeWidth=1.5)
    return (
        curves.encode(
            alt.X("fpr:Q", title="untouched readings blamed", scale=alt.Scale(type="sqrt"), axis=rates),
            alt.Y("tpr:Q", title="faults named", axis=alt.Axis(format=".0%")),
            alt.Color("method:N", scale=methods),
            alt.StrokeDash("method:N", scale=methods),
            alt.Order("point:Q"),
        )
        .properties(width=280, height=220)
        .facet(alt.Facet("fault:N", title=None, sort=list(dict.fromkeys(roc["fault"]))), columns=2)
    )
