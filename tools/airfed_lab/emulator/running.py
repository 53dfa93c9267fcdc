"""Starts the processes of an emulation, and sees its run through."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from airfed.clock import SYSTEM_CLOCK
from airfed.errors import InputError
from airfed.federation.job import Job
from airfed.federation.messages import Progress
from airfed.federation.tensors import Tensors
from airfed.learning.task import dataset_folder
from airfed.store.opening import open_database, open_to_read
from airfed.store.station import heartbeats
from airfed.web.listening import PageServer
from airfed.web.settings import WebSettings
from airfed.wire.endpoint import Access
from airfed.wire.topics import check_station_name
from airfed_lab.emulator.links import Links
from airfed_lab.emulator.page import Page
from airfed_lab.freezing import store_all_of
from airfed_lab.importer.past import Past
from airfed_lab.local_fleet import PATIENCE_S, page_of, running_fleet, station_settings
from airfed_lab.operator import Operator, submission_of
from airfed_lab.processes import Services
from airfed_lab.profiles import Profile
from airfed_lab.records import RunRecord
from airfed_lab.shaper import Shaper

_LOOK_EVERY_S = 0.05


def emulate(
    job: Job,
    fleet: Sequence[Past],
    profile: Profile,
    folder: Path,
    on_progress: Callable[[Progress], None],
    on_page: Callable[[str], None] = lambda _: None,
) -> tuple[RunRecord, Tensors]:
    """`folder` is a fresh one. It keeps the databases and logs. `on_page` is told an address."""
    web = WebSettings.from_environment()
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
        links = Links(folder, shapers, corrected, job.seed)
        stack.enter_context(links.watched())
        for place, (name, shaper) in enumerate(shapers.items()):
            settings = station_settings(name, broker._replace(port=shaper.port))
            settings["dataset_dir"] = dataset_folder() or ""
            if device := corrected.device_of(place):
                settings["emulated_device"] = device.model_dump_json()
            for service in ("client", "monitor"):
                services.start(service, folder / "stations" / name, settings)
        simulated = any(past.simulated for past in fleet)
        page = Page(folder, links, page_of("aggregator", folder, services), simulated)
        server = stack.enter_context(PageServer(web, page.routes))
        if server.address is None:
            raise InputError(f"the page {server.trouble}; change or unset AIRFED_HTTP_PORT")
        on_page(server.address)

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
