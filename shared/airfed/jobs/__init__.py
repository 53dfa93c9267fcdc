"""Reads a job from a TOML file or by its built-in name. The built-in files lie beside this one."""

import re
import secrets
import time
from collections.abc import Sequence
from datetime import UTC, tzinfo
from pathlib import Path

from pydantic import ValidationError

from airfed.errors import InputError
from airfed.federation.job import Job
from airfed.federation.messages import RUN_PATTERN
from airfed.learning.model_file import pretrained
from airfed.learning.plugins import check_installed
from airfed.toml_file import read_toml
from airfed.validation import explain, suggest

_BUILT_IN = Path(__file__).parent
_BASELINE_MODELS = [f"direct-{layers}x{hidden}" for hidden in (64, 128, 256) for layers in (1, 2)]


def built_in_jobs() -> dict[str, dict[str, object]]:
    """The keys of each built-in job, by name."""
    baseline = _read(_BUILT_IN / "baseline.toml")
    return {name: _read(_BUILT_IN / f"{name}.toml") for name in ("default", "starter")} | {
        f"baseline-{number}": baseline | {"model": model}
        for number, model in enumerate(_BASELINE_MODELS, start=1)
    }


def load_job(job: str, changes: Sequence[str] = (), zone: tzinfo = UTC) -> Job:
    """Read a job and apply `KEY=VALUE` changes. Dates with no offset are taken to be in `zone`."""
    built_in = built_in_jobs()
    if job in built_in:
        keys = {"name": job} | built_in[job]
    elif job.lower().endswith(".toml") or Path(job).is_file():
        keys = {"name": Path(job).stem} | _read(Path(job))
        if isinstance(init := keys.get("init"), str) and init not in ("", "random", "starter"):
            keys["init"] = str(Path(job).parent / init)
    else:
        raise InputError(f"there is no job or .toml file named {job!r}; {suggest(job, built_in)}")
    keys = _with_changes(keys, dict(map(_parse_change, changes)))

    for key in keys.keys() - Job.model_fields.keys():
        raise InputError(f"job {job}: there is no key {key!r}; {suggest(key, Job.model_fields)}")
    try:
        loaded = Job.model_validate(keys, context=zone)
    except ValidationError as error:
        raise InputError(f"job {job}: {explain(error)}") from None
    check_installed(loaded)
    pretrained(loaded)
    return loaded


def new_run_id(time_s: float) -> str:
    """A name for a run, such as 20260301-140000-9f3a61."""
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(time_s))}-{secrets.token_hex(3)}"


def is_run_id(text: str) -> bool:
    """Whether a message could carry it as its run."""
    return bool(text and re.fullmatch(RUN_PATTERN, text))


def _with_changes(keys: dict[str, object], changes: dict[str, object]) -> dict[str, object]:
    """The table [pretrained] applies unless the first weights are random. Changes come last."""
    if not isinstance(table := keys.pop("pretrained", {}), dict):
        raise InputError("pretrained must be a table of keys, under the line [pretrained]")
    is_random = (keys | changes).get("init", "random") == "random"
    # Unknown keys are kept either way, so that they are reported.
    applying = {k: v for k, v in table.items() if not is_random or k not in Job.model_fields}
    return keys | applying | changes


def _read(path: Path) -> dict[str, object]:
    return read_toml(path, "job")


def _parse_change(change: str) -> tuple[str, object]:
    """Values stay text, for the job's own types to interpret."""
    key, equals, value = (part.strip() for part in change.partition("="))
    if not equals:
        raise InputError(f"--set {change}: write it as KEY=VALUE, such as rounds=20")
    if key == "stations":
        return key, [name.strip() for name in value.split(",") if name.strip()]
    return key, value
