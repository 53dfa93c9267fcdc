"""Finds the records that a person names."""

from collections.abc import Iterator
from pathlib import Path

from airfed.errors import InputError
from airfed.jobs import is_run_id
from airfed.wire.endpoint import BrokerSettings
from airfed.wire.topics import OPERATOR
from airfed_lab.operator import Operator
from airfed_lab.records import RunRecord, path_for, read_record


def records_named(name: str) -> Iterator[RunRecord]:
    """A record's file, a folder of them, or the id of a run that was saved here or on the fleet."""
    for record in _found(name):
        if not record.rounds:
            raise InputError(f"run {record.run} ended before its first round did")
        yield record


def _found(name: str) -> Iterator[RunRecord]:
    if (path := Path(name)).is_dir():
        if not (files := sorted(path.glob("*.json"))):
            raise InputError(f"{name} holds no records")
        yield from map(read_record, files)
    elif path.exists() or not is_run_id(name) or path.suffix == ".json":
        yield read_record(path)
    elif path_for(name).exists():
        yield read_record(path_for(name))
    elif (settings := BrokerSettings.from_environment()).broker_url:
        with Operator(settings.access_as(OPERATOR)) as operator:
            yield operator.record(name)
    else:
        cure = "give a record's file, or set AIRFED_BROKER_URL for a run on the fleet"
        raise InputError(f"there is no run {name} in {path_for(name).parent}; {cure}")
