"""Central training of first weights, for other runs to start from."""

from collections.abc import Iterator, Sequence
from datetime import date

import numpy as np

from airfed.clock import END_OF_TIME
from airfed.errors import InputError
from airfed.federation.job import Job
from airfed.federation.tensors import Tensors
from airfed.forecasting.history import History
from airfed.forecasting.splits import Splits
from airfed.forecasting.task import Frozen
from airfed_lab import modes
from airfed_lab.freezing import freeze
from airfed_lab.importer.past import Past
from airfed_lab.records import RunRecord
from airfed_lab.simulator.engine import OnProgress, Setting
from airfed_lab.varying import varied

# A short record is varied up to this many times, so that long ones do not drown it.
_MOST_COPIES = 5


def without_days(past: Past, first: date, last: date) -> Past:
    """Both days are left out too. They are in the data's own time zone."""
    kept = past.within(first, last, inverted=True)
    if kept.readings.empty:
        raise InputError(f"--leave-out leaves {past.station} no readings")
    return kept


def pretrain(
    job: Job, fleet: Sequence[Past], vary: bool, on_progress: OnProgress
) -> tuple[RunRecord, Tensors]:
    """Any validation and test hours of the job stay as they are."""
    data, setting = freeze(job, fleet), Setting(on_progress=on_progress)
    parts = _varied(job, list(map(Frozen.of, data.values()))) if vary else data.values()
    run = modes.in_one_place(job, "central", {str(n): one for n, one in enumerate(parts)}, setting)
    run = modes.credited_to(run, job, data)
    return modes.record_of(job, *run, "central", setting.profile), run.result.model


def _varied(job: Job, stations: list[Frozen]) -> Iterator[Tensors]:
    random = np.random.default_rng(job.seed)
    longest = max(len(frozen.windows("train")) for frozen in stations)
    for frozen in stations:
        (hours, values, starts), splits = frozen
        yield frozen._replace(splits=splits._replace(train=splits.validation)).tensors()
        to_train_on = (splits.train <= hours) & (hours < splits.validation)
        history = History(hours[to_train_on], values[to_train_on], starts[:0])
        for _ in range(min(round(longest / max(len(frozen.windows("train")), 1)), _MOST_COPIES)):
            for piece in varied(history, random):
                yield Frozen(piece, Splits(0, END_OF_TIME, END_OF_TIME)).tensors()
