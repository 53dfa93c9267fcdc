"""How a station answers the announcement of a run."""

from itertools import islice

from airfed.errors import InputError
from airfed.federation.messages import Announcement
from airfed.federation.participant import Effects, Participant
from airfed.federation.provenance import Holding
from airfed.federation.tensors import Tensors
from airfed.learning.plugins import check_installed, task_for, versions
from airfed.learning.task import DealtTask, StationTask, Task
from airfed.store.database import Database

_FINGERPRINT_DIGITS = 16


def answer(participant: Participant, announcement: Announcement, station: Database) -> Effects:
    """Freeze the station's data and accept with it, or decline with the reason."""
    try:
        check_installed(announcement.job)
        task = task_for(announcement.job)
        data = _data_of(task, announcement, station)
    except InputError as error:
        return participant.decline(announcement, str(error))
    return participant.accept(announcement, data, holding_of(task, data))


def _data_of(task: Task, announcement: Announcement, station: Database) -> Tensors:
    if isinstance(task, StationTask):
        return task.freeze(station)
    assert isinstance(task, DealtTask)
    if announcement.place >= announcement.places:
        raise InputError(
            f"the task {task.job.task} is dealt out, so the job must name its stations"
        )
    return next(islice(task.deal(announcement.places), announcement.place, None))


def holding_of(task: Task, data: Tensors) -> Holding:
    """What a station tells of its frozen data."""
    fingerprint = task.fingerprint(data)[:_FINGERPRINT_DIGITS]
    return Holding(samples=task.samples(data), fingerprint=fingerprint, versions=versions())
