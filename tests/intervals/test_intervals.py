"""`ec intervals`, and its true probabilities against every possible world."""

import io
from itertools import product

import numpy as np
import pandas as pd
import pytest

import ec

PAPER = "".join(f"{p}::holdsAt(f, {t}).\n" for t, p in enumerate([0, 0.5, 0.7, 0.9, 0.4, 0.1, 0, 0, 0.5, 1]))
LAMP = """
initiatedAt(lit, T) :- happensAt(up, T).
terminatedAt(lit, T) :- happensAt(down, T).
initiatedAt(warm, T) :- happensAt(heat, T), holdsAt(lit, T).
expires(warm, 4 s).
initiatedAt(night, T) :- happensAt(dusk, T).
holdsAt(gloomy, T) :- holdsAt(night, T), not holdsAt(lit, T).
"""
MORNING = pd.Timestamp("2024-03-01 08:00")


def events(*rows, columns=("time", "event", "probability")):
    return pd.DataFrame(rows, columns=columns)


def spans(table):
    return list(zip(table["start"], table["end"], strict=True))


@pytest.mark.parametrize(
    ("method", "expected"),
    [("threshold", [(1, 4), (8, 10)]), ("piec", [(1, 6), (7, 10)]), ("piec-all", [(0, 5), (1, 6), (7, 10)])],
)
def test_the_standard_example(cli, tmp_path, method, expected):
    (tmp_path / "f.pl").write_text(PAPER)
    result = cli("intervals", tmp_path / "f.pl", "--query", "holdsAt(f=true,T)", "--method", method, "--format", "csv")
    table = pd.read_csv(io.StringIO(result.stdout))
    assert list(table.columns[:5]) == ["start", "end", "fluent", "value", "probability"]
    assert spans(table) == expected


def test_equal_means_can_have_different_histories():
    once = ec.intervals(ec.parse(LAMP), events((0, "up", 0.6)), queries="lit", until=3)
    afresh = ec.intervals(ec.parse("0.6::holdsAt(lit, T) :- between(1, 3, T)."), queries="lit", between=(1, 4))
    columns = ["start", "end", "probability", "throughout", "sometime"]
    assert once[columns].iloc[0].tolist() == pytest.approx([1, 4, 0.6, 0.6, 0.6])
    assert afresh[columns].iloc[0].tolist() == pytest.approx([1, 4, 0.6, 0.6**3, 1 - 0.4**3])


def every_world(rows, stamp):
    """The weight of each way that the uncertain rows can go, and whether each fluent holds in it at seconds 0 to 14."""
    worlds = list(product([False, True], repeat=len(rows)))
    weights = np.prod(np.where(worlds, rows["probability"], 1 - rows["probability"]), axis=1)
    frame = events((0, "tick", 1.0), (3, "dusk", 1.0), (14, "tick", 1.0))
    certain = pd.concat([each.assign(episode=n) for n, kept in enumerate(worlds) for each in (frame, rows[list(kept)])])
    found = ec.run(ec.parse(LAMP), certain.assign(time=stamp(certain["time"]), probability=1.0))
    holds = {name: np.zeros((len(worlds), 16), bool) for name in ("lit", "warm", "gloomy", "night")}
    second = {stamp(t): t for t in range(16)}
    for row in found.itertuples():
        holds[row.fluent][row.episode, second[row.time] :] = row.probability == 1
    return pd.concat([frame, rows]), weights, holds


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("wall_clock", [False, True])
def test_histories_agree_with_every_world(seed, wall_clock):
    random = np.random.default_rng(seed)
    stamp = (lambda t: MORNING + pd.to_timedelta(t, "s")) if wall_clock else (lambda t: t)
    kinds = ["up", *random.choice(["up", "down", "heat"], 5)]
    times = np.sort(random.choice(11, 6, replace=False))
    rows, weights, holds = every_world(events(*zip(times, kinds, random.uniform(0.3, 0.9, 6), strict=True)), stamp)
    if seed % 2:  # hindsight
        rows = pd.concat([rows, events((12, "lit=true", True), columns=("time", "event", "evidence"))])
        weights = weights * holds["lit"][:, 12] / (weights @ holds["lit"][:, 12])
    rows = rows.assign(time=stamp(rows["time"]))
    ways = [{"threshold": 0.3}, {"method": "piec" if wall_clock else "piec-all"}, {"between": (stamp(4), stamp(9))}]
    for way in ways:
        table = ec.intervals(ec.parse(LAMP), rows, queries=list(holds), **way)
        assert len(table)
        for row in table.itertuples():
            start, end = ((t - MORNING).total_seconds() if wall_clock else t for t in (row.start, row.end))
            held = holds[row.fluent][:, int(start) : int(np.ceil(end)) + (wall_clock and row.open)]
            assert (row.throughout, row.sometime) == pytest.approx((weights @ held.all(1), weights @ held.any(1)))
            if not wall_clock:
                assert row.probability == pytest.approx(weights @ held.mean(1))


def test_filtering_uses_no_later_evidence():
    columns = ("time", "event", "probability", "evidence")
    rows = events((0, "up", 0.6, None), (9, "lit=true", 1, True), columns=columns)
    for mode, expected in (("filter", 0.6), ("smooth", 1)):
        table = ec.intervals(ec.parse(LAMP), rows, queries="lit", between=(2, 5), mode=mode)
        assert table["throughout"].tolist() == pytest.approx([expected])


def test_intervals_stay_within_their_episodes():
    rows = events((0, "up", 0.8), (60, "tick", 1), (0, "up", 0.9), (30, "down", 1), (40, "up", 0.7))
    rows = rows.assign(episode=["a", "a", "b", "b", "b"], time=MORNING + pd.to_timedelta(rows["time"], "s"))
    table = ec.intervals(ec.parse(LAMP), rows, queries="lit")
    seconds = [((start - MORNING).seconds, (end - MORNING).seconds) for start, end in spans(table)]
    assert (table["episode"].tolist(), seconds) == (["a", "b", "b"], [(0, 60), (0, 30), (40, 40)])
    assert table["open"].tolist() == [True, False, True]
    assert table["throughout"].tolist() == pytest.approx([0.8, 0.9, 0.7])


def test_a_flicker_within_one_stamp_is_no_break():
    rows = events(
        (0, "up", 0.8, 0),
        (5, "down", 1, 0),
        (5, "up", 0.9, 1),
        (9, "down", 1, 0),
        columns=("time", "event", "probability", "substep"),
    )
    table = ec.intervals(ec.parse(LAMP), rows.assign(time=MORNING + pd.to_timedelta(rows["time"], "s")), queries="lit")
    assert table["throughout"].tolist() == pytest.approx([0.8 * 0.9])


def test_far_apart_integer_times():
    start = 1_700_000_000_000
    rows = events((start, "up", 0.8), (start + 10**9, "down", 0.75), (start + 10**11, "tick", 1))
    table = ec.intervals(ec.parse(LAMP), rows, queries="lit", method="piec")
    assert spans(table) == [(start + 1, start + 1 + 2 * 10**9)]
    assert table[["throughout", "sometime"]].iloc[0].tolist() == pytest.approx([0.2, 0.8])


def test_query_takes_the_place_of_the_files_own():
    program = ec.parse(LAMP + "query(holdsAt(night, T)). query(holdsAt(lit, 2)).")
    rows = events((0, "up", 1), (1, "dusk", 1))
    assert ec.intervals(program, rows)["fluent"].tolist() == ["night"]
    assert ec.intervals(program, rows, queries="lit")["fluent"].tolist() == ["lit"]


@pytest.mark.parametrize("table_format", ["table", "csv", "json"])
def test_no_intervals_is_an_empty_table(cli, tmp_path, table_format):
    (tmp_path / "lamp.pl").write_text(LAMP)
    (tmp_path / "e.csv").write_text("time,event,probability\n2024-03-01 08:00,up,0.2\n")
    result = cli("intervals", tmp_path / "lamp.pl", tmp_path / "e.csv", "--method", "piec", "--format", table_format)
    assert (result.exit_code, len(result.stdout.splitlines())) == (0, 1)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"queries": "holdsAt(lit, '2024-03-01 08:00')"}, "has no intervals"),
        ({"queries": "happensAt(up, T)"}, "only at instants"),
        ({"threshold": 50}, "is a probability"),
        ({"method": "piec-all"}, "have no end"),
        ({"method": "best"}, "no method best"),
        ({"between": (3, 4)}, "are stamps"),
        ({"between": ("2024-03-01 09:00", "2024-03-01 08:00")}, "ends after it starts"),
        ({"between": ("2024-03-01 07:00", "2024-03-01 08:00")}, "within the recording"),
    ],
)
def test_refusals(given, message):
    with pytest.raises(ec.InputError, match=message):
        ec.intervals(ec.parse(LAMP), events((MORNING, "up", 0.8)), **given)
