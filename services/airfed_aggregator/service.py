"""The aggregator's loop."""

import logging
import threading
from pathlib import Path

from airfed.clock import DAY_S, HOUR_S, SYSTEM_CLOCK, Clock
from airfed.jobs import load_job
from airfed.service import Beat, Inbox, show_life
from airfed.store.aggregator import Store
from airfed.store.keeper import Keeper
from airfed.store.postgres import Postgres
from airfed.wire import topics
from airfed.wire.link import Link, LinkEvent
from airfed_aggregator.aggregator import Aggregator
from airfed_aggregator.schedule import Schedule
from airfed_aggregator.settings import AggregatorSettings

log = logging.getLogger(__name__)

_LOOK_ROUND_S = 5


def serve(settings: AggregatorSettings, stop: threading.Event, clock: Clock = SYSTEM_CLOCK) -> None:
    """Coordinate runs until stopped, starting afresh whenever the database has failed."""
    access, schedule = settings.access_as(topics.AGGREGATOR), None
    if settings.schedule_hours:
        job = load_job(settings.scheduled_job)
        schedule = Schedule(job, settings.schedule_hours * HOUR_S, clock)
    inbox: Inbox[LinkEvent] = Inbox(stop, clock)

    def work_with(store: Store) -> None:
        inbox.clear()
        looks, days = Beat(_LOOK_ROUND_S, clock), Beat(DAY_S, clock, first_in_s=_LOOK_ROUND_S)
        with Link(access, topics.AGGREGATOR, [topics.up("+"), topics.JOBS], inbox.put) as link:
            aggregator = Aggregator(store, link.send, clock, schedule)
            while not stop.is_set():
                event = inbox.get(min(aggregator.deadline_s - clock.monotonic(), looks.left_s))
                if looks.is_due():
                    show_life(settings, _LOOK_ROUND_S)
                    store.check_in_place()
                    aggregator.look_round()
                if days.is_due() and (warning := link.expiry_warning()):
                    log.warning("%s", warning)
                aggregator.handle(event)
            aggregator.store_refusals()

    where = settings.database
    with (
        Keeper(where, "aggregator", clock) if isinstance(where, Path) else Postgres(where) as keeper
    ):
        while not (stop.is_set() or keeper.attempt(work_with)):
            show_life(settings, _LOOK_ROUND_S)
            clock.wait(stop, _LOOK_ROUND_S)
