"""What tasks and strategies have in common: a job names them, and sets their keys."""

from collections.abc import Mapping
from typing import ClassVar, Self

from airfed.federation.job import Job
from airfed.federation.record import Record


class Plugin(Record):
    """A subclass's fields are further keys of the job.

    `requires` holds job keys that can have only one value. They default to it.
    """

    requires: ClassVar[Mapping[str, object]] = {}

    job: Job

    @classmethod
    def own_keys(cls) -> set[str]:
        return cls.model_fields.keys() - {"job"}

    @classmethod
    def of(cls, job: Job) -> Self:
        options = {key: job.options[key] for key in cls.own_keys() & job.options.keys()}
        return cls.model_validate(options | {"job": job})

    def objection(self) -> str | None:
        """What else the job lacks, as words that follow "needs". Stations are not told names."""
        return None
