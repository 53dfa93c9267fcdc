"""The client's loop. It never waits on the worker, so heartbeats go on during training."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import NamedTuple

from airfed.clock import SYSTEM_CLOCK, Clock
from airfed.errors import TrainingError
from airfed.federation.messages import Message
from airfed.federation.participant import Enrolment
from airfed.federation.work import Outcome, Work
from airfed.learning.worker import Worker
from airfed.service import Inbox
from airfed.store.database import Database
from airfed.store.opening import open_database
from airfed.wire import topics
from airfed.wire.link import Connected, Disconnected, Link, LinkEvent, Received
from airfed_client.forecaster import Forecaster
from airfed_client.member import Member
from airfed_client.settings import ClientSettings

log = logging.getLogger(__name__)

_HEARTBEAT_S = 30
# A run whose aggregator has gone quiet should not hold torch's memory for ever.
_KEEP_WORKER_S = 900


class _Worked(NamedTuple):
    work: Work
    unwanted: threading.Event
    outcome: Future[Outcome]


class _Refreshed(NamedTuple):
    result: Future[None]


_Event = LinkEvent | _Worked | _Refreshed


def serve(settings: ClientSettings, stop: threading.Event, clock: Clock = SYSTEM_CLOCK) -> None:
    """Forecast each hour and, if there is a broker, take part in runs."""
    inbox: Inbox[_Event] = Inbox(stop)
    with ExitStack() as stack:
        database = stack.enter_context(
            open_database(settings.database_path, "station", long_lived=True)
        )
        worker = Worker(stop)
        stack.callback(worker.rest)
        # One thread, so that training and forecasting take turns at the worker.
        background = stack.enter_context(ThreadPoolExecutor(max_workers=1))
        stack.callback(stop.set)  # After an error too, the worker must not be waited for.
        link = None
        if settings.broker_url:
            subscriptions = [topics.EVERYONE, topics.down(settings.station)]
            link = Link(settings.broker_url, settings.identity, subscriptions, inbox.put)
            stack.enter_context(link)
        else:
            log.info("AIRFED_BROKER_URL is not set, so this station works alone")
        client = _Client(settings, database, link, worker, background, inbox.put, clock)
        while not stop.is_set():
            if event := inbox.get(client.do_what_is_due() - clock.monotonic()):
                client.handle(event)


class _Client:
    def __init__(
        self,
        settings: ClientSettings,
        database: Database,
        link: Link | None,
        worker: Worker,
        background: ThreadPoolExecutor,
        post: Callable[[_Event], None],
        clock: Clock,
    ) -> None:
        self._settings = settings
        self._link = link
        self._worker = worker
        self._background = background
        self._post = post
        self._clock = clock
        self._member = Member(settings.station, database, clock, self._send, self._start_work)
        self._forecaster = Forecaster(database, worker.predict, clock)
        self._unwanted = threading.Event()
        self._refresh_due_s = self._keep_worker_until_s = clock.monotonic()
        self._heartbeat_due_s = clock.monotonic() + _HEARTBEAT_S

    def do_what_is_due(self) -> float:
        """Returns the monotonic time at which to call again."""
        now_s = self._clock.monotonic()
        if now_s >= self._heartbeat_due_s:
            self._heartbeat_due_s = now_s + _HEARTBEAT_S
            if self._link and not self._link.busy:
                self._member.apply(self._member.participant.hello())
        if now_s >= self._refresh_due_s:
            self._refresh_due_s = float("inf")
            refreshed = self._background.submit(self._refresh)
            refreshed.add_done_callback(lambda done: self._post(_Refreshed(done)))
        return min(self._heartbeat_due_s, self._refresh_due_s)

    def handle(self, event: _Event) -> None:
        participant = self._member.participant
        match event:
            case Connected():
                log.info("connected to %s as %s", self._settings.broker_url, participant.station)
                self._member.apply(participant.hello())
            case Disconnected(cause):
                log.error("%s; trying again", cause)
            case Received(_, message):
                self._member.apply(participant.receive(message))
                if not participant.run:
                    self._unwanted.set()
            case _Worked(work, unwanted, outcome) if not unwanted.is_set():
                try:
                    effects = participant.complete(work, outcome.result())
                except TrainingError as error:
                    effects = participant.abandon(work, str(error))
                self._keep_worker_until_s = self._clock.monotonic() + _KEEP_WORKER_S
                self._member.apply(effects)
            case _Refreshed(result):
                result.result()
                self._refresh_due_s = self._clock.monotonic() + self._settings.poll_seconds

    def _send(self, message: Message) -> None:
        if self._link:
            self._link.send(topics.up(self._settings.station), message)

    def _start_work(self, enrolment: Enrolment, work: Work) -> None:
        self._unwanted.set()  # Any earlier work is for a round that has passed.
        unwanted = self._unwanted = threading.Event()
        self._keep_worker_until_s = self._clock.monotonic() + _KEEP_WORKER_S
        outcome = self._background.submit(self._worker.do, enrolment, work, unwanted)
        outcome.add_done_callback(lambda done: self._post(_Worked(work, unwanted, done)))

    def _refresh(self) -> None:
        self._forecaster.refresh()
        if not self._member.participant.run or self._clock.monotonic() > self._keep_worker_until_s:
            self._worker.rest()
