"""A sensors table drafted from a log: from the sensors' names, and where those say too little, their behaviour."""

import logging
import re
from dataclasses import asdict, dataclass, field

import numpy as np
import pandas as pd

from ec.readers import vocabulary
from ec.readers.file import Source
from ec.readers.log import read_log
from ec.readers.order import ticks
from ec.readers.sensors import UNKNOWN, read_sensors
from ec.readers.values import OFF, ON

logger = logging.getLogger(__name__)

ROWS_STUDIED = 500_000
FEWEST_PULSES = 10
# A motion sensor fires often and lets go by itself, within seconds or a few minutes.
MOTION_PULSES_A_DAY, MOTION_SECONDS = 20, 300
# A bed is on for hours, on most days, and mostly off.
BED_SECONDS, BED_SHARE_OF_DAYS, BED_SHARE_OF_TIME = 3 * 3600, 0.5, 0.6
# A sensor is in the room of those that fire within half a minute of it, if they mostly agree.
NEAR_SECONDS, AGREEMENT = 30, 0.7
NAMES_SHOWN = 8


@dataclass
class Guess:
    sensor: str
    kind: str | None = None
    room: str | None = None
    object: str | None = None
    notes: list[str] = field(default_factory=list)


def describe(log: pd.DataFrame, home: Source | None = None) -> pd.DataFrame:
    """The sensors table `home`, or else a draft, for a log from `read_log`. Either way the user is told of gaps."""
    if home is None:
        logger.info("No --home given: using a draft sensors table. See it with `ec home init`, and correct it.")
        return read_sensors(draft_sensors(log))
    sensors = read_sensors(home)
    if not (absent := sorted(set(log["sensor"].unique()) - set(sensors["sensor"]))):
        return sensors
    shown = ", ".join(absent[:NAMES_SHOWN]) + ", ..." * (len(absent) > NAMES_SHOWN)
    logger.warning(f"warning: not in the sensors table, so of unknown kind and room: {shown}")
    completed = pd.concat([sensors, pd.DataFrame({"sensor": absent})])
    completed.attrs = sensors.attrs
    return read_sensors(completed)


def draft_sensors(source: Source) -> pd.DataFrame:
    """For a log: sensor, kind, room, object, and a note on whatever does not come from the name."""
    is_read = isinstance(source, pd.DataFrame) and "number" in source
    log: pd.DataFrame = source if is_read else read_log(source, needs_zone=False)
    about = log.attrs.get("about", {})
    numeric = log["value"].isna().groupby(log["sensor"], observed=True).mean() > 0.5
    guesses = {name: _from_name(name, about.get(name, ""), is_numeric) for name, is_numeric in sorted(numeric.items())}
    if log["time"].dtype.kind == "M":
        pulses = _pulses(log[log["value"].isin([ON, OFF])][:ROWS_STUDIED])
        _kinds_from_behaviour(guesses, pulses)
        _rooms_from_neighbours(guesses, pulses)
    table = pd.DataFrame(map(asdict, guesses.values()), columns=["sensor", "kind", "room", "object", "notes"])
    table["note"] = table.pop("notes").map("; ".join)
    return table.astype("str").fillna({"kind": UNKNOWN, "room": UNKNOWN})


def _from_name(name: str, about: str, numeric: bool) -> Guess:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", f"{name} {about}".removeprefix("binary_sensor."))
    words = " ".join(re.findall(r"[^\W\d_]+", spaced.lower())).replace("bed room", "bedroom")

    def has(phrases: str) -> bool:
        return bool(re.search(rf"\b({phrases.replace(', ', '|').replace(' ', ' ?')})\b", words))

    room = next((room for room, phrases in vocabulary.ROOMS.items() if has(phrases)), None)
    if has(vocabulary.HOUSEKEEPING):
        return Guess(name, "analog" if numeric else UNKNOWN, room or UNKNOWN)
    kind = next((kind for kind, phrases in vocabulary.KINDS.items() if has(phrases)), None)
    thing = next((thing for thing, (phrases, _, _) in vocabulary.OBJECTS.items() if has(phrases)), None)
    if thing == "door" and has("outside, entry, entrance"):
        thing = "front_door" if words.endswith("door") or kind == "contact" else None
    if thing in ("door", "front_door") and kind == "motion":  # it watches the doorway, and says nothing of the door
        thing, room = None, room or ("hall" if thing == "front_door" else None)
    if thing == "toilet" and not has("flush, seat") and (kind == "motion" or has(vocabulary.PRESENCE)):
        thing = thing if room == "bathroom" else None
    _, usual_kind, usual_room = vocabulary.OBJECTS[thing] if thing else (None, None, None)
    room = room or usual_room or ("kitchen" if has(vocabulary.KITCHEN_THINGS) else None)
    if words.endswith("door"):
        usual_kind = "contact"
    if has("toilet seat"):
        thing = "toilet"
    if has(vocabulary.PRESENCE) and usual_kind != "pressure":
        kind = kind or "motion"
    if casas := re.fullmatch(r"([A-Z]{1,2})\d+", name):
        kind = vocabulary.CASAS_KINDS.get(casas[1], kind)
    return _refined(Guess(name, "analog" if numeric else kind or usual_kind, room, thing))


def _refined(guess: Guess) -> Guess:
    if guess.object == "chair" and guess.room in ("kitchen", "dining_room"):
        guess.object = "dining_chair"
    if guess.object == "sink" and guess.room in ("bathroom", "toilet"):
        guess.object = "basin"
    return guess


def _pulses(switchings: pd.DataFrame) -> pd.DataFrame:
    """Each ON: its sensor, its time in seconds, and its length if an OFF follows."""
    rows = pd.DataFrame({"sensor": switchings["sensor"], "second": ticks(switchings["time"].dt.as_unit("us")) / 1e6})
    rows["on"] = switchings["value"] == ON
    following = rows.groupby("sensor", observed=True)[["second", "on"]].shift(-1)
    rows["length"] = (following["second"] - rows["second"]).where(following["on"].eq(False))
    return rows[rows["on"]]


def _kinds_from_behaviour(guesses: dict[str, Guess], pulses: pd.DataFrame) -> None:
    days = max((pulses["second"] // 86_400).nunique(), 1)
    has_bed = any(guess.object == "bed" for guess in guesses.values())
    for name, lengths in pulses.groupby("sensor", observed=True)["length"]:
        guess = guesses[name]
        if guess.kind or (len(lengths) < FEWEST_PULSES and not guess.room):
            continue
        sleeps = (lengths > BED_SECONDS).sum() >= max(FEWEST_PULSES / 2, BED_SHARE_OF_DAYS * days)
        if sleeps and lengths.sum() < BED_SHARE_OF_TIME * days * 86_400 and guess.room == "bedroom" and not has_bed:
            guess.kind, guess.object = "pressure", "bed"
            guess.notes.append("a bed, since it is on for hours on most days")
        elif not lengths.median() > MOTION_SECONDS and (guess.room or len(lengths) >= MOTION_PULSES_A_DAY * days):
            guess.kind = "motion"
            guess.notes.append("motion, since it fires in short pulses")


def _rooms_from_neighbours(guesses: dict[str, Guess], pulses: pd.DataFrame) -> None:
    rooms = {name: guess.room for name, guess in guesses.items() if guess.room not in (None, UNKNOWN)}
    pulses = pulses.assign(room=pulses["sensor"].astype("str").map(rooms)).sort_values("second")
    placed, unplaced = pulses[pulses["room"].notna()], pulses[pulses["room"].isna()]
    if placed.empty or unplaced.empty or len(set(rooms.values())) < 3:  # with fewer, most rooms have no name at all
        return
    near = pd.merge_asof(
        unplaced[["second", "sensor"]],
        placed[["second", "room"]],
        on="second",
        direction="nearest",
        tolerance=np.float64(NEAR_SECONDS),
    )
    for name, neighbours in near.groupby("sensor", observed=True)["room"]:
        votes, guess = neighbours.value_counts(), guesses[name]
        often = votes.sum() >= max(FEWEST_PULSES, len(neighbours) / 2)
        if guess.room is None and often and votes.iloc[0] >= AGREEMENT * votes.sum():
            guess.room = votes.index[0]
            guess.notes.append("the room of the sensors that fire with it")
            _refined(guess)
