"""The messages of Home Assistant and Zigbee2MQTT."""

import json
from datetime import UTC, datetime

import pytest
from live.streams import LAMP

import ec
from ec.live.mqtt.discovery import object_id
from ec.live.mqtt.hubs import BROKER, Hubs, Topics

DOOR, HALL = "zigbee2mqtt/front/door", "homeassistant/binary_sensor/hall/state"


@pytest.fixture
def hubs():
    return Hubs(Topics(), ec.Monitor(ec.parse(LAMP)).log)


def read(hubs, topic, payload, retained=False):
    text = payload if isinstance(payload, str) else json.dumps(payload)
    return [change[:2] for change in hubs.read(topic, text.encode(), retained)]


def test_a_contact_that_is_true_is_closed_and_only_a_change_is_an_event(hubs):
    assert read(hubs, DOOR, {"contact": False, "linkquality": 9, "battery": 1}) == [
        ("front/door", "ON"),
        ("front/door.battery", 1.0),
    ]
    assert read(hubs, DOOR, {"contact": False, "linkquality": 7, "battery": 1, "update": {"state": "idle"}}) == []
    assert read(hubs, DOOR, {"contact": True, "tamper": None}) == [("front/door", "OFF")]
    assert read(hubs, "zigbee2mqtt/pir", {"occupancy": True}) == [("pir", "ON")]


def test_each_press_of_a_button_counts(hubs):
    assert [read(hubs, "zigbee2mqtt/sos", {"action": action}) for action in ("single", "", "single")] == [
        [("sos", "single")],
        [],
        [("sos", "single")],
    ]
    assert read(hubs, "zigbee2mqtt/sos", {"action": "single"}, retained=True) == []


def test_a_retained_message_is_a_state(hubs):
    assert read(hubs, HALL, "on", retained=True) == read(hubs, HALL, "on") == []
    assert read(hubs, HALL, "off") == [("binary_sensor.hall", "OFF")]
    assert read(hubs, HALL, "unknown", retained=True) == [("binary_sensor.hall", "unavailable")]


def test_amounts_and_named_states(hubs):
    assert read(hubs, "homeassistant/sensor/kettle/state", "0") == [("sensor.kettle", 0.0)]
    assert read(hubs, "homeassistant/media_player/tv/state", "playing") == [("media_player.tv", "playing")]


@pytest.mark.parametrize("topic", [f"{DOOR}/availability", "zigbee2mqtt/bridge/state"])
def test_availability(hubs, topic):
    read(hubs, DOOR, {"contact": True})
    read(hubs, HALL, "on")
    assert read(hubs, topic, {"state": "offline"}, retained=True) == [("front/door", "unavailable")]
    assert read(hubs, DOOR, {"contact": True}) == []  # from the cache, as at a start
    assert read(hubs, topic, "online") == [("front/door", "OFF")]
    read(hubs, topic, "offline")
    assert read(hubs, DOOR, {"contact": False}) == [("front/door", "ON")]


def test_a_sensor_is_back_only_when_all_that_it_is_reached_through_is(hubs):
    read(hubs, HALL, "off")
    assert read(hubs, "homeassistant/status", "offline") == [("binary_sensor.hall", "unavailable")]
    assert hubs.reach(BROKER, False) == read(hubs, "homeassistant/status", "online") == []
    assert hubs.reach(BROKER, True) == [("binary_sensor.hall", "OFF", None)]
    read(hubs, HALL, "unavailable")
    assert hubs.reach(BROKER, False) == hubs.reach(BROKER, True) == []


@pytest.mark.parametrize("seen", ["2024-03-01T13:00:00+01:00", "2024-03-01T12:00:00.000Z", 1709294400000])
def test_last_seen_is_the_time(hubs, seen):
    [change] = hubs.read(DOOR, json.dumps({"contact": False, "last_seen": seen}).encode(), False)
    assert change.time == datetime(2024, 3, 1, 12, tzinfo=UTC)


def test_with_a_sensors_table_only_its_sensors_count(hubs):
    hubs.names = {"hall", "plug.power"}
    assert read(hubs, HALL, "on") == [("hall", "ON")]
    assert read(hubs, "zigbee2mqtt/plug", {"state": "ON", "power": 3}) == [("plug.power", 3.0)]
    assert read(hubs, DOOR, {"contact": False}) == read(hubs, f"{DOOR}/availability", "offline") == []


@pytest.mark.parametrize(
    "topic", [f"{DOOR}/set", f"{DOOR}/get", "zigbee2mqtt/bridge/info", "homeassistant/sensor/eventcalc_home_away/state"]
)
def test_commands_and_our_own_entities_are_no_readings(hubs, topic):
    assert read(hubs, topic, {"state": "ON"}) == []


@pytest.mark.parametrize(
    ("topic", "payload"),
    [
        (DOOR, "{"),
        (DOOR, "[" * 9999),
        (DOOR, {"contact": "maybe"}),
        (DOOR, {"contact": True, "power": 10**400}),
        (f"{DOOR}/availability", {"a": 1}),
        (HALL, {"a": 1}),
        (HALL, "o\0n"),
    ],
)
def test_malformed_messages(hubs, topic, payload):
    with pytest.raises(ec.InputError):
        read(hubs, topic, payload)
    assert not hubs.told


def test_names_that_differ_get_ids_that_differ():
    ids = [object_id(name) for name in ("bed fault", "bed_fault", "Bed fault", "bed/fault", "küche #", "+")]
    assert len(set(ids)) == len(ids)
    assert all(each.replace("_", "").isalnum() and each.isascii() for each in ids)
