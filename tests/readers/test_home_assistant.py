import json
import sqlite3
from contextlib import closing

import pytest

from ec import InputError
from ec.readers import convert, draft_sensors, read_log

DOOR, POWER = "binary_sensor.küche", "sensor.kettle_power"
MIDNIGHT = 1719792000


def told(source):
    table = convert(source, strict=True).table
    return [(time.minute, sensor, value) for time, sensor, value in table.itertuples(index=False)]


def at(minute):
    return f"2024-07-01T00:{minute:02}:00+00:00"


def test_download_grouped_by_entity_with_ragged_rows(write):
    download = f"""entity_id,state,last_changed,current_temperature,hvac_action
climate.hall,heat,2024-07-01T00:00:00.000Z,20.5,idle
climate.hall,heat,2024-07-01T00:04:00.000Z,20.1,heating
{POWER},0,2024-07-01T00:02:00.000Z
{DOOR},on,2024-07-01T00:01:00.000Z
{DOOR},unknown,2024-07-01T00:03:00.000Z
"""
    expected = [(0, "climate.hall", "heat"), (1, DOOR, "ON"), (2, POWER, "0"), (3, DOOR, "unavailable")]
    assert told(write(download)) == expected


def test_the_start_of_an_overlapping_download_is_no_event(write):
    def download(name, *states):
        return write("entity_id,state,last_changed\n" + "".join(f"{DOOR},{s},{at(m)}\n" for m, s in states), name)

    files = [download("a.csv", (1, "on"), (5, "off")), download("b.csv", (3, "on"), (5, "off"), (7, "on"))]
    assert told(files) == [(1, DOOR, "ON"), (5, DOOR, "OFF"), (7, DOOR, "ON")]


def test_rest_history(write):
    def state(entity, value, changed, updated):
        attributes = {"friendly_name": "Fridge", "device_class": "door"} if entity == DOOR else {}
        return {"entity_id": entity, "state": value, "attributes": attributes} | {
            "last_changed": at(changed),
            "last_updated": at(updated),
        }

    full = [state(DOOR, "on", 0, 0), state(DOOR, "on", 0, 1), state(DOOR, "off", 2, 2), state(DOOR, "off", 2, 3)]
    minimal = [state(POWER, "unavailable", 0, 0), {"state": "3.5", "last_changed": at(4)}]
    path = write(json.dumps([full, minimal]), "history.json")
    assert told(path) == [(0, POWER, "unavailable"), (2, DOOR, "OFF"), (4, POWER, "3.5")]
    assert convert(path).dropped == {"attribute updates": 2, "starting states": 1}
    assert draft_sensors(read_log(path, tz="UTC")).iloc[0].tolist()[:4] == [DOOR, "contact", "kitchen", "fridge"]
    assert told(write("[]")) == []


def recorder(path, journal):
    database = sqlite3.connect(path)
    database.executescript(f"""
        PRAGMA journal_mode={journal};
        CREATE TABLE states_meta (metadata_id INTEGER PRIMARY KEY, entity_id TEXT);
        CREATE TABLE states (state_id INTEGER PRIMARY KEY, entity_id CHAR(0), state TEXT, last_changed_ts FLOAT,
                             last_updated_ts FLOAT, metadata_id INTEGER);
        INSERT INTO states_meta VALUES (7, '{DOOR}');
    """)
    # An attribute update, a restart that writes the state again, and a removal.
    states = [("on", None, 1), ("on", MIDNIGHT + 60, 2), ("off", None, 3), ("off", None, 4), (None, None, 5)]
    for value, changed, minute in states:
        database.execute("INSERT INTO states VALUES (NULL, NULL, ?, ?, ?, 7)", (value, changed, MIDNIGHT + 60 * minute))
    database.commit()
    return database


RECORDED = [(1, DOOR, "ON"), (3, DOOR, "OFF"), (5, DOOR, "unavailable")]


@pytest.mark.parametrize("journal", ["wal", "delete"])
def test_recorder_is_left_untouched(journal, tmp_path):
    path = tmp_path / "home #1?.db"
    recorder(path, journal).close()
    before = path.read_bytes()
    assert told(path) == RECORDED
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


def test_recorder_in_use(tmp_path):
    with closing(recorder(tmp_path / "live.db", "wal")):
        assert told(tmp_path / "live.db") == RECORDED


def test_another_database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as database:
        database.execute("CREATE TABLE states (state TEXT)")
    with pytest.raises(InputError, match="states_meta"):
        convert(tmp_path / "other.db")
