"""The aggregator's loop."""

import logging
import threading

from airfed.clock import SYSTEM_CLOCK, Clock
from airfed.service import Inbox
from airfed.store.opening import open_database
from airfed.wire import topics
from airfed.wire.endpoint import BrokerSettings
from airfed.wire.link import Connected, Disconnected, Link, LinkEvent, Received
from airfed_aggregator.aggregator import Aggregator

log = logging.getLogger(__name__)


def serve(settings: BrokerSettings, stop: threading.Event, clock: Clock = SYSTEM_CLOCK) -> None:
    """Coordinate runs until stopped."""
    broker = settings.required_broker()
    inbox: Inbox[LinkEvent] = Inbox(stop)
    with (
        open_database(
            settings.data_dir / "aggregator.db", "aggregator", long_lived=True
        ) as database,
        Link(broker, settings.identity, [topics.up("+"), topics.JOBS], inbox.put) as link,
    ):
        aggregator = Aggregator(database, link.send, clock)
        while not stop.is_set():
            match inbox.get(aggregator.deadline_s - clock.monotonic()):
                case Connected():
                    log.info("connected to %s", broker)
                    aggregator.connected()
                case Disconnected(cause):
                    log.error("%s; trying again", cause)
                    aggregator.disconnected()
                case Received(topic, message):
                    aggregator.receive(topic, message)
            aggregator.tick()
