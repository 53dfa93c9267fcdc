"""The monitor's loop."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from airfed.clock import DAY_S, SYSTEM_CLOCK, Clock
from airfed.errors import DamagedError, StoreError
from airfed.service import Beat, show_life
from airfed.store.database import Database
from airfed.store.keeper import Keeper
from airfed.store.station import heartbeats, system
from airfed.store.station.heartbeats import Check, Heartbeat, Service
from airfed.store.station.system import SystemSample
from airfed.web.listening import PageServer
from airfed_monitor.checks import check_all, check_page
from airfed_monitor.outputs import Outputs
from airfed_monitor.probe import Probe
from airfed_monitor.settings import MonitorSettings

if TYPE_CHECKING:
    from starlette.routing import BaseRoute

# CPU use is meaningless over a shorter time.
_FIRST_SAMPLE_S = 1.0


def serve(settings: MonitorSettings, stop: threading.Event, clock: Clock = SYSTEM_CLOCK) -> None:
    """Store one sample each commit interval, and verify the database at start and daily."""
    monitor = Monitor(Probe(settings.database_path, clock), clock, settings.commit_seconds)
    first_in_s = min(_FIRST_SAMPLE_S, settings.commit_seconds)
    samples = Beat(settings.commit_seconds, clock, first_in_s, in_step=True)

    def routes() -> Sequence[BaseRoute]:
        from airfed_monitor.pages import Pages

        return Pages(settings, clock).routes()

    def step(database: Database) -> None:
        monitor.step(database, [check_page(server), *outputs.checks()])
        outputs.tell(database)

    with ExitStack() as stack:
        keeper = stack.enter_context(Keeper(settings.database_path, "station", clock))
        server = stack.enter_context(
            PageServer(settings, routes, settings.data_dir / "monitor.url")
        )
        outputs = Outputs(settings, clock, stack)
        while not clock.wait(stop, samples.left_s):
            if samples.is_due():
                if not keeper.attempt(step):
                    outputs.tell_of_no_database()
                show_life(settings, settings.commit_seconds)


class Monitor:
    """Joins what the device tells to what the other services have said of themselves."""

    def __init__(self, probe: Probe, clock: Clock, period_s: float) -> None:
        self._probe = probe
        self._clock = clock
        self._period_s = period_s
        self._verifications = Beat(DAY_S, clock)
        self._verdict: tuple[Database, Future[None]] | None = None

    def step(self, database: Database, other_checks: Sequence[Check] = ()) -> None:
        self._verify(database)
        sample = self._probe.sample()
        with database.write() as connection:
            beats = heartbeats.load(connection, self._clock)
            if "monitor" in beats and beats["monitor"].is_of_this_boot:
                sample = _after_earlier(connection, sample)
            system.add(connection, _with_services(sample, beats))
            checks = [*check_all(sample, database.path), *other_checks]
            heartbeats.beat(connection, "monitor", self._clock, self._period_s, checks)

    def _verify(self, database: Database) -> None:
        """Reading every page takes long on a card, so a thread does it, and a later step tells."""
        if self._verdict and self._verdict[1].done():
            (verified, verdict), self._verdict = self._verdict, None
            if verified is database:
                verdict.result()
        if self._verdict is None and self._verifications.is_due():
            self._verdict = database, Future()
            threading.Thread(target=_verify, args=self._verdict, daemon=True).start()


def _verify(database: Database, verdict: Future[None]) -> None:
    with suppress(StoreError):
        try:
            database.verify()
        except DamagedError as damage:
            verdict.set_exception(damage)
            return
    verdict.set_result(None)


def _after_earlier(connection: Connection, sample: SystemSample) -> SystemSample:
    """Within one boot, events are remembered, and earlier samples follow a step of the clock."""
    if (earlier := system.latest(connection)) is None:
        return sample
    system.follow_step(connection, earlier, sample)
    return sample._replace(
        under_voltage_since_boot=sample.under_voltage_since_boot
        or earlier.under_voltage_since_boot,
        throttled_since_boot=sample.throttled_since_boot or earlier.throttled_since_boot,
    )


def _with_services(sample: SystemSample, beats: dict[Service, Heartbeat]) -> SystemSample:
    ages_s = {service: round(beat.age_s) for service, beat in beats.items()}
    sample = sample._replace(
        acquisition_age_s=ages_s.get("acquisition"),
        preprocessing_age_s=ages_s.get("preprocessing"),
        client_age_s=ages_s.get("client"),
    )
    if (client := beats.get("client")) is None or client.is_stale:
        return sample
    outage_s = client.outage_s and client.outage_s + client.age_s
    return sample._replace(
        training=client.training, outage_s=None if outage_s is None else round(outage_s)
    )
