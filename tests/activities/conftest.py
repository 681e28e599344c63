import pandas as pd
import pytest

from adl.activities import learn
from adl.simulation import simulate

START = pd.Timestamp("2024-03-04")


@pytest.fixture(scope="session")
def house():
    return simulate(days=6, seed=3)


@pytest.fixture(scope="session")
def routine():
    """Twelve days of a tiny home, as a log and labels. The twin fires with the stove, and the attic at random."""
    rows, labels = [], []
    plan = [
        (1, "sleep", ["bed"]),
        (8, "cook", ["stove", "twin"]),
        (10, "wash", ["tap"]),
        (18, "cook", ["stove", "twin"]),
    ]
    for day in range(12):
        for hour, activity, sensors in plan:
            start = START + pd.Timedelta(days=day, hours=hour, minutes=day)
            for turn in range(4):
                for lag, sensor in enumerate(sensors):
                    on = start + pd.Timedelta(seconds=30 * turn + lag)
                    rows += [(on, sensor, "ON"), (on + pd.Timedelta("5s"), sensor, "OFF")]
            labels.append((start, start + pd.Timedelta("5min"), activity))
        rows.append((labels[-1 - day % 4][0] + pd.Timedelta("50s"), "attic", "ON"))
        rows += [
            (START + pd.Timedelta(days=day, hours=14, seconds=n), "hall", v) for n, v in enumerate(["ON", "OFF"] * 3)
        ]
    log = pd.DataFrame(rows, columns=["time", "sensor", "value"]).sort_values("time", ignore_index=True)
    home = pd.DataFrame(
        [
            ("bed", "pressure", "bedroom", "bed"),
            ("stove", "motion", "kitchen", None),
            ("twin", "motion", "kitchen", None),
            ("tap", "water", "bathroom", "basin"),
            ("hall", "motion", "hall", None),
            ("attic", "contact", "attic", None),
        ],
        columns=["sensor", "kind", "room", "object"],
    )
    return log, pd.DataFrame(labels, columns=["start", "end", "activity"]), home


@pytest.fixture(scope="session")
def routine_model(routine):
    log, labels, home = routine
    return learn(log, labels, home=home)


@pytest.fixture
def routine_files(routine, tmp_path):
    paths = [tmp_path / f"{name}.csv" for name in ("events", "labels", "sensors")]
    for table, path in zip(routine, paths, strict=True):
        table.to_csv(path, index=False)
    return paths
