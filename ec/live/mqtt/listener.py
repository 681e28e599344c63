"""Feeding a monitor from an MQTT broker, each message once."""

import logging
import queue
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path

from ec.errors import InputError, Place
from ec.live.follower import MOST_AT_ONCE, POLL, Batch
from ec.live.intake import Intake, Unrunnable
from ec.live.mqtt.broker import Broker, Message
from ec.live.mqtt.discovery import Publisher
from ec.live.mqtt.hubs import BROKER, Change, Hubs, Topics, time_in
from ec.live.rows import UNSTARTED, Answer
from ec.readers import zone_named

logger = logging.getLogger(__name__)

STAMP_SECONDS = 1  # how long a state waits for the `last_changed` that follows it
SETTLE_SECONDS = 1  # after connecting, in which what the broker has kept comes in before time is let pass
AWAY_SECONDS = 60  # without the broker, after which every sensor is `unavailable`
OLDEST = timedelta(days=7)  # an older stamp in a message comes from a clock that is not set
RECEIPTS = 200  # far more than a broker sends ahead of their acknowledgements
_INSTANT = timedelta(microseconds=1)


class Listener:
    """Time is this machine's. With `publish`, a name, the answers go back to the broker."""

    def __init__(
        self,
        monitor: Intake,
        url: str,
        *,
        topics: Topics | None = None,
        publish: str | None = None,
        ca_file: Path | None = None,
    ) -> None:
        self.monitor, self.topics = monitor, topics or Topics()
        if any(not topic or {"+", "#", "\0"} & set(topic) for topic in self.topics):
            raise InputError("a base topic cannot be empty, or have + or # in it")
        if monitor.window and not (monitor.readings and monitor.clock.zone):
            hint = "if it is one, name the home's zone with --tz"
            raise InputError("this state is not that of a sensor log in a known zone", hint=hint)
        self.broker = Broker(url, monitor.state.settings["id"] if monitor.state else None, ca_file)
        self.publisher = None if publish is None else Publisher(self.broker, publish, self.topics.discovery)
        self.hubs = Hubs(self.topics, monitor.log)
        self.stopped = threading.Event()
        self._waiting: deque[Message] = deque()
        self._seen: deque[str] = deque(monitor.journal.receipts() if monitor.journal else (), RECEIPTS)
        self._unrecorded: deque[str] = deque(maxlen=RECEIPTS // 4)  # the receipts of messages that changed nothing
        self._catching_up = False
        self._behind: datetime | None = None  # the time of the last message, while catching up
        self._has_stamps, self._last = False, datetime.fromtimestamp(0, UTC)

    def batches(self) -> Iterator[Batch]:
        """The answers as they come, until `stopped` is set."""
        monitor, broker = self.monitor, self.broker
        yield None, monitor.recovered
        monitor.recovered = []
        monitor.get_ready(datetime.now(_zone_for(monitor)))
        broker.connect(self.topics.subscriptions())
        connection = 0
        try:
            while not self.stopped.is_set():
                if fresh := broker.is_up and broker.connection != connection:
                    connection, self._catching_up, self._behind = broker.connection, True, None
                    time.sleep(POLL)
                self._collect()
                done = self._read()
                self._mind_the_broker()
                answers = monitor.flush(alone=False)
                for message in done:
                    broker.acknowledge(message)
                if not self._waiting and broker.inbox.empty() and time.monotonic() - broker.changed_at > SETTLE_SECONDS:
                    self._catching_up = False
                    answers += monitor.advance(datetime.now(UTC))
                self._publish(
                    answers, fresh or any(message.topic == self.topics.status for message in done), bool(done)
                )
                yield None, answers
        finally:
            if self.publisher and broker.is_up:
                self.publisher.say_goodbye()
            broker.close()

    def _collect(self) -> None:
        with suppress(queue.Empty):
            self._waiting.append(self.broker.inbox.get(timeout=POLL))
            while len(self._waiting) < MOST_AT_ONCE:
                self._waiting.append(self.broker.inbox.get_nowait())

    def _read(self) -> list[Message]:
        """Take in the waiting messages, up to one whose stamp is still to come."""
        done: list[Message] = []
        while self._waiting:
            message, stamp = self._waiting[0], None
            level = self.topics.entity(message.topic)[1]
            self._has_stamps |= level == "last_changed"
            if level == "state" and not message.retained:
                stamp = self._stamp_after(message)
                if stamp is None and self._has_stamps and time.time() - message.arrived < STAMP_SECONDS:
                    break
            done.append(self._waiting.popleft())
            if not (message.resent and message.receipt in self._seen):
                self._take(message, stamp)
        return done

    def _stamp_after(self, message: Message) -> datetime | None:
        topic = message.topic.removesuffix("state") + "last_changed"
        for position, later in enumerate(self._waiting):
            if later.topic == topic and later.payload and not later.retained:
                self._waiting[position] = later._replace(payload=b"")
                return time_in(topic, later.payload)
        return None

    def _take(self, message: Message, stamp: datetime | None) -> None:
        if message.receipt and self.monitor.state:
            self._seen.append(message.receipt)
            self._unrecorded.append(message.receipt)
        try:
            changes = self.hubs.read(message.topic, message.payload, message.retained)
            stamped = [change._replace(time=None if message.retained else change.time or stamp) for change in changes]
            if self._catching_up and not message.retained and stamped:
                self._behind = stamped[0].time or self._likely_time()
                stamped = [change._replace(time=self._behind) for change in stamped]
            self._add(stamped, message.arrived)
        except Unrunnable:
            raise
        except InputError as problem:
            text = ascii(message.payload[:160])[2:-1]
            self.monitor.refuse(
                f"{message.topic} {text}", InputError(problem.message, Place(ascii(message.topic)[1:-1], 0, 0, text))
            )

    def _likely_time(self) -> datetime | None:
        """For a message with no time, among others that the broker kept. The present would make all those late."""
        later = (time_in(message.topic, message.payload) for message in self._waiting if not message.retained)
        hint, window = next(filter(None, later), self._behind), self.monitor.window
        if hint and window and window.latest != UNSTARTED:
            return max(hint, self.monitor.clock.exact(window.latest + 1))  # type: ignore[return-value]
        return hint

    def _add(self, changes: list[Change], arrived: float) -> None:
        now = self._last = max(datetime.fromtimestamp(arrived, UTC), self._last + _INSTANT)
        for count, (sensor, value, stamp) in enumerate(changes, 1):
            receipts = " ".join(self._unrecorded) if count == len(changes) else ""
            self.monitor.add_reading(stamp if stamp and now - OLDEST < stamp < now else now, sensor, value, receipts)
        if changes:
            self._unrecorded.clear()

    def _mind_the_broker(self) -> None:
        """With no broker there is no evidence, which is not the same as a quiet home."""
        broker = self.broker
        lasted = time.monotonic() - broker.changed_at > (SETTLE_SECONDS if broker.is_up else AWAY_SECONDS)
        if lasted and broker.is_up == (BROKER in self.hubs.down):
            self._add(self.hubs.reach(BROKER, broker.is_up), time.time())

    def _publish(self, answers: list[Answer], afresh: bool, stirred: bool) -> None:
        if self.publisher and (answers or afresh or stirred):
            if afresh:
                self.publisher.start_afresh()
            self.publisher.publish(answers, self.monitor.entities())


def _zone_for(monitor: Intake) -> tzinfo:
    if monitor.tz or monitor.window:
        return UTC
    import tzlocal

    name = tzlocal.get_localzone_name() or "UTC"
    logger.info("Taking the home's zone to be this machine's, %s. --tz names another.", name)
    return zone_named(name)
