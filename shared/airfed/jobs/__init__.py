"""Reads a job from a TOML file or by its built-in name. The built-in files lie beside this one."""

import re
import secrets
import time
from collections.abc import Sequence
from datetime import UTC, tzinfo
from pathlib import Path

from airfed.errors import InputError
from airfed.federation.job import Job
from airfed.federation.messages import RUN_PATTERN
from airfed.jobs.keys import job_of, plugins_of
from airfed.learning.model_file import pretrained
from airfed.learning.plugins import check_installed
from airfed.learning.task import Task
from airfed.toml_file import read_toml
from airfed.validation import suggest

_BUILT_IN = Path(__file__).parent
_BASELINE_MODELS = [f"direct-{layers}x{hidden}" for hidden in (64, 128, 256) for layers in (1, 2)]
_FASHION_MODELS = ("mlp", "cnn", "fcn", "resnet", "lstm")


def built_in_jobs() -> dict[str, dict[str, object]]:
    """The keys of each built-in job, by name."""
    baseline, fashion = (_read(_BUILT_IN / f"{name}.toml") for name in ("baseline", "fashion"))
    whole = ("default", "starter", "fashion-lenet")
    return (
        {name: _read(_BUILT_IN / f"{name}.toml") for name in whole}
        | {f"baseline-{n}": baseline | {"model": m} for n, m in enumerate(_BASELINE_MODELS, 1)}
        | {f"fashion-{model}": fashion | {"model": model} for model in _FASHION_MODELS}
    )


def load_job(job: str, changes: Sequence[str] = (), zone: tzinfo = UTC) -> Job:
    """Read a job and apply `KEY=VALUE` changes. Dates with no offset are taken to be in `zone`."""
    loaded = job_of(job, _keys_of(job), changes, zone)
    check_installed(loaded)
    pretrained(loaded)
    return loaded


def task_in(job: str, changes: Sequence[str]) -> type[Task]:
    """The kind of task that a job has, whatever else may be wrong with it."""
    return plugins_of(_keys_of(job), changes)[0]


def new_run_id(time_s: float) -> str:
    """A name for a run, such as 20260301-140000-9f3a61."""
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(time_s))}-{secrets.token_hex(3)}"


def is_run_id(text: str) -> bool:
    """Whether a message could carry it as its run."""
    return bool(text and re.fullmatch(RUN_PATTERN, text))


def _keys_of(job: str) -> dict[str, object]:
    if job in (built_in := built_in_jobs()):
        return {"name": job} | built_in[job]
    if not (job.lower().endswith(".toml") or Path(job).is_file()):
        raise InputError(f"there is no job or .toml file named {job!r}; {suggest(job, built_in)}")
    keys = {"name": Path(job).stem} | _read(Path(job))
    if isinstance(init := keys.get("init"), str) and init not in ("", "random", "starter"):
        keys["init"] = str(Path(job).parent / init)
    return keys


def _read(path: Path) -> dict[str, object]:
    return read_toml(path, "job")
