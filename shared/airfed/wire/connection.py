"""One connection to the broker, from opening to loss."""

import logging
import math
import secrets
import socket
import ssl
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue

from paho.mqtt import client as mqtt
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from airfed.errors import BrokerError
from airfed.wire import diagnosis
from airfed.wire.endpoint import Access

_HANDSHAKE_S = 15
_SUPERVISE_S = 5


class Connection:
    """It is never reopened, because paho would then send again all that the last one had queued.

    `on_subscribed` is called on the network thread, which otherwise only enqueues.
    """

    def __init__(
        self, access: Access, subscriptions: Sequence[str], on_subscribed: Callable[[], None]
    ) -> None:
        self._access = access
        self._subscriptions = subscriptions
        self._on_subscribed = on_subscribed
        self._arrivals: SimpleQueue[tuple[str, bytes] | BrokerError] = SimpleQueue()
        self._errors = _LastError()
        self._was_let_in = False
        self.broker_valid_until_s = math.inf
        # A random id, so that no other client can evict this one by claiming it.
        self._client = client = mqtt.Client(
            CallbackAPIVersion.VERSION2,
            f"airfed{secrets.token_hex(8)}",
            transport="websockets" if access.endpoint.scheme == "wss" else "tcp",
            reconnect_on_failure=False,
        )
        client.connect_timeout = _HANDSHAKE_S
        client.max_inflight_messages = 0  # Receivers set the pace, by asking for chunks.
        client.enable_logger(self._errors)
        client.on_connect = self._on_connect
        client.on_subscribe = self._on_subscribe
        client.on_disconnect = self._on_disconnect
        client.on_message = self._on_message

    def open(self) -> None:
        endpoint, identity, keepalive_s = self._access
        if endpoint.tls and identity:
            self._client.tls_set_context(identity.tls_context())
        try:
            self._client.connect(endpoint.host, endpoint.port, keepalive_s)
        except OSError as error:
            raise BrokerError(diagnosis.of_failure_to_connect(error)) from None
        # Without this, each request and reply waits out a delayed acknowledgement.
        if sock := self._client.socket():
            with socket.fromfd(sock.fileno(), socket.AF_INET, socket.SOCK_STREAM) as tcp:
                tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if isinstance(sock, ssl.SSLSocket) and (certificate := sock.getpeercert()):
            self.broker_valid_until_s = ssl.cert_time_to_seconds(str(certificate["notAfter"]))
        self._client.loop_start()

    def close(self) -> None:
        client = self._client
        client.disconnect()
        client.loop_stop()
        # paho closes its sockets when it is collected, which these references would put off.
        client.on_connect = client.on_subscribe = client.on_disconnect = client.on_message = None

    def interrupt(self, cause: str) -> None:
        """Make `next` raise, from any thread."""
        self._arrivals.put(BrokerError(cause))

    def publish(self, topic: str, payload: bytes) -> None:
        self._client.publish(topic, payload, qos=1)

    def next(self, timeout_s: float = _SUPERVISE_S) -> tuple[str, bytes] | None:
        """The next topic and payload, if one comes in time. Raises once the connection is lost."""
        with suppress(Empty):
            if isinstance(arrival := self._arrivals.get(timeout=max(timeout_s, 0)), BrokerError):
                raise BrokerError(*arrival.args)
            return arrival
        if self._was_let_in and not self._client.is_connected():
            raise BrokerError(diagnosis.LOST)  # paho does not report every way of losing it.
        return None

    def _on_connect(
        self, client: mqtt.Client, _data: None, _flags: object, code: ReasonCode, _: object
    ) -> None:
        if code.is_failure:
            self.interrupt(f"it refused this node ({code}); check AIRFED_IDENTITY")
        else:
            self._was_let_in = True
            client.subscribe([(topic, 1) for topic in self._subscriptions])

    def _on_subscribe(
        self, _client: mqtt.Client, _data: None, _id: int, codes: list[ReasonCode], _: object
    ) -> None:
        if any(code.is_failure for code in codes):
            self.interrupt("it refused a subscription; check its access list")
        else:
            self._on_subscribed()

    def _on_disconnect(self, *_: object) -> None:
        if self._was_let_in:
            self.interrupt(diagnosis.LOST)
        else:
            self.interrupt(diagnosis.of_hanging_up(self._errors.text, self._access.identity))

    def _on_message(self, _client: mqtt.Client, _data: None, message: mqtt.MQTTMessage) -> None:
        self._arrivals.put((message.topic, bytes(message.payload)))


class _LastError(logging.Logger):
    """paho tells only its log of a TLS alert that comes after the handshake."""

    def __init__(self) -> None:
        super().__init__(__name__, logging.ERROR)
        self.text = ""

    def handle(self, record: logging.LogRecord) -> None:
        self.text = record.getMessage()
