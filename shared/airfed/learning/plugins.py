"""Finds the installed code that a job names. A job never brings code of its own."""

import platform
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, entry_points, version
from typing import Any

from airfed.errors import InputError
from airfed.federation.job import Job
from airfed.federation.strategies.base import Strategy
from airfed.learning.task import Task
from airfed.validation import suggest


def task_for(job: Job) -> Task:
    """The job's task, which must have the job's model."""
    task: Task = _installed("airfed.tasks", "task", job.task)(job)
    if job.model not in task.models:
        raise InputError(f"there is no model {job.model!r}; {suggest(job.model, task.models)}")
    return task


def strategy_for(job: Job) -> Strategy:
    """The job's strategy."""
    strategy: Strategy = _installed("airfed.strategies", "strategy", job.strategy)(job)
    return strategy


def check_installed(job: Job) -> None:
    """Raise `InputError` unless this machine has all that the job names."""
    task_for(job)
    strategy_for(job)


@cache
def versions() -> dict[str, str]:
    """All that decides a result besides the job and the data, as installed on this machine."""
    found = {"python": platform.python_version(), "machine": platform.machine()}
    for package in ("airfed", "numpy", "torch"):
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found


@cache
def _installed(group: str, noun: str, name: str) -> Any:  # noqa: ANN401 - entry points are untyped
    found = entry_points(group=group)
    if name not in found.names:
        raise InputError(f"the {noun} {name!r} is not installed; {suggest(name, found.names)}")
    return found[name].load()
