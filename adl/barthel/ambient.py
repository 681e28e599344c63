"""Episodes from sensors on rooms and things: what was done, and whether somebody else was there."""

from typing import NamedTuple

import numpy as np
import pandas as pd

import ec
from adl.barthel.gaps import as_gaps
from adl.barthel.knowledge import Knowledge
from adl.barthel.streams import Stage, arguments_of, duration, with_events
from adl.home import plain_name
from ec.readers import sensor_events

QUERIES = [
    "happensAt(did(Item, Sure), T)",
    "happensAt(door(Who), T)",
    "happensAt(second_person, T)",
    "happensAt(nothing_new, T)",
    "holdsAt(overlong(Sensor), T)",
]
SIGNS = r"^happensAt\((door\(\w+\)|second_person|nothing_new)\)$"


class Ambient(NamedTuple):
    episodes: pd.DataFrame  # episode, time, item, company, p_company, sensor
    signs: pd.DataFrame  # episode, time, event, sensor: what the judgement of company rests on
    visits: pd.DataFrame  # episode, start, end: when somebody else was there
    affects: pd.DataFrame  # sensor, item
    stage: Stage
    overlong: pd.DataFrame  # gaps in which a seat stayed on for too long


def ambient_episodes(
    log: pd.DataFrame, sensors: pd.DataFrame, gaps: pd.DataFrame, activities: pd.DataFrame | None, knowledge: Knowledge
) -> Ambient:
    """`log`, `gaps` and `activities` all have an `episode` column."""
    program = knowledge.for_home(sensors)
    facts = [f"across_stairs({ec.quote(a)}, {ec.quote(b)})." for a, b in _across_stairs(log, program, knowledge)]
    times = log.groupby("episode", observed=True).time
    beginnings = times.min().reset_index().assign(event="log_begins")
    extra = [beginnings, _gap_events(gaps)]
    if activities is not None:
        names = activities.activity.astype("str").map(plain_name).map(ec.quote)
        middle = activities.start + (activities.end - activities.start) // 2
        facts += [f"recognises({name})." for name in names.unique()]
        inside = middle.between(*(ends.reindex(activities.episode).array for ends in (times.min(), times.max())))
        extra.append(activities[["episode"]].assign(time=middle, event="recognised(" + names + ")")[inside])
    program += ec.parse("\n".join(facts), "<found in the log>")
    switches = log[log.value.isin(["ON", "OFF", "unavailable"])]
    stage = Stage(program, with_events(sensor_events(switches), extra))
    answers = ec.run(*stage, queries=QUERIES)
    overlong = _overlong(answers, program, log)
    answers = _with_sensor(answers[answers.probability >= 0.5], switches)

    signs = answers.assign(event=answers.fluent.astype("str").str.extract(SIGNS)[0]).dropna(subset="event")
    signs = signs[["episode", "time", "event", "sensor"]].reset_index(drop=True)
    signs.loc[signs.event == "nothing_new", "sensor"] = None
    episodes = answers.join(arguments_of(answers.fluent, "did", "item", "sure"), how="inner")
    company = _company(signs, beginnings, knowledge)
    visits = company.rename(columns={"time": "start"}).assign(end=company.groupby("episode").time.shift(-1))
    visits = visits[visits.p_company > knowledge.setting("company", "accompanied_above")].dropna()
    for gap in overlong.itertuples():
        visits = visits[(visits.episode != gap.episode) | (visits.end <= gap.start) | (visits.start >= gap.end)]
    affects = pd.DataFrame(sorted(set(program.facts("affects", 2))), columns=["sensor", "item"], dtype="str")
    return Ambient(
        _judged(episodes, company, signs, knowledge),
        signs,
        visits[["episode", "start", "end"]],
        affects,
        stage,
        overlong,
    )


def _overlong(answers: pd.DataFrame, program: ec.Program, log: pd.DataFrame) -> pd.DataFrame:
    found = []
    for sensor, limit in program.facts("longest_rest", 2):
        rows = answers[answers.fluent == f"overlong({ec.quote(sensor)})"]
        since = rows.time - duration(limit, log.time)
        rows = rows.assign(sensor=sensor, cause="overlong", start=since, end=rows.groupby("episode").time.shift(-1))
        found.append(rows[rows.probability >= 0.5])
    return as_gaps(found, log)


def _company(signs: pd.DataFrame, beginnings: pd.DataFrame, knowledge: Knowledge) -> pd.DataFrame:
    """The chance that somebody else is there, with hindsight, whenever it changes."""
    events = pd.concat([beginnings, signs.drop(columns="sensor")]).sort_values(["episode", "time"], kind="stable")
    company = ec.run(knowledge.stage("company"), events, queries=["holdsAt(company, T)"])
    return company[company.fluent == "company"].rename(columns={"probability": "p_company"})


def _judged(episodes: pd.DataFrame, company: pd.DataFrame, signs: pd.DataFrame, knowledge: Knowledge) -> pd.DataFrame:
    """Give each episode its chance of company, and the verdict that passes to the next stage."""
    episodes = _nearest(episodes, company[["episode", "time", "p_company"]]).fillna({"p_company": 0.0})
    doors = signs[signs.event.str.startswith("door")]
    wait = _nearest(episodes, doors[["episode", "time"]].assign(door=doors.time), "forward").door - episodes.time
    visit = duration(knowledge.setting("ambient", "duration", "visit"), episodes.time)
    sure = episodes.sure.mask(episodes.sure == "half_watched", np.where(wait <= visit, "unwatched", "sure"))
    alone = (episodes.p_company < knowledge.setting("company", "alone_below")) & (sure == "sure")
    accompanied = episodes.p_company > knowledge.setting("company", "accompanied_above")
    episodes["company"] = np.select(
        [alone, accompanied, sure == "unwatched"], ["alone", "accompanied", "unwatched"], "unclear"
    )
    return episodes[["episode", "time", "item", "company", "p_company", "sensor"]]


def _with_sensor(answers: pd.DataFrame, log: pd.DataFrame) -> pd.DataFrame:
    """Name the reading that set off each answer."""
    return _nearest(answers, log[["episode", "time", "sensor"]]).astype({"sensor": "str"})


def _nearest(rows: pd.DataFrame, history: pd.DataFrame, direction: str = "backward") -> pd.DataFrame:
    """Each row, with the nearest row of `history` at or before its time; or `forward`, at or after it."""
    rows = rows.astype({"episode": history.episode.dtype, "time": history.time.dtype})
    rows, history = (table.sort_values("time", kind="stable") for table in (rows, history))
    return pd.merge_asof(rows, history, on="time", by="episode", direction=direction).sort_values(
        "episode", kind="stable", ignore_index=True
    )


def _gap_events(gaps: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for gap in gaps[(gaps.sensor.notna() & (gaps.cause != "unavailable")) | (gaps.cause == "away")].itertuples():
        if gap.cause == "silent":  # its next reading ends that, and is believed
            rows.append((gap.episode, gap.start, f"unavailable({ec.quote(gap.sensor)})"))
            continue
        name, subject = ("absence", "") if gap.cause == "away" else ("fault", f"({ec.quote(gap.sensor)})")
        rows.append((gap.episode, gap.start, f"{name}_begins{subject}"))
        if not gap.open:
            rows.append((gap.episode, gap.end, f"{name}_ends{subject}"))
    return pd.DataFrame(rows, columns=["episode", "time", "event"])


def _across_stairs(log: pd.DataFrame, program: ec.Program, knowledge: Knowledge) -> list[tuple[str, str]]:
    """The pairs of rooms between which, going by the things used in them, one nearly always passes the stairs."""
    stairs = [name for (name,) in program.facts("stair_sensor", 1)]
    if not stairs:
        return []
    things = [name for name, *_ in [*program.facts("worked_by_hand", 1), *program.facts("seat", 2)]]
    rows = log[log.sensor.isin(things) | (log.sensor.isin(stairs) & (log.value == "ON"))]
    on_stairs = rows.sensor.isin(stairs)
    # Days on which the stairs' sensor never fired say nothing: it may have been dead.
    day = rows.time // 86400 if rows.time.dtype.kind == "i" else rows.time.dt.date
    uses = rows.assign(passes=on_stairs.cumsum())[~on_stairs & on_stairs.groupby(day).transform("any")]
    room = uses.sensor.astype("str").map({name: room for name, _, room in program.facts("sensor", 3)})
    moves = pd.DataFrame({"before": room.shift(), "after": room, "passed": uses.passes.diff() > 0})
    share = moves[moves.before != moves.after].groupby(["before", "after"]).passed.mean()
    return list(share.index[share >= knowledge.setting("ambient", "across_stairs_share")])
