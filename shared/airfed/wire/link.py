"""A node's tie to the broker, which keeps reconnecting and reports what happens as events."""

import logging
import math
import random
import re
import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from airfed.errors import BrokerError, MessageError
from airfed.federation.messages import Message, unpack_message
from airfed.wire import diagnosis, topics
from airfed.wire.connection import Connection
from airfed.wire.endpoint import Access
from airfed.wire.identity import expiry_warning
from airfed.wire.transfers import Channel

log = logging.getLogger(__name__)

_FIRST_PAUSE_S = 0.5
_LONGEST_PAUSE_S = 60
_STALLED_AFTER_S = 30
_ECHO_S = 15
_OBJECTION_S = 2
# Stations obey whichever aggregator they hear, so it listens for another even at the first try.
_AGGREGATORS_OBJECTION_S = 0.2
_CLOSING_S = 2


@dataclass(frozen=True)
class Connected:
    """The node can hear and be heard. Whatever was sent to it meanwhile is lost."""


@dataclass(frozen=True)
class Disconnected:
    """Reported once for each new cause, however many attempts fail."""

    cause: str


@dataclass(frozen=True)
class Received:
    """A whole, valid message."""

    topic: str
    message: Message


@dataclass(frozen=True)
class Rejected:
    """Something that the protocol does not allow has arrived."""

    topic: str
    reason: str


LinkEvent = Connected | Disconnected | Received | Rejected


def pauses_s(
    first_s: float = _FIRST_PAUSE_S, uniform: Callable[[float, float], float] = random.uniform
) -> Iterator[float]:
    """Between attempts to connect. They vary, so that a fleet does not come back all at once."""
    while True:
        yield first_s * uniform(0.5, 1.2)
        first_s = min(2 * first_s, _LONGEST_PAUSE_S)


class Link:
    """`on_event` is called on the link's own thread, so it should only enqueue.

    On connecting, a node publishes a claim to its name. Hearing that back proves that the broker
    lets it through. Of two nodes with one name the younger gives way, unless they are operators.
    """

    def __init__(
        self,
        access: Access,
        name: str,
        subscriptions: Sequence[str],
        on_event: Callable[[LinkEvent], None],
    ) -> None:
        self._access = access
        self._name = name
        self.login = access.login(name)
        self._claim_topic = topics.claim(self.login)
        self._claim = f"{time.time_ns():020} {secrets.token_hex(4)}".encode()
        self._subscriptions = [*subscriptions, self._claim_topic]
        self._on_event = on_event
        self._channels: defaultdict[str, Channel] = defaultdict(Channel)
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_connected, daemon=True)
        self._connection: Connection | None = None
        self._is_connected = False
        self._moved_s = -math.inf

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        if connection := self._connection:
            connection.interrupt("closed")
        self._thread.join(_CLOSING_S)  # A lookup or a handshake cannot be cut short.

    @property
    def connected(self) -> bool:
        return self._is_connected

    @property
    def busy(self) -> bool:
        """Whether a long message is on its way, in either direction."""
        return time.monotonic() < self._moved_s + _STALLED_AFTER_S

    def expiry_warning(self) -> str | None:
        """Of this node's certificate or the broker's, if one is near its end."""
        identity, connection, now_s = self._access.identity, self._connection, time.time()
        own = identity and expiry_warning(identity.name, identity.valid_until_s, now_s)
        until_s = connection.broker_valid_until_s if connection else math.inf
        return own or expiry_warning(topics.BROKER, until_s, now_s)

    def send(self, topic: str, message: Message) -> None:
        """Dropped while offline, so that nothing piles up. The protocol recovers."""
        connection = self._connection
        if connection and self._is_connected:
            data = message.pack()
            with self._lock:
                connection.publish(topic, self._channels[topic].send(data))

    def _keep_connected(self) -> None:
        pauses, gist, has_clashed = pauses_s(), None, False
        while True:
            cause = self._converse(has_clashed)
            if self._closing.is_set():
                return
            if self._is_connected:
                pauses, gist = pauses_s(), None
            self._is_connected, self._moved_s = False, -math.inf
            # A cause may hold the time, which alone makes no news.
            if gist != (gist := re.sub(r"\d", "", cause)):
                where = self._access.endpoint
                self._on_event(Disconnected(f"cannot reach the broker at {where}: {cause}"))
            if cause == diagnosis.CLASH:
                pauses, has_clashed = pauses_s(first_s=_LONGEST_PAUSE_S), True
            if self._closing.wait(next(pauses)):
                return

    def _converse(self, has_clashed: bool) -> str:
        """Returns why the connection ended."""
        connection = self._connection = Connection(self._access, self._subscriptions, self._stake)
        try:
            connection.open()
            self._await_claim(connection, has_clashed)
            self._is_connected = True
            self._on_event(Connected())
            while not self._closing.is_set():
                if arrival := connection.next():
                    self._take(connection, *arrival)
        except BrokerError as error:
            return str(error)
        except Exception as error:
            # If this thread ended, the node would be deaf for good.
            log.exception("the link has failed")
            return repr(error)
        finally:
            self._connection = None
            connection.close()
        return "closed"

    def _stake(self) -> None:
        if connection := self._connection:
            connection.publish(self._claim_topic, self._claim)

    def _await_claim(self, connection: Connection, has_clashed: bool) -> None:
        usual_s = _AGGREGATORS_OBJECTION_S if self._name == topics.AGGREGATOR else 0
        until_s, is_heard = time.monotonic() + _ECHO_S, False
        while (left_s := until_s - time.monotonic()) > 0:
            topic, payload = connection.next(left_s) or ("", b"")
            if topic == self._claim_topic and payload == self._claim and not is_heard:
                until_s = time.monotonic() + (_OBJECTION_S if has_clashed else usual_s)
                is_heard = True
            elif topic == self._claim_topic:
                self._weigh(payload)
        if not is_heard:
            raise BrokerError(diagnosis.UNHEARD)

    def _weigh(self, claim: bytes) -> None:
        if claim == self._claim or self._name == topics.OPERATOR:
            return
        if claim < self._claim:
            raise BrokerError(diagnosis.CLASH)
        log.warning("a second node has connected as %s, and has been told to give way", self._name)
        self._stake()

    def _take(self, connection: Connection, topic: str, payload: bytes) -> None:
        if topic == self._claim_topic:
            self._weigh(payload)
            return
        back = topics.opposite(topic)
        try:
            with self._lock:
                channel = self._channels[back]
                answers, data = channel.receive(payload)
                for answer in answers:
                    connection.publish(back, answer)
                if not channel.has_transfers:
                    self._moved_s = -math.inf
                elif data is None:
                    self._moved_s = time.monotonic()
            if data is not None:
                self._on_event(Received(topic, unpack_message(data)))
        except MessageError as error:
            self._on_event(Rejected(topic, str(error)))
