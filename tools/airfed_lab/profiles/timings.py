"""Measured times that a profile can be fitted to, from a run's record or from a trace."""

import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
import pandas as pd

from airfed.errors import InputError
from airfed.federation.job import Job
from airfed.federation.reports import Effort, Part
from airfed.federation.tensors import Array
from airfed.forecasting.windows import TARGET_HOURS, WINDOW_HOURS
from airfed.jobs import built_in_jobs, load_job
from airfed_lab.records import RunRecord

_RANKS = ("min", "mid", "max")
_COLUMNS = [f"{what}_{rank}_s" for what in ("work", "compute") for rank in _RANKS]
_MAX_TRACE_BYTES = 50_000_000
# A trace marks a station that missed a round with a time of about 0.
_ABSENT_BELOW_SHARE = 0.1


class Timings(NamedTuple):
    """One workload's times, with a row for each round. NaN is a station that was not there.

    A record has a column for each of `stations`. A trace has no names, and a column for each rank.
    """

    job: str
    model: str
    stations: list[str]
    efforts: list[Effort]
    bytes_down: float
    bytes_up: float
    working_s: Array
    compute_s: Array
    starts_s: tuple[float, ...] = ()


def of_record(record: RunRecord) -> Timings:
    """Round 1 starts the workers and sends the whole model, so it is left out."""
    parts = [p for p in record.parts if p.round > 1 and not (p.problem or p.staleness or p.start_s)]
    if record.mode != "federated" or not parts:
        raise InputError(f"run {record.run} has no federated rounds after the first to fit to")
    by_station: defaultdict[str, list[Part]] = defaultdict(list)
    for part in parts:
        by_station[part.station].append(part)
    job, stations = record.job, sorted(by_station)
    table = pd.DataFrame([part.model_dump() for part in parts])

    def times(column: str) -> Array:
        return table.pivot_table(column, "round", "station")[stations].to_numpy(float)

    return Timings(
        job=job.name,
        model=job.model,
        stations=stations,
        efforts=[Effort(*np.mean([p.effort for p in by_station[n]], axis=0)) for n in stations],
        bytes_down=fmean(part.bytes_down for part in parts),
        bytes_up=fmean(part.bytes_up for part in parts),
        working_s=times("working_s"),
        compute_s=times("compute_s"),
        starts_s=tuple(part.start_s for part in record.parts if part.start_s),
    )


def of_trace(path: Path, days: int) -> Iterator[Timings]:
    """Model N is the job baseline-N, uncompressed, on `days` of data with no gaps."""
    table = _read_trace(path)
    from airfed.learning.network import Network

    for number, rows in table.groupby("model"):
        if (name := f"baseline-{number:g}") not in built_in_jobs():
            raise InputError(f"{path} has a model {number:g}, and there is no job {name}")
        job, times = load_job(name), rows[_COLUMNS].to_numpy(float)
        times = times[(times > _ABSENT_BELOW_SHARE * np.median(times, axis=0)).all(axis=1)]
        if len(times) < 2:
            raise InputError(f"{path} has fewer than two whole rounds of model {number:g}")
        if times[:, 3:].mean() > times[:, :3].mean():
            raise InputError(f"{path}: model {number:g} computes for longer than it works")
        network = Network(job)
        size = sum(array.nbytes for array in network.weights().values())
        trained, scored = _windows(job, 24 * days)
        effort = network.cost.effort(trained, math.ceil(trained / job.batch_size), scored)
        efforts = [effort] * len(_RANKS)
        yield Timings(name, job.model, [], efforts, size, size, times[:, :3], times[:, 3:])


def _windows(job: Job, hours: int) -> tuple[int, int]:
    before_test = hours - round(hours * job.test_fraction)
    validation = round(before_test * job.validation_fraction)
    return before_test - validation - WINDOW_HOURS + 1, validation - TARGET_HOURS + 1


def _read_trace(path: Path) -> pd.DataFrame:
    try:
        if path.stat().st_size > _MAX_TRACE_BYTES:
            raise InputError(f"the trace {path} is over {_MAX_TRACE_BYTES:,} bytes")
        table = pd.read_csv(path, sep=None, engine="python", encoding="utf-8-sig", dtype=str)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except InputError:
        raise
    except Exception as error:  # The csv module and pandas raise many kinds.
        raise InputError(f"{path} is not a CSV file in UTF-8: {error}") from error
    table = table.rename(columns=lambda heading: heading.strip().lower())
    if missing := [column for column in ("model", *_COLUMNS) if column not in table]:
        raise InputError(f"{path} is not a trace: its first line lacks {', '.join(missing)}")
    cells = table[["model", *_COLUMNS]].apply(lambda column: column.str.strip())
    cells = cells.replace("", None).dropna(how="all")
    numbers: pd.DataFrame = cells.apply(
        lambda c: pd.to_numeric(c.str.replace(",", "."), errors="coerce")
    )
    is_bad = ~((numbers >= 0) & (numbers < math.inf))
    for row, column in zip(*np.nonzero(is_bad), strict=True):
        where = f"{path}, row {numbers.index[row] + 1}"
        raise InputError(f"{where}: {numbers.columns[column]} is not a number of 0 or more")
    if numbers.empty:
        raise InputError(f"{path} has no rows")
    return numbers
