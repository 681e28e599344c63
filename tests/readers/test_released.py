"""Files as version 0.1.0 wrote them, from made-up logs."""

import shutil
from pathlib import Path

import pytest

from ec.readers import read_labels, read_log, read_sensors

RELEASED = Path(__file__).with_name("released")


@pytest.mark.parametrize("ending", ["csv", "json", "parquet"])
def test_a_converted_log(ending, rows):
    assert rows(read_log(RELEASED / f"converted.{ending}")) == [
        ("2025-03-03 07:00:00+01:00", "=bed", "ON"),
        ("2025-03-03 07:00:01.500000+01:00", "kitchen, motion", "ON"),
        ("2025-03-03 07:00:02+01:00", "power", 3.5),
        ("2025-03-03 07:00:03+01:00", "tv", "playing"),
        ("2025-03-03 07:00:04+01:00", "=bed", "unavailable"),
    ]


def test_a_drafted_sensors_table():
    sensors = read_sensors(RELEASED / "draft.csv")
    assert sensors[["sensor", "kind", "room", "object"]].fillna("").to_numpy().tolist() == [
        ["=bed", "pressure", "bedroom", "bed"],
        ["kitchen, motion", "motion", "kitchen", ""],
        ["power", "analog", "unknown", ""],
        ["tv", "power", "living_room", "tv"],
    ]


def test_a_simulated_home_is_scored_and_may_be_replaced(cli, tmp_path):
    home = shutil.copytree(RELEASED / "home", tmp_path / "home")
    assert (len(read_log(home / "events.csv")), read_labels(home / "labels.csv").activity[0]) == (39, "sleep")
    given = ["--home", home / "sensors.csv", "--reports", home / "reports.csv", "--format", "csv"]
    assert "2025-03-03,bowels,assessed,2," in cli("barthel", home / "events.csv", *given).stdout
    assert cli("simulate", "--days", 1, "--out", home).exit_code == 0
