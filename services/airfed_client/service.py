"""Starts the client, and starts it afresh whenever its database has been replaced."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from airfed.clock import SYSTEM_CLOCK, Clock
from airfed.learning.worker import Worker
from airfed.service import Inbox, show_life
from airfed.store.database import Database
from airfed.store.keeper import Keeper
from airfed.wire import topics
from airfed.wire.link import Link
from airfed_client.client import Client, Event
from airfed_client.health import Health
from airfed_client.settings import ClientSettings

log = logging.getLogger(__name__)


def serve(settings: ClientSettings, stop: threading.Event, clock: Clock = SYSTEM_CLOCK) -> None:
    """Forecast each hour and, if there is a broker, take part in runs."""
    inbox: Inbox[Event] = Inbox(stop, clock)
    if not settings.broker_url:
        log.info("AIRFED_BROKER_URL is not set, so this station works alone")

    def work_with(database: Database) -> None:
        with ExitStack() as stack:
            stack.callback(inbox.clear)
            client = _start(settings, database, inbox, clock, stack)
            while not stop.is_set():
                if event := inbox.get(client.do_what_is_due()):
                    client.handle(event)

    with Keeper(settings.database_path, "station", clock) as keeper:
        while not (stop.is_set() or keeper.attempt(work_with)):
            show_life(settings, settings.poll_seconds)
            clock.wait(stop, settings.poll_seconds)


def _start(
    settings: ClientSettings,
    database: Database,
    inbox: Inbox[Event],
    clock: Clock,
    stack: ExitStack,
) -> Client:
    health, over = Health(settings, clock), threading.Event()
    worker = Worker(over, health.worker_died, settings.emulated_device, settings.worker_nice)
    stack.callback(worker.rest)
    # One thread, so that training and forecasting take turns at the worker.
    background = ThreadPoolExecutor(max_workers=1)
    stack.callback(background.shutdown, cancel_futures=True)
    stack.callback(over.set)  # The worker must not be waited for.
    link = None
    if settings.broker_url:
        access = settings.access_as(settings.station)
        subscriptions = [topics.EVERYONE, topics.down(access.login(settings.station))]
        link = Link(access, settings.station, subscriptions, inbox.put)
    client = Client(settings, database, link, worker, background, inbox.put, health, clock)
    if link:
        stack.enter_context(link)
    return client
