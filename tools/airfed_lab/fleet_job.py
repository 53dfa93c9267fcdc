"""Fits a job to a fleet that exists only on this machine."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from airfed.errors import InputError
from airfed.federation.job import Job
from airfed.jobs import load_job, task_in
from airfed.learning.plugins import check_installed
from airfed.learning.task import DATASET_VARIABLE, DealtTask
from airfed.validation import suggest
from airfed_lab.importer.options import ReadOptions
from airfed_lab.importer.past import Past, common_zone, read_fleet

_USUAL_STATIONS = 3


def local_jobs(
    job: str,
    variants: Sequence[Sequence[str]],
    data: Sequence[Path],
    reading: ReadOptions,
    stations: int | None = None,
) -> tuple[list[Job], Sequence[Past]]:
    """Read a fleet, and a job for it with each list of changes. A dealt task has no fleet."""
    tasks = {task_in(job, changes) for changes in variants}
    if len(tasks) > 1:
        raise InputError("one command takes one task")
    if issubclass(tasks.pop(), DealtTask):
        return _dealt_jobs(job, variants, data, reading, stations), []
    for changes in variants:
        load_job(job, changes)  # A mistake in the job should not wait for large files to be read.
    pasts = read_fleet(data, reading)
    zone, fleet = common_zone(pasts), dealt_out(pasts, stations)
    return [job_for(load_job(job, changes, zone), fleet) for changes in variants], fleet


def _dealt_jobs(
    job: str,
    variants: Sequence[Sequence[str]],
    data: Sequence[Path],
    reading: ReadOptions,
    stations: int | None,
) -> list[Job]:
    if reading != ReadOptions():
        raise InputError(f"the job {job} has no readings, so it takes no options for reading them")
    if len(data) > 1 or not all(path.is_dir() for path in data):
        raise InputError(f"the job {job} deals out one data set, so --data takes only its folder")
    for folder in data:
        os.environ[DATASET_VARIABLE] = str(folder.absolute())

    def loaded(changes: Sequence[str], count: int | None) -> Job:
        names = ",".join(f"{n:0{len(str(count))}}" for n in range(1, (count or 0) + 1))
        found = load_job(job, [*changes, f"stations={names}"] if count else changes)
        return found if found.stations else loaded(changes, _USUAL_STATIONS)

    return [loaded(changes, stations) for changes in variants]


def dealt_out(fleet: Sequence[Past], stations: int | None) -> Sequence[Past]:
    """So many stations, which take the pasts in turn."""
    if stations is None:
        return fleet
    pasts, digits = islice(cycle(fleet), stations), len(str(stations))
    return [
        replace(past, station=f"{n:0{digits}}-{past.station[:12].strip()}")
        for n, past in enumerate(pasts, 1)
    ]


def job_for(job: Job, fleet: Sequence[Past]) -> Job:
    """Name every station in the job, so that it starts as soon as all have answered."""
    names = [past.station for past in fleet]
    for name in set(job.stations) - set(names):
        raise InputError(f"stations: there is no station {name!r}; {suggest(name, names)}")
    if job.min_stations > len(names):
        raise InputError(f"min_stations is {job.min_stations}, but there are only {len(names)}")
    for name in job.station_rates.keys() - set(names):
        raise InputError(f"station_rates: there is no station {name!r}; {suggest(name, names)}")
    named = job.changed(stations=job.stations or names)
    check_installed(named)
    return named
