"""Fits a job to a fleet that exists only on this machine."""

from collections.abc import Sequence

from airfed.errors import InputError
from airfed.federation.job import Job
from airfed.validation import suggest
from airfed_lab.importer.past import Past


def job_for(job: Job, fleet: Sequence[Past]) -> Job:
    """Name every station in the job, so that it starts as soon as all have answered."""
    names = [past.station for past in fleet]
    for name in set(job.stations) - set(names):
        raise InputError(f"stations: there is no station {name!r}; {suggest(name, names)}")
    if job.min_stations > len(names):
        raise InputError(f"min_stations is {job.min_stations}, but there are only {len(names)}")
    return job.changed(stations=job.stations or names)
