import pandas as pd
import pytest

import ec
from adl.activities import evaluate, label, recognise

HOME = pd.DataFrame(
    [
        ("bed", "pressure", "bedroom", "bed"),
        ("door", "contact", "hall", "front_door"),
        ("hall", "motion", "hall", None),
        ("lounge", "motion", "living_room", None),
        ("kitchen", "motion", "kitchen", None),
        ("bathroom", "motion", "bathroom", None),
        ("flush", "water", "bathroom", "toilet"),
        ("shower", "water", "bathroom", "shower"),
    ],
    columns=["sensor", "kind", "room", "object"],
)


def log_of(story):
    """`8:00 hall` is a brief firing, and `8:00-8:10 shower` a long one."""
    rows = []
    for part in story.split(","):
        times, sensor = part.split()
        on, *off = (pd.Timestamp(f"2024-03-04 {time}") for time in times.split("-"))
        rows += [(on, sensor, "ON"), (off[0] if off else on + pd.Timedelta("2s"), sensor, "OFF")]
    return pd.DataFrame(rows, columns=["time", "sensor", "value"])


def told(story, **options):
    spans = recognise(log_of(story), home=HOME, **options)
    return ", ".join(f"{span.start:%H:%M}-{span.end:%H:%M} {span.activity}" for span in spans.itertuples())


@pytest.mark.parametrize(
    ("story", "activities"),
    [
        ("9:00 hall, 9:01 door, 11:00 door, 11:01 lounge", "09:01-11:00 outing"),
        ("9:00 hall, 9:01 door, 9:03 lounge, 11:00 lounge", ""),
        ("9:01 door, 11:00 door, 15:00 lounge", "09:01-11:00 outing"),
        ("12:00 kitchen, 12:03 kitchen, 12:07 kitchen, 12:08 lounge", "12:00-12:08 meal"),
        ("12:00 kitchen, 12:01 lounge", ""),
        ("8:00 bathroom, 8:01-8:20 shower, 8:21 hall", "08:00-08:21 washing"),
        ("8:00 bathroom, 8:02 flush, 8:03-8:10 shower, 8:11 hall", "08:00-08:03 toileting, 08:03-08:11 washing"),
        (
            "0:30-3:00 bed, 3:01 bathroom, 3:03 flush, 3:05-7:00 bed, 7:01 lounge",
            "00:30-03:01 sleep, 03:01-03:05 night_toilet, 03:05-07:01 sleep",
        ),
        ("0:30-7:00 bed, 2:00 kitchen, 2:03 kitchen, 2:30 bathroom, 7:01 lounge", "00:30-07:01 sleep"),
        ("14:00-14:03 bed, 14:04 lounge", ""),
    ],
)
def test_stories(story, activities):
    assert told(story) == activities


def test_filter_learns_of_an_outing_only_from_the_silence():
    assert told("9:01 door, 11:00 door, 11:01 lounge", mode="filter") == "09:11-11:00 outing"


def test_a_setting_changes_the_answer():
    assert told("9:01 door, 11:00 door, 11:01 lounge", knowledge=[ec.parse("long_after(door, 3 h).")]) == ""


def test_episodes_and_simultaneous_rows():
    log = log_of("12:00 lounge, 12:00 kitchen, 12:03 kitchen, 12:08 lounge")
    both = pd.concat([log.assign(episode="b"), log.assign(episode="a")])
    assert recognise(both, home=HOME)["activity"].tolist() == ["meal", "meal"]
    assert label(both, home=HOME)["probability"].between(0.5, 1).all()


def test_a_home_with_no_rooms_is_refused():
    with pytest.raises(ec.InputError, match="where the sensors are"):
        recognise(log_of("9:00 M01, 9:05 M02"))


def test_the_simulated_resident_sleeps_and_goes_out(house):
    found = recognise(house.events, home=house.sensors)
    for ours, theirs in (("sleep", "sleep"), ("outing", "out"), ("washing", "bathe")):
        spans = found[found["activity"] == ours]
        truth = house.labels[house.labels["activity"] == theirs]
        middles = truth["start"] + (truth["end"] - truth["start"]) / 2
        assert len(middles)
        assert all(((spans["start"] <= middle) & (middle <= spans["end"])).any() for middle in middles)


def test_the_rules_are_scored_in_their_own_words(house):
    scores = evaluate(house.events, house.labels, home=house.sensors, methods="rules").activities.set_index("activity")
    assert set(scores.index) <= {"sleep", "night_toilet", "toileting", "washing", "meal", "outing", "other"}
    assert scores["f1"]["meal"] > 0.8


def test_constraints_apply_and_a_misspelt_one_is_refused():
    story = "2:00 kitchen, 2:03 kitchen, 2:08 lounge, 12:00 kitchen, 12:03 kitchen, 12:08 lounge"
    assert told(story, knowledge=[ec.parse("impossible(meal, T) :- timeOfDay(1:00, 5:00, T).")]) == "12:00-12:08 meal"
    with pytest.raises(ec.InputError, match=r"mine\.pl:1.*there is no activity meals"):
        told(story, knowledge=[ec.parse("impossible(meals, _).", "mine.pl")])
