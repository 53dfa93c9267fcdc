"""Writes the forecasts behind a run's test score."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from airfed.clock import HOUR_S, utc_text
from airfed.federation.job import Job
from airfed.federation.tensors import Tensors
from airfed.forecasting.task import ForecastTask
from airfed.learning.network import Network
from airfed_lab.records import write_csv


def write_predictions(
    path: Path, job: Job, data: Mapping[str, Tensors], models: Mapping[str, Tensors]
) -> None:
    """One row for each station, test window and horizon."""
    network = Network(job)
    task = network.task
    assert isinstance(task, ForecastTask)

    def rows() -> Iterator[tuple[str, str, int, str]]:
        for station, model in sorted(models.items()):
            if tested := task.tested(data[station], partial(network.predict, model)):
                for hour, values in zip(
                    tested.last_hours.tolist(), tested.pm2_5.tolist(), strict=True
                ):
                    time = utc_text(hour * HOUR_S)
                    yield from (
                        (station, time, n, f"{v:.4f}") for n, v in enumerate(values, start=1)
                    )

    write_csv(path, ["station", "time", "horizon", "pm2_5"], rows())
