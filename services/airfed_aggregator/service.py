"""The aggregator's loop."""

import logging
import math
import threading
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from airfed.clock import DAY_S, HOUR_S, SYSTEM_CLOCK, Clock
from airfed.jobs import load_job
from airfed.operating.alerts import no_database
from airfed.outputs.webhook import Webhook
from airfed.service import Beat, Inbox, show_life
from airfed.store.aggregator import Store
from airfed.store.keeper import Keeper
from airfed.store.postgres import Postgres
from airfed.web.listening import PageServer
from airfed.wire import topics
from airfed.wire.link import Link, LinkEvent
from airfed_aggregator.aggregator import Aggregator
from airfed_aggregator.schedule import Schedule
from airfed_aggregator.settings import AggregatorSettings

if TYPE_CHECKING:
    from starlette.routing import BaseRoute

log = logging.getLogger(__name__)

_LOOK_ROUND_S = 5
_RECOVERED_AFTER_S = 360


def serve(settings: AggregatorSettings, stop: threading.Event, clock: Clock = SYSTEM_CLOCK) -> None:
    """Coordinate runs until stopped, starting afresh whenever the database has failed."""
    access, schedule = settings.access_as(topics.AGGREGATOR), None
    if settings.schedule_hours:
        job = load_job(settings.scheduled_job)
        schedule = Schedule(job, settings.schedule_hours * HOUR_S, clock)
    inbox: Inbox[LinkEvent] = Inbox(stop, clock)
    aggregator: Aggregator | None = None
    failed_s = -math.inf
    webhook = settings.webhook_url and Webhook(
        settings.webhook_url, settings.alert_after_seconds, clock
    )

    def routes() -> Sequence[BaseRoute]:
        from airfed_aggregator.pages import Pages

        return Pages(lambda: aggregator, clock).routes()

    def work_with(store: Store) -> None:
        nonlocal aggregator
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
                    if webhook:
                        # On a full disk, each new start goes well until its first write.
                        is_failing = clock.monotonic() - failed_s < _RECOVERED_AFTER_S
                        own = [no_database(topics.AGGREGATOR)] * is_failing
                        webhook.update([*aggregator.presence.alerts(), *own])
                if days.is_due() and (warning := link.expiry_warning()):
                    log.warning("%s", warning)
                aggregator.handle(event)
            aggregator.store_refusals()
            aggregator.presence.look_round()

    where = settings.database
    with (
        Keeper(where, "aggregator", clock)
        if isinstance(where, Path)
        else Postgres(where) as keeper,
        PageServer(settings, routes, settings.data_dir / "aggregator.url"),
        webhook or nullcontext(),
    ):
        while not (stop.is_set() or keeper.attempt(work_with)):
            aggregator, failed_s = None, clock.monotonic()
            if webhook:
                webhook.update([*webhook.holding, no_database(topics.AGGREGATOR)])
            show_life(settings, _LOOK_ROUND_S)
            clock.wait(stop, _LOOK_ROUND_S)
