"""`ec run --plot`."""

import numpy as np
import pandas as pd
import pytest

import ec


def test_a_query_for_one_time_is_drawn_over_all_the_time(shared):
    curve, events = ec.chart(shared / "reference/cases/fusion.pl").vconcat
    assert curve.data["time"].tolist() == [0, 11, 12, 41]
    assert curve.data["probability"].tolist() == pytest.approx([0, 0.8, 0.94, 0.94])
    assert events.data[["event", "time"]].to_numpy().tolist() == [["kinect_sitting", 10], ["wwu_sitting", 11]]


def test_a_long_run_is_thinned_and_keeps_a_brief_peak():
    chances = np.random.default_rng(0).uniform(0, 0.2, 30_000)
    chances[12_345] = 0.99
    events = pd.DataFrame({"time": np.arange(30_000), "event": "blip", "probability": chances})
    curve, marks = ec.chart(ec.parse("holdsAt(f, T) :- happensAt(blip, T)."), events).vconcat
    assert len(curve.data) < 4_000
    assert len(marks.data) < 400
    assert curve.data.loc[curve.data["probability"].idxmax()].tolist() == [12_345, 0.99]


def test_stamps_are_drawn_on_the_clock_of_the_home(tutorial):
    curve, _ = ec.chart("night.pl", "night.csv", tz="Asia/Tokyo").vconcat
    assert pd.to_datetime(curve.data["time"][1], unit="ms") == pd.Timestamp("2025-03-04 03:25")


def test_names_stay_text_in_the_picture(cli, tutorial):
    (tutorial / "odd.csv").write_text("time,event\n1,wwu('<script>x</script>')\n")
    assert cli("run", "posture.pl", "odd.csv", "--plot", "odd.html").exit_code == 0
    page = (tutorial / "odd.html").read_text("utf-8")
    assert "&lt;script&gt;" in page
    assert "<script" not in page


def test_nothing_to_draw_still_gives_a_picture(cli, tutorial):
    assert cli("run", "posture.pl", "--plot", "empty.svg").exit_code == 0
    assert "Probability over time" in (tutorial / "empty.svg").read_text("utf-8")


def test_an_unknown_format_is_refused_before_the_run(cli, tutorial):
    result = cli("run", "sitting.pl", "--plot", "picture.bmp")
    assert (result.exit_code, result.stdout) == (2, "")
