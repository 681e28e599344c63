"""From a recording to its scores, a stage at a time."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from adl.barthel.ambient import Ambient, ambient_episodes
from adl.barthel.carers import read_reports
from adl.barthel.gaps import Health, as_gaps, sensor_health
from adl.barthel.knowledge import Knowledge
from adl.barthel.levels import levels
from adl.barthel.streams import Stage
from adl.barthel.wearable import ALL_CHANCES, wearable_episodes, with_movements
from adl.barthel.windows import Windows, cut, day_of
from adl.home import describe, require_one_episode
from ec.errors import InputError, Place
from ec.readers import Source, as_written, holds_events, read_events, read_labels, read_log, require_zone
from ec.readers.facts import read_facts
from ec.readers.file import each
from ec.syntax.program import read_source

if TYPE_CHECKING:
    from fault.sensors import Rules

COLUMNS = ["period", "item", "status", "soft", "level", *ALL_CHANCES]
COLUMNS += ["episodes", "source", "sensor_level", "reported_level", "note"]
EPISODE_COLUMNS = ["episode", "time", "item", "source", "company", "p_company", "sensor", *ALL_CHANCES]
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scoring:
    """The scores, and all that they rest on. Every table but `scores` has an `episode` column."""

    scores: pd.DataFrame
    episodes: pd.DataFrame
    windows: Windows
    health: Health
    ambient: Ambient | None
    recording: pd.DataFrame  # the sensor log, or else the wearables' readings
    local_stamps: bool
    sensors: pd.DataFrame | None
    activities: pd.DataFrame | None
    stages: dict[str, Stage]  # by source
    knowledge: Knowledge

    def episode_table(self) -> pd.DataFrame:
        """The episodes behind the scores, without the columns that this recording has no use for."""
        unused = [] if "episode" in self.scores else ["episode"]
        if not (self.episodes.source == "wearables").any():
            unused += ALL_CHANCES
        return self.as_written(self.episodes.drop(columns=unused))

    def as_written(self, table: pd.DataFrame) -> pd.DataFrame:
        """`table` with no offsets on its times, if the recording had none."""
        like = pd.DataFrame()
        like.attrs["local_stamps"] = self.local_stamps
        return as_written(table, like)


def barthel(recording: Source, home: Source | None = None, **options: Any) -> pd.DataFrame:
    """A row per period and item. It takes the arguments of `score`, and gives only the table."""
    return score(recording, home, **options).scores


def score(
    recording: Source,
    home: Source | None = None,
    *,
    wearables: Source | None = None,
    activities: Source | None = None,
    reports: Source | None = None,
    rules: "Rules | str | Path | None" = None,
    knowledge: Sequence[str | Path] = (),
    tz: str | None = None,
    strict: bool = False,
    progress: Callable[[str], None] = lambda stage: None,
) -> Scoring:
    """Score a sensor log, or an events table of wearables' readings.

    `wearables` are such readings beside a log. `activities` is a recogniser's folder, or a labels table.
    `reports` is a table `time, item, level`. With no fault `rules`, they are learned from the log's start.
    """
    known = Knowledge(knowledge)
    progress("Reading")
    has_log = not holds_events(recording)
    if not has_log and any(other is not None for other in (home, wearables, activities, rules)):
        hint = "give the sensor log first, and these readings with --wearables"
        raise InputError("an events table is scored with no sensors table, fault rules or activities", hint=hint)
    main = read_log(recording, home=home, tz=tz, strict=strict) if has_log else _readings(recording, tz, strict)
    if main.empty:
        raise InputError("the recording has no readings")
    require_zone(main)
    zone = tz or getattr(main.time.dtype, "tz", None)  # local stamps in the other tables are in the recording's zone
    local_stamps = main.attrs.pop("local_stamps", False)  # so that times keep their zone from stage to stage
    split = "episode" in main
    main = main if split else main.assign(episode=0)
    like_main = partial(_like, main, split)
    reported = like_main("reports", read_reports(reports, known, zone))
    worn = None if has_log else main
    if wearables is not None:
        worn = like_main("wearables", _readings(wearables, zone, strict))

    found, shown, stages = [], set(), {}
    sensors, recognised, ambient, health = None, None, None, Health(as_gaps([], main), as_gaps([], main), [])
    if has_log:
        sensors = describe(main, home)
        progress("Checking the sensors")
        health = sensor_health(main, sensors, rules, known)
        progress("Finding what was done")
        if activities is not None:
            recognised = like_main("activities", _recognised(activities, main, home, known, zone))
        ambient = ambient_episodes(main, sensors, health.gaps, recognised, known)
        health = health._replace(gaps=as_gaps([health.gaps, ambient.overlong], main))
        found.append(ambient.episodes.assign(source="ambient"))
        stages["ambient"] = ambient.stage
        shown |= set(ambient.affects.item)
    if worn is not None:
        progress("Pooling the wearables' readings")
        stages["wearables"] = with_movements(worn, known)
        found.append(wearable_episodes(stages["wearables"]).assign(source="wearables"))
        shown |= {item for _, item, _ in known.stage("wearable").facts("scores", 3)}

    progress("Scoring")
    types = {**main.dtypes[["episode", "time"]], **dict.fromkeys(["item", "company", "sensor"], "str")}
    episodes = pd.concat(found).reindex(columns=EPISODE_COLUMNS).astype(types)
    episodes = episodes.sort_values(["episode", "time"], ignore_index=True)
    affects = ambient.affects if ambient else pd.DataFrame(columns=["sensor", "item"], dtype="str")
    windows = cut(_spans([main] if worn is None else [main, worn]), episodes, reported, health.gaps, affects, known)
    _warn_of_unused(reported, windows)
    scores = levels(windows, known.needs.drop(list(shown), errors="ignore"), known)
    scores = scores[["episode", *COLUMNS] if split else COLUMNS]
    return Scoring(scores, episodes, windows, health, ambient, main, local_stamps, sensors, recognised, stages, known)


def _readings(source: Source, tz: str | None, strict: bool) -> pd.DataFrame:
    """An events table, from tables or from files of `happensAt` facts."""
    parts = []
    for part in each(source):
        if not isinstance(part, pd.DataFrame) and Path(part).suffix.lower() == ".pl":
            file, part = Path(part), read_facts(read_source(Path(part)))
            if part is None:
                raise InputError(
                    "this file must hold only happensAt facts", Place(str(file)), "pass rules with --knowledge"
                )
        parts.append(part)
    return read_events(parts, tz=tz, strict=strict)


def _recognised(
    activities: Source, log: pd.DataFrame, home: Source | None, knowledge: Knowledge, tz: str | None
) -> pd.DataFrame:
    if isinstance(activities, str | Path) and Path(activities).is_dir():
        from adl.activities import recognise

        return recognise(log, activities, home=home, knowledge=knowledge.extra)
    return read_labels(activities, tz=tz)


def _like(main: pd.DataFrame, split: bool, name: str, table: pd.DataFrame) -> pd.DataFrame:
    """A further table with the recording's kind of times and episodes."""
    times = [column for column in ("time", "start", "end") if column in table]
    if table.empty:
        return table.assign(**dict.fromkeys(times, main.time.iloc[:0]), episode=main.episode.iloc[:0])
    if split and "episode" not in table:
        raise InputError(f"the recording has an episode column, so the {name} need one too")
    if split:
        known = table.episode.astype("str").isin(main.episode.drop_duplicates().astype("str"))
        if not known.all():
            strangers = ", ".join(table.episode[~known].astype("str").unique())
            logger.warning("The recording lacks these episodes, so their %s were not used: %s", name, strangers)
        table = table[known].astype({"episode": main.episode.dtype})
    else:
        require_one_episode(table, name)
        table = table.assign(episode=0)
    for column in times:
        if (table[column].dtype.kind == "i") != (main.time.dtype.kind == "i"):
            raise InputError(f"the {name} and the recording must both have dates, or both whole numbers, for times")
        if table[column].dtype.kind != "i" and (table[column].dt.tz is None) != (main.time.dt.tz is None):
            raise InputError(f"of the {name} and the recording, only one gives its time zone", hint="pass --tz ZONE")
    table.attrs.pop("local_stamps", None)
    return table.astype(dict.fromkeys(times, main.time.dtype))


def _spans(tables: list[pd.DataFrame]) -> pd.DataFrame:
    spans = [table.groupby("episode", observed=True).time.agg(first="min", last="max") for table in tables]
    return pd.concat(spans).groupby("episode", observed=True).agg({"first": "min", "last": "max"}).reset_index()


def _warn_of_unused(reports: pd.DataFrame, windows: Windows) -> None:
    last = windows.periods.groupby("episode", observed=True).day.max()
    if len(reports) and windows.reports.empty and (day_of(reports.time) < windows.periods.day.min()).all():
        logger.warning("The carers' reports are all too long before the recording's first day, and were not used")
    if late := int((day_of(reports.time) > reports.episode.map(last).astype(float)).sum()):
        logger.warning("%d of the carers' reports are dated after the recording's last day, and were not used", late)
