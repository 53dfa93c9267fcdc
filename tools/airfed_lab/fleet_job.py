"""Fits a job to a fleet that exists only on this machine."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from airfed.errors import InputError
from airfed.federation.job import Job
from airfed.jobs import load_job
from airfed.validation import suggest
from airfed_lab.importer.options import ReadOptions
from airfed_lab.importer.past import Past, common_zone, read_fleet


def local_jobs(
    job: str,
    variants: Sequence[Sequence[str]],
    data: Sequence[Path],
    reading: ReadOptions,
    stations: int | None = None,
) -> tuple[list[Job], Sequence[Past]]:
    """Read a fleet, and a job for it with each list of changes."""
    for changes in variants:
        load_job(job, changes)  # A mistake in the job should not wait for large files to be read.
    pasts = read_fleet(data, reading)
    zone, fleet = common_zone(pasts), dealt_out(pasts, stations)
    return [job_for(load_job(job, changes, zone), fleet) for changes in variants], fleet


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
    return job.changed(stations=job.stations or names)
