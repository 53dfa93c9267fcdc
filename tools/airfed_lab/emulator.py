"""Runs a job on real clients, each behind its own shaped link and slowed to a device's pace."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pydantic import ValidationError

from airfed.clock import SYSTEM_CLOCK
from airfed.federation.job import Job
from airfed.federation.messages import Progress
from airfed.federation.tensors import Tensors
from airfed.learning.task import dataset_folder
from airfed.store.opening import open_database, open_to_read
from airfed.store.station import heartbeats
from airfed.wire.endpoint import Access
from airfed.wire.topics import check_station_name
from airfed_lab.freezing import store_all_of
from airfed_lab.importer.past import Past
from airfed_lab.link_orders import LinkOrder, open_to_orders
from airfed_lab.local_fleet import PATIENCE_S, running_fleet, station_settings
from airfed_lab.operator import Operator, submission_of
from airfed_lab.processes import Services
from airfed_lab.profiles import Profile
from airfed_lab.records import RunRecord
from airfed_lab.shaper import Shaper

_LOOK_EVERY_S = 0.05


class _Links:
    """Keeps each station's shaper as the profile, and any order, would have it."""

    def __init__(
        self, folder: Path, shapers: dict[str, Shaper], profile: Profile, seed: int
    ) -> None:
        self._folder, self._shapers, self._profile, self._seed = folder, shapers, profile, seed
        self._outages = [profile.outages_of(place, seed) for place in range(len(shapers))]
        self._next_outage = list(map(next, self._outages))
        self._orders = dict.fromkeys(shapers, LinkOrder())
        self._round, self._started_s = 1, math.inf
        self._lock = threading.Lock()

    def follow(self, progress: Progress) -> None:
        """Outages count from the first news of the run."""
        self._round, self._started_s = progress.round + 1, min(self._started_s, time.monotonic())
        self._adjust()

    @contextmanager
    def watched(self) -> Iterator[None]:
        over = threading.Event()

        def watch() -> None:
            while not over.wait(_LOOK_EVERY_S):
                self._adjust()

        thread = threading.Thread(target=watch, daemon=True)
        with open_to_orders(self._folder, self._orders):
            thread.start()
            try:
                yield
            finally:
                over.set()
                thread.join()

    def _adjust(self) -> None:
        with self._lock:
            now_s = time.monotonic() - self._started_s
            for place, (station, shaper) in enumerate(self._shapers.items()):
                with suppress(OSError, ValidationError):  # Someone is editing it by hand.
                    self._orders[station] = LinkOrder.read(self._folder, station)
                order = self._orders[station]
                while self._next_outage[place][1] <= now_s:
                    self._next_outage[place] = next(self._outages[place])
                shape = self._profile.shape_of(place, self._seed, self._round)
                shaper.shape = order.applied_to(shape)
                if order.cut or self._next_outage[place][0] <= now_s:
                    shaper.cut()
                else:
                    shaper.mend()


def emulate(
    job: Job,
    fleet: Sequence[Past],
    profile: Profile,
    folder: Path,
    on_progress: Callable[[Progress], None],
) -> tuple[RunRecord, Tensors]:
    """`folder` is a fresh one. It keeps the databases and logs."""
    names, pasts = sorted(set(job.stations)), {past.station: past for past in fleet}
    for name in names:
        if not fleet:
            check_station_name(name)
            open_database(folder / "stations" / name / "station.db", "station").close()
        else:
            store_all_of(folder / "stations" / name / "station.db", pasts[name])
    submission, corrected = submission_of(job), profile.for_model(job.model)
    with ExitStack() as stack:
        broker, services = stack.enter_context(running_fleet(folder))
        shapers = {name: stack.enter_context(Shaper(broker.port, seed=job.seed)) for name in names}
        links = _Links(folder, shapers, corrected, job.seed)
        stack.enter_context(links.watched())
        for place, (name, shaper) in enumerate(shapers.items()):
            settings = station_settings(name, broker._replace(port=shaper.port))
            settings["dataset_dir"] = dataset_folder() or ""
            if device := corrected.device_of(place):
                settings["emulated_device"] = device.model_dump_json()
            for service in ("client", "monitor"):
                services.start(service, folder / "stations" / name, settings)

        for name in names if profile.device else ():
            _await_worker(folder / "stations" / name / "station.db", services)

        def follow(progress: Progress) -> None:
            links.follow(progress)
            on_progress(progress)

        operator = stack.enter_context(Operator(Access(broker), PATIENCE_S, services.check))
        own = None if profile == Profile() else profile
        record = operator.see_through(operator.submit(submission), follow, "emulation", own)
        return record, operator.fetch(record.run)[1]


def _await_worker(path: Path, services: Services) -> None:
    """Until the client has tried torch. If it never does, the run will say why."""
    give_up_s = time.monotonic() + PATIENCE_S
    with open_to_read(path, "station") as database:
        while time.monotonic() < give_up_s:
            services.check()
            with database.read() as connection:
                client = heartbeats.load(connection, SYSTEM_CLOCK).get("client")
            if client and any(c.name == "torch" and c.state != "unknown" for c in client.checks):
                return
            time.sleep(_LOOK_EVERY_S)
