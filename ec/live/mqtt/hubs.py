"""The MQTT messages of Home Assistant's statestream and of Zigbee2MQTT, as changes of sensors."""

import json
import logging
from datetime import UTC, datetime
from typing import Any, NamedTuple

from ec.errors import InputError
from ec.live.sensors import SensorLog
from ec.readers.values import OFF, ON, UNAVAILABLE

logger = logging.getLogger(__name__)

BROKER, HOME_ASSISTANT, ZIGBEE = ("broker",), ("Home Assistant",), ("Zigbee2MQTT",)
# The first of these that a Zigbee device has goes by the device's own name; any property goes by `device.property`.
MAIN_PROPERTIES = ("contact", "occupancy", "presence", "water_leak", "smoke", "gas", "vibration", "state", "action")
DIAGNOSTICS = {"linkquality", "voltage", "last_seen", "elapsed", "update_available", "power_outage_count"}
BACK = "online"  # the value of a sensor that can be reached again, if its state is not known
OURS = "eventcalc_"  # starts the id of each entity that we publish, which the statestream sends back
Link = tuple[str, ...]  # something that a sensor is reached through


class Topics(NamedTuple):
    statestream: str = "homeassistant"
    zigbee: str = "zigbee2mqtt"
    discovery: str = "homeassistant"

    @property
    def status(self) -> str:
        """Where Home Assistant says that it starts and stops."""
        return f"{self.discovery}/status"

    def subscriptions(self) -> list[str]:
        entities = f"{self.statestream}/+/+"
        return [f"{entities}/state", f"{entities}/last_changed", f"{self.zigbee}/#", self.status]

    def entity(self, topic: str) -> tuple[str, str]:
        """The entity of a statestream topic, and its last level. Both are empty for any other topic."""
        levels = topic.removeprefix(self.statestream + "/").split("/")
        ours = topic.startswith(self.statestream + "/") and len(levels) == 3 and not topic.startswith(self.zigbee + "/")
        return (f"{levels[0]}.{levels[1]}", levels[2]) if ours else ("", "")


class Change(NamedTuple):
    sensor: str
    value: str | float
    time: datetime | None = None  # if the message gives one


class Hubs:
    """Hubs repeat states, so only a change is an event. If the log has names, other sensors are passed over."""

    def __init__(self, topics: Topics, log: SensorLog) -> None:
        self.topics, self.log, self.names = topics, log, log.names
        self.told, self.states = dict(log.values), dict(log.states)
        self.links: dict[str, tuple[Link, ...]] = {}
        self.down: set[Link] = set()
        self._strangers: set[str] = set()

    def read(self, topic: str, payload: bytes, retained: bool) -> list[Change]:
        entity, level = self.topics.entity(topic)
        device = topic.removeprefix(self.topics.zigbee + "/")
        if not payload or level == "last_changed" or (device != topic and _is_not_a_report(device)):
            return []
        try:
            text = payload.decode()
        except UnicodeDecodeError:
            raise InputError("this is not UTF-8 text") from None
        if topic == self.topics.status:
            return self.reach(HOME_ASSISTANT, _is_online(text))
        if entity:
            return self._entity(entity, text, retained)
        if device == "bridge/state":
            return self.reach(ZIGBEE, _is_online(text))
        if device.endswith("/availability"):
            device = device.removesuffix("/availability")
            own = [name for name in self._known() if name == device or name.startswith(device + ".")]
            self.links |= dict.fromkeys(own or ([] if self.names else [device]), (ZIGBEE, (*ZIGBEE, device)))
            return self.reach((*ZIGBEE, device), _is_online(text))
        return self._device(device, text, retained)

    def _entity(self, entity: str, text: str, retained: bool) -> list[Change]:
        domain, _, bare = entity.partition(".")
        sensor = next((name for name in (entity, bare) if not self.names or name in self.names), None)
        if bare.startswith(OURS) or sensor is None:
            return self._pass_over(entity) if domain == "binary_sensor" and not bare.startswith(OURS) else []
        if text.lstrip()[:1] in ("{", "["):
            raise InputError("this is JSON, and a statestream gives a state as plain text")
        amount = domain in ("sensor", "number", "input_number", "counter", "zone") and text.strip() in ("0", "1")
        return self._report(
            sensor, float(text) if amount else self.log.read(sensor, text)[1], retained, (HOME_ASSISTANT,)
        )

    def _device(self, device: str, text: str, retained: bool) -> list[Change]:
        try:
            report = json.loads(text)
        except (ValueError, RecursionError):
            report = None
        if not isinstance(report, dict):
            parent = (*ZIGBEE, device.rpartition("/")[0])
            if device.endswith("/action") or any(parent in links for links in self.links.values()):
                return []  # one property again, by itself
            raise InputError("this is not a JSON object")
        values = {key: value for key, value in report.items() if isinstance(value, str | int | float) and value != ""}
        main = next((key for key in MAIN_PROPERTIES if key in values), None)
        if "contact" in values and not isinstance(values["contact"], bool):
            raise InputError("contact is neither true nor false")
        found = []
        for key, value in values.items():
            names = [device] * (key == main) + [f"{device}.{key}"]
            if sensor := next(
                (name for name in names if name in self.names or not (self.names or key in DIAGNOSTICS)), ""
            ):
                if isinstance(value, bool):
                    value = ON if value != (key == "contact") else OFF  # a contact that is made is a door that is shut
                number = isinstance(value, int | float) and abs(value) < 1e300
                found.append((sensor, key, float(value) if number else self.log.read(sensor, value)[1]))
        changes = []
        for sensor, key, value in found:
            if key == "action":  # each press of a button counts
                self.told.pop(sensor, None)
            changes += self._report(sensor, value, retained, (ZIGBEE, (*ZIGBEE, device)))
        seen = _stamp(report.get("last_seen"))
        return [change._replace(time=seen) for change in changes] if found or not main else self._pass_over(device)

    def _report(self, sensor: str, value: str | float, retained: bool, links: tuple[Link, ...]) -> list[Change]:
        self.links[sensor] = links
        told = self.told.get(sensor)
        if value != UNAVAILABLE:
            if not retained and value != self.states.get(sensor) and (cleared := self.down.intersection(links)):
                self.states[sensor] = value  # news from a sensor shows that it can be reached
                return [change for link in cleared for change in self.reach(link, True)]
            self.states[sensor] = value
            if self.down.intersection(links):
                return []
        self.down = (self.down - {(sensor, "")}) | ({(sensor, "")} if value == UNAVAILABLE else set())
        self.told[sensor] = value
        # A retained message says how things stand. It is news only if it starts or ends a time without evidence.
        return [] if value == told or (retained and UNAVAILABLE not in (value, told)) else [Change(sensor, value)]

    def reach(self, link: Link, up: bool) -> list[Change]:
        """The changes when the broker, a hub or a device comes or goes."""
        self.down = self.down - {link} if up else self.down | {link}
        hubs = {links[0] for links in self.links.values()}
        changes = []
        for sensor in self._known():
            # A sensor not yet heard from is taken to be on the hub that all the others are on.
            links = (BROKER, (sensor, ""), *self.links.get(sensor, hubs if len(hubs) == 1 else ()))
            lost = not self.down.isdisjoint(links)
            if link in links and lost != (self.told.get(sensor) == UNAVAILABLE):
                self.told[sensor] = UNAVAILABLE if lost else self.states.get(sensor, BACK)
                changes.append(Change(sensor, self.told[sensor]))
        return changes

    def _known(self) -> list[str]:
        former = self.log.wiring.successors
        return sorted(
            name for name in {*self.names, *self.told, *self.links} if name in self.links or name not in former
        )

    def _pass_over(self, name: str) -> list[Change]:
        if name not in self._strangers and len(self._strangers) < 100:
            self._strangers.add(name)
            logger.info("Passing over %r, which is not in the sensors table.", name)
        return []


def time_in(topic: str, payload: bytes) -> datetime | None:
    """The time that a message gives, if it gives one."""
    try:
        return _stamp(payload.decode() if topic.endswith("/last_changed") else json.loads(payload)["last_seen"])
    except (ValueError, TypeError, KeyError, RecursionError):
        return None


def _stamp(given: Any) -> datetime | None:
    """An ISO stamp with its offset, or milliseconds since 1970."""
    try:
        time = datetime.fromisoformat(given) if isinstance(given, str) else datetime.fromtimestamp(given / 1000, UTC)
    except (ValueError, TypeError, OverflowError, OSError):
        return None
    return time if time.tzinfo else None


def _is_not_a_report(device: str) -> bool:
    levels = device.split("/")
    return (levels[0] == "bridge" and device != "bridge/state") or not {"set", "get"}.isdisjoint(levels[1:])


def _is_online(text: str) -> bool:
    """Zigbee2MQTT sends {"state": "online"}; its older versions, and Home Assistant, send the bare word."""
    try:
        word = json.loads(text)["state"] if text.lstrip().startswith("{") else text.strip()
    except (ValueError, KeyError, RecursionError):
        word = None
    if word not in ("online", "offline"):
        raise InputError("this is neither online nor offline")
    return word == "online"
