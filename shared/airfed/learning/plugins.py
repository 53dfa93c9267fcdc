"""Finds the installed code that a job names. A job never brings code of its own."""

import platform
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, entry_points, version
from typing import Any

from pydantic import ValidationError

from airfed.errors import InputError
from airfed.federation.job import Job
from airfed.federation.plugin import Plugin
from airfed.federation.strategies.base import Strategy
from airfed.learning.task import Task
from airfed.validation import explain, suggest


def task_named(name: str) -> type[Task]:
    """From the entry points `airfed.tasks`."""
    kind: type[Task] = _installed("airfed.tasks", "task", name)
    return kind


def strategy_named(name: str) -> type[Strategy]:
    """From the entry points `airfed.strategies`."""
    kind: type[Strategy] = _installed("airfed.strategies", "strategy", name)
    return kind


def task_for(job: Job) -> Task:
    """The job's task, which must have the job's model."""
    task = _made(task_named(job.task), job)
    if job.model not in task.models:
        raise InputError(f"there is no model {job.model!r}; {suggest(job.model, task.models)}")
    return task


def strategy_for(job: Job) -> Strategy:
    """The job's strategy."""
    return _made(strategy_named(job.strategy), job)


def check_installed(job: Job) -> None:
    """Raise `InputError` unless this machine has all that the job names, and it fits together."""
    named = {f"task {job.task}": task_for(job), f"strategy {job.strategy}": strategy_for(job)}
    for name, plugin in named.items():
        unmet = {key: value for key, value in plugin.requires.items() if getattr(job, key) != value}
        needs = (f"no {key}" if v in (None, {}) else f"{key}={v}" for key, v in unmet.items())
        if lack := ", ".join(needs).replace("False", "false") or plugin.objection():
            raise InputError(f"the {name} needs {lack}")
    for key in job.options.keys() - {key for one in named.values() for key in one.own_keys()}:
        raise InputError(f"neither the {' nor the '.join(named)} has a key {key!r} here")


def owners_of(key: str) -> list[str]:
    """The settings, such as strategy=fedprox, that would give a job this key."""
    owners = []
    for group, noun in (("airfed.tasks", "task"), ("airfed.strategies", "strategy")):
        for name in sorted(entry_points(group=group).names):
            with suppress(InputError):
                owners += [f"{noun}={name}"] * (key in _installed(group, noun, name).own_keys())
    return owners


def _made[P: Plugin](kind: type[P], job: Job) -> P:
    try:
        return kind.of(job)
    except ValidationError as error:
        raise InputError(f"job {job.name}: {explain(error)}") from None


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
    try:
        return found[name].load()
    except Exception as error:  # It is anyone's code.
        raise InputError(f"the {noun} {name!r} cannot be loaded: {error!r}") from error
